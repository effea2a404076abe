package cfront

import (
	"slices"

	"loopbook/internal/cfront/consteval"
	"loopbook/internal/cfront/lex"
	"loopbook/internal/cfront/outline"
	"loopbook/internal/ir"
	"loopbook/internal/lists"
)

// The host code of a GPU's language is not part of the tree, but it says which instances of kernels there
// are and how they are launched. So the host functions that lead to a launch are scanned: they are read
// like any other, but a statement or an argument that cannot be read, mostly for want of a header, is
// passed over, and only searched for launches.

type launches struct {
	launching map[string]bool // the names of kernels, and of the functions that lead to one
	kernels   []*function     // those that host code mentions
	// templated has, for each kernel template and each host template, the kernel templates that it leads to.
	templated  map[string][]string
	unlaunched map[int]lostLaunch // by the token of the name
}

type hostState struct {
	scanning bool
	steady   map[*ir.Var]ir.Expr // the variables that keep their initial values
	launches []launch
}

type launch struct {
	kernel *function
	at     int
	sizes  []value
}

func (b *body) initial(v *ir.Var, x ir.Expr) {
	if b.steady == nil {
		b.steady = map[*ir.Var]ir.Expr{}
	}
	b.steady[v] = x
}

// changed notes that the object x may be written.
func (b *body) changed(x ir.Expr) {
	if v := holder(x); v != nil && !v.Const && b.steady != nil {
		delete(b.steady, v)
	}
}

// findLaunching collects the names that lead to a kernel.
func (r *reader) findLaunching() {
	mentioners := map[string][]string{}
	var queue []string
	reach := func(name string) {
		if !r.launching[name] {
			r.launching[name], queue = true, append(queue, name)
		}
	}
	var kernelTemplates []string
	hostTemplates := map[string]bool{}
	var survey func(d *outline.Declaration, generic bool)
	survey = func(d *outline.Declaration, generic bool) {
		if len(d.Names) == 0 {
			return
		}
		name := d.Names[len(d.Names)-1]
		generic = generic || len(d.Heads) > 0
		switch {
		case d.Params != 0 && r.Contains(d.Start, d.Params, "__global__"):
			if reach(name); generic {
				kernelTemplates = append(kernelTemplates, name)
			}
		case d.Defines() && r.isHost(d):
			hostTemplates[name] = hostTemplates[name] || generic
			for i := d.Body; i < d.End; i++ {
				if r.IsName(i) {
					mentioners[r.At(i)] = append(mentioners[r.At(i)], name)
				} else if r.startsLaunch(i) {
					reach(name)
				}
			}
		case d.Body != 0 && d.Params == 0:
			for _, member := range r.Declarations(d.Body+1, r.Partner(d.Body), r.At(d.Name)) {
				survey(member, generic)
			}
		}
	}
	for _, p := range r.indexed {
		survey(p.Declaration, false)
	}
	for i := 0; i < len(queue); i++ { //nolint:intrange // the queue grows
		for _, name := range mentioners[queue[i]] {
			reach(name)
		}
	}
	var lead func(name, kernel string)
	lead = func(name, kernel string) {
		if slices.Contains(r.templated[name], kernel) {
			return
		}
		r.templated[name] = append(r.templated[name], kernel)
		for _, caller := range mentioners[name] {
			if hostTemplates[caller] {
				lead(caller, kernel)
			}
		}
	}
	for _, kernel := range kernelTemplates {
		lead(kernel, kernel)
	}
}

func (r *reader) startsLaunch(i int) bool {
	return r.At(i) == "<<" && r.At(i+1) == "<" && r.At(i-1) != "operator"
}

func (r *reader) mentionsLaunch(first, end int) bool {
	for i := first; i < end; i++ {
		if r.launching[r.At(i)] || r.startsLaunch(i) {
			return true
		}
	}
	return false
}

func (r *reader) scanStatement() {
	first := r.at
	if err := r.attempt(func() { r.statement() }); err != nil {
		for r.is("case") || r.is("default") {
			r.at = max(r.findOutside(r.at, r.AfterStatement(r.at), ":")+1, r.at+1)
		}
		end := max(r.AfterStatement(r.at), first+1)
		if d := r.Declaration(r.at, ""); d.Kind == outline.Simple && d.HasDeclarator && d.Name > d.Start && r.At(d.Start) != "return" {
			r.scope.poison(d, err)
		}
		r.salvage(r.at, end)
		r.at = end
	}
}

// tolerated returns what read reads. In host code, what cannot be read is a value of an unknown type.
func (r *reader) tolerated(read func() value) (v value) {
	if !r.body.scanning || r.unevaluated {
		return read()
	}
	first := r.at
	if r.attempt(func() { v = read() }) == nil {
		return v
	}
	r.at = r.elementEnd(first)
	r.salvage(first, r.at)
	return r.unknown()
}

func (r *reader) unknown() value {
	return rvalue(&ir.Call{Typed: ir.Typed{T: ir.Int32}, Name: "unknown", Opaque: true}, unknownType)
}

