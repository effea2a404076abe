package gpu

import (
	"context"

	"loopbook/internal/args"
	"loopbook/internal/eval"
	"loopbook/internal/ir"
	"loopbook/lib/display"
	"loopbook/lib/internal/tree"
	"loopbook/lib/loop"
)

// A Launch is a kernel with the arguments and the size of its largest launch, ready for lint.Spills,
// cachesim.RunKernel and loop.Run.
type Launch struct {
	Kernel *loop.Program
	Args   loop.Args
	Size   loop.Launch
	// Count is how often the kernel is launched, and Blocks the sum over all those launches.
	Count  int
	Blocks int64
}

// LaunchList is what [Launches] returns.
type LaunchList []Launch

// Launches runs the host's code of a mapped program, without its kernels, and returns each kernel that
// it launches. Floating-point arrays are passed as zeros, and integer ones as args has them.
func Launches(ctx context.Context, p *loop.Program, arguments loop.Args) (LaunchList, error) {
	o, err := mappedOrigin(p)
	if err != nil {
		return nil, err
	}
	values, err := args.Bind(tree.Of(p), arguments, args.Options{AnyFloat: true})
	if err != nil {
		return nil, err
	}
	found, largest := map[string]*Launch{}, map[string]args.Values{}
	_, err = eval.Run(ctx, tree.Of(p), values, eval.Options{Launched: func(kernel *ir.Program, passed args.Values, size eval.Launch) {
		l := found[kernel.Name()]
		if l == nil {
			l = &Launch{}
			found[kernel.Name()] = l
		}
		if l.Count, l.Blocks = l.Count+1, l.Blocks+size.Blocks(); size.Grid[0] > l.Size.Grid {
			l.Size, largest[kernel.Name()] = loop.Launch{Grid: size.Grid[0], Block: size.Block[0]}, passed
		}
	}})
	if err != nil {
		return nil, err
	}
	var list LaunchList
	for _, k := range o.plan.every() {
		l := found[k.Name]
		if l == nil {
			continue
		}
		// The text is read back, so that analyses mark the lines of the kernel and not of the source.
		if l.Kernel, err = loop.Parse(ctx, p.Language(), k.Source, loop.FileName(k.Name)); err != nil {
			return nil, err
		}
		l.Args = argsOf(tree.Of(l.Kernel).Entry(), largest[k.Name])
		list = append(list, *l)
	}
	return list, nil
}

// argsOf goes by position, since printing may have renamed a parameter.
func argsOf(kernel *ir.Func, values args.Values) loop.Args {
	args := loop.Args{}
	for i, v := range values {
		switch name := kernel.Params[i].Name; {
		case !v.IsArray():
			args[name] = v.Value()
		case v.Elem.IsInteger():
			args[name] = v.Slice()
		default:
			args[name] = loop.Zeros(int(v.Len()))
		}
	}
	return args
}

// Display shows a row for each kernel.
func (list LaunchList) Display() display.View {
	table := display.NewTable("Kernel,code", "Launches", "Most blocks", "Threads in a block")
	for _, l := range list {
		table.Add(l.Kernel.Name(), l.Count, l.Size.Grid, l.Size.Block)
	}
	return table.Display()
}

// String returns the table as plain text.
func (list LaunchList) String() string { return list.Display().String() }
