package check

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
)

// A flow says that one type parameter is instantiated with a type that contains another.
type flow struct {
	from, to *types.TypeParam
	grows    bool // the type is more than the bare parameter
	pos      token.Pos
}

// checkInstantiationCycles refuses generic code that needs ever larger instances of itself. Package types has the
// same check, but skips it after any complaint, and cells are allowed unused variables.
func (c *checker) checkInstantiationCycles() {
	flows := map[*types.TypeParam][]flow{}
	for name, instance := range c.Info.Instances {
		for i := range instance.TypeArgs.Len() {
			to, argument := typeParamsOf(c.Info.Uses[name]).At(i), types.Unalias(instance.TypeArgs.At(i))
			for _, from := range typeParamsIn(argument) {
				flows[from] = append(flows[from], flow{from, to, argument != from, name.Pos()})
			}
		}
	}
	for _, decl := range c.Cell.Decls.Decls { // instantiating a type instantiates its methods
		if decl, ok := decl.(*ast.FuncDecl); ok && decl.Recv != nil {
			method := c.Info.Defs[decl.Name].(*types.Func)
			for i := range method.Signature().RecvTypeParams().Len() {
				from := ReceiverOf(method).TypeParams().At(i)
				flows[from] = append(flows[from], flow{from: from, to: method.Signature().RecvTypeParams().At(i)})
			}
		}
	}
	for _, outgoing := range flows {
		for _, f := range outgoing {
			if f.grows && reaches(flows, f.to, f.from, map[*types.TypeParam]bool{}) {
				c.errorf(f.pos, "instantiation cycle")
			}
		}
	}
}

func typeParamsOf(object types.Object) *types.TypeParamList {
	return object.Type().(interface{ TypeParams() *types.TypeParamList }).TypeParams()
}

// typeParamsIn returns the type parameters that t depends on. A local type depends on those of its function.
func typeParamsIn(t types.Type) (params []*types.TypeParam) {
	parts := Parts(t)
	switch t := types.Unalias(t).(type) {
	case *types.TypeParam:
		return []*types.TypeParam{t}
	case *types.Named:
		for argument := range t.TypeArgs().Types() {
			parts = append(parts, argument)
		}
		for scope := t.Obj().Parent(); scope != nil && scope.Contains(t.Obj().Pos()); scope = scope.Parent() {
			for _, name := range scope.Names() {
				if param, ok := scope.Lookup(name).Type().(*types.TypeParam); ok {
					params = append(params, param)
				}
			}
		}
	}
	for _, part := range parts {
		params = append(params, typeParamsIn(part)...)
	}
	return params
}

func reaches(flows map[*types.TypeParam][]flow, from, goal *types.TypeParam, seen map[*types.TypeParam]bool) bool {
	if from == goal {
		return true
	}
	if seen[from] {
		return false
	}
	seen[from] = true
	return slices.ContainsFunc(flows[from], func(f flow) bool { return reaches(flows, f.to, goal, seen) })
}