// salvage reads the blocks and the launches among tokens that could not be read as a whole.
func (r *reader) salvage(first, end int) {
	for i := first; i < end; i++ {
		start := i
		for r.At(start-1) == "::" && r.IsName(start-2) {
			start -= 2
		}
		switch name := r.At(i); {
		case name == "{" && r.mentionsLaunch(i, r.Partner(i)):
			_ = r.attempt(func() { r.visit(i, newScope(r.scope), r.salvageBlock) }) // it may be a list
			i = r.Partner(i)
		case r.Token(i).Kind != lex.Word || r.At(i-1) == "." || r.At(i-1) == "->":
		case r.launching[name]:
			after := i + 1
			if err := r.attempt(func() {
				r.visit(start, r.scope, func() {
					if v := r.unary(); v.callee != nil {
						r.load(v, start)
					}
					after = r.at
				})
			}); err != nil {
				r.loseLaunch(i, err)
			}
			i = max(i, after-1)
		case r.body.steady != nil:
			if sym := r.lookupLocal(name); sym != nil && sym.variable != nil && mayChange(r.At(i-1), r.At(i+1)) {
				r.body.changed(ir.NewRef(sym.variable))
			}
		}
	}
}

func mayChange(before, after string) bool {
	return isAssignment(after) || after == "++" || after == "--" || after == "." || before == "++" || before == "--" || before == "&" || before == ">" ||
		(before == "(" || before == ",") && (after == ")" || after == ",")
}

func (r *reader) lookupLocal(name string) *symbol {
	for s := r.scope; !s.isNamespace; s = s.parent {
		if sym := s.symbols[name]; sym != nil {
			return sym
		}
	}
	return nil
}

func (r *reader) salvageBlock() {
	end := r.Partner(r.at)
	if r.findOutside(r.at+1, end, ";") < 0 && r.At(end-1) != "}" {
		r.salvage(r.at+1, end)
		return
	}
	for r.at++; r.at < end; {
		r.scanStatement()
	}
}

// callOnHost scans a host function if it leads to a launch.
func (r *reader) callOnHost(f *function, at int) value {
	if r.findBody(f); f.definition != nil && r.mentionsLaunch(f.definition.Body, f.definition.End) || isDependent(f.result) {
		r.need(f, at)
		r.define(f)
	}
	if isDependent(f.result) || f.result.kind == unknownKind {
		return r.unknown()
	}
	return resultValue(&ir.Call{Typed: ir.Typed{Pos: r.pos(at), T: f.Result}, Name: f.Name, Opaque: true}, f.result)
}

// launch reads <<<grid, block>>>(arguments).
func (r *reader) launch(v value, at int) value {
	if !r.onGPU() {
		r.failWithHint(r.at, r.languageOf("__global__"), "unexpected '<<<'")
	}
	r.at += 2
	end := r.at
	for ; r.At(end) != ">" || r.At(end+1) != ">" || r.At(end+2) != ">" || r.At(end+3) != "("; end = r.After(end) {
		if r.Closes(end) {
			r.unexpected("'>>>'")
		}
	}
	var sizes []value
	for r.at < end {
		stop := min(r.ElementEnd(r.at, false, r.opensArguments), end)
		size := r.unknown()
		_ = r.attempt(func() { // its value is then not known
			r.visit(r.at, r.scope, func() {
				r.inAngles = stop == end
				size = r.assignment()
			})
		})
		sizes, r.at = append(sizes, size), stop+1
	}
	r.at = end + len(">>>")
	args := r.argumentList()
	if r.noteLaunch(v, sizes, args, at); r.body.scanning {
		return nothing()
	}
	call := &ir.Call{Typed: ir.Typed{Pos: r.pos(at), T: ir.Void}, Name: "launch_from_device", Opaque: true}
	for _, arg := range slices.Concat(sizes, args) {
		call.Args = append(call.Args, r.load(arg, at))
	}
	return rvalue(call, voidType)
}

func (r *reader) noteLaunch(v value, sizes, args []value, at int) {
	var kernel *function
	if v.callee == nil {
		kernel = r.pointee(r.launchSize(v)[0])
	} else {
		kernel = r.launched(*v.callee, args)
	}
	if kernel != nil {
		r.kernels, r.body.launches = append(r.kernels, kernel), append(r.body.launches, launch{kernel, at, sizes})
	}
}

func (r *reader) launched(c callee, args []value) *function {
	c.functions = slices.DeleteFunc(slices.Clone(c.functions), func(f *function) bool { return !f.Kernel })
	best, why := r.resolve(&c, args)
	if best != nil {
		return best.function
	}
	var kernel *function
	err := r.attempt(func() { kernel = r.onlyFunction(&c, qtype{}, c.at) }) // the arguments may only seem not to fit
	if why == nil {
		why = err
	}
	if kernel == nil {
		r.loseLaunch(c.at, why)
	}
	return kernel
}

// finishScan works out the sizes of a function's launches, now that it is known which variables never change.
func (r *reader) finishScan() {
	for _, l := range r.body.launches {
		site := ir.LaunchSite{Pos: r.pos(l.at)}
		for i, size := range l.sizes {
			switch dims := r.launchSize(size); i {
			case 0:
				site.Grid = dims
			case 1:
				site.Block = dims
			case 2:
				if site.SharedBytes = dims[0]; dims[1] == 0 {
					site.SharedBytes = -1
				}
			}
		}
		l.kernel.Launches = lists.AppendNew(l.kernel.Launches, site)
	}
}

func (r *reader) launchSize(size value) (dims [3]int64) {
	if size.x == nil {
		return dims
	}
	steady := r.body.steady
	if steady == nil {
		steady = map[*ir.Var]ir.Expr{}
	}
	constant, err := consteval.Eval(size.x, constantProgram{r, steady}, quickSteps)
	if n, ok := ir.ConstInt(constant); ok && err == nil {
		return [3]int64{n, 1, 1}
	}
	if whole, ok := constant.(*ir.Compose); ok && len(whole.Parts) == len(dims) {
		for i, part := range whole.Parts {
			dims[i], _ = ir.ConstInt(part)
		}
	}
	return dims
}
