package loop

import (
	"context"
	"errors"
	"maps"
	"slices"

	"loopbook/internal/args"
	"loopbook/internal/eval"
	"loopbook/internal/ir"
)

// randomInputs binds args to each program, with the same random data for the arrays left out.
func randomInputs(ctx context.Context, arguments Args, programs []*Program) ([]args.Values, error) {
	if len(programs) == 0 || slices.Contains(programs, nil) {
		return nil, errors.New("a program is missing")
	}
	for _, p := range programs {
		if entry := p.tree().Entry(); entry.Kernel {
			return nil, p.tree().Unit().Errorf(entry.Pos, "the kernel %s needs a launch size", entry.Name).
				WithHint("Verify and Bench take functions. Run a kernel with loop.Run(kernel, args, loop.Launch{Grid: 4, Block: 256}).")
		}
	}
	complete := Args{}
	maps.Copy(complete, arguments)
	for _, p := range programs {
		if err := sizePointers(ctx, p, complete); err != nil {
			return nil, err
		}
	}
	inputs := make([]args.Values, len(programs))
	for i, p := range programs {
		var err error
		if inputs[i], err = args.Bind(p.tree(), argsFor(p, programs, complete), args.Options{AnyFloat: true, Random: true}); err != nil {
			return nil, err
		}
	}
	return inputs, nil
}

// argsFor leaves out the arguments that are meant for others of the programs, such as a tile size.
func argsFor(p *Program, programs []*Program, args Args) Args {
	own := maps.Clone(args)
	maps.DeleteFunc(own, func(name string, _ any) bool {
		return !p.hasParam(name) && slices.ContainsFunc(programs, func(other *Program) bool { return other.hasParam(name) })
	})
	return own
}

func (p *Program) hasParam(name string) bool {
	return slices.ContainsFunc(p.tree().Entry().Params, func(param *ir.Var) bool { return param.Name == name })
}

// sizePointers adds to args random data for p's plain pointers, as much as p can reach.
func sizePointers(ctx context.Context, p *Program, arguments Args) error {
	own := maps.Clone(arguments)
	maps.DeleteFunc(own, func(name string, _ any) bool { return !p.hasParam(name) })
	values, err := args.Bind(p.tree(), own, args.Options{AnyFloat: true})
	if err != nil {
		return nil //nolint:nilerr // binding all of args reports it better, with any misspelt name
	}
	var touched *eval.Result
	for i, value := range values {
		if value.Len() >= 0 {
			continue
		}
		rows, ok := values.Reach(p.tree().Entry(), value.Param)
		if !ok && touched == nil {
			if touched, err = eval.Run(ctx, p.tree(), values, eval.Options{}); err != nil {
				return err
			}
		}
		if !ok {
			rows = max(touched.Args[i].Extents[0], 1)
		}
		for _, extent := range value.Extents[1:] {
			rows *= extent
		}
		arguments[value.Param.Name] = args.Random{Len: rows}
	}
	return nil
}
