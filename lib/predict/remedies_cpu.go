package predict

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"loopbook/internal/ir"
	"loopbook/internal/lists"
	"loopbook/lib/internal/tree"
	"loopbook/lib/machine"
	"loopbook/lib/schedule"
)

var errNoChange = errors.New("the change does not apply")

// functionChanges returns the steps that are worth trying on the costliest nest, and then Auto.
func (p *Prediction) functionChanges(ctx context.Context, variable string) (changes []change) {
	const tile, jam = 64, 4
	program, m := p.subject.program, p.subject.machine
	if len(p.estimate.Loops) == 0 {
		return nil
	}
	steps := func(kind, what string, steps ...schedule.Step) {
		changes = append(changes, change{kind, func() (Remedy, error) {
			texts := lists.Map(steps, func(step schedule.Step) string { return "schedule." + step.String() })
			after, err := schedule.Apply(ctx, tree.Program(program), steps...)
			return Remedy{What: what, Code: fmt.Sprintf("schedule.Apply(%s, %s)", variable, strings.Join(texts, ", ")), Program: after}, err
		}})
	}
	hot := p.estimate.Loops[0]
	var nest []string
	for _, l := range append(slices.Clone(hot.Around), hot.Source) {
		if name := counterOf(l); name != "" {
			nest = append(nest, name)
		}
	}
	if len(nest) > 0 && m.Cores > 1 && p.Threads == 1 && p.subject.options.Threads != 1 {
		for _, name := range nest[:min(len(nest), 2)] {
			steps("threads", fmt.Sprintf("Share loop %s among the cores.", name), schedule.Parallel(name))
		}
	}
	if band := nest[max(len(nest)-3, 0):]; len(band) > 1 {
		inner := band[len(band)-1]
		steps("order", "Work in tiles.", schedule.Tile(tile/2, band...))
		for i, name := range band[:len(band)-1] {
			order := append(slices.Delete(slices.Clone(band), i, i+1), name)
			steps("order", fmt.Sprintf("Make %s the innermost loop.", name), schedule.Reorder(order...))
			steps("order", fmt.Sprintf("Make %s the innermost loop, and work in tiles.", name), schedule.Reorder(order...), schedule.Tile(tile, order...))
			steps("jam", fmt.Sprintf("Do %d iterations of %s in each of %s.", jam, name, inner), schedule.UnrollJam(jam, name))
		}
	}
	changes = append(changes, change{"auto", func() (Remedy, error) { return automatic(ctx, program, variable, m, false) }})
	if hot.InOrderSum {
		changes = append(changes, change{"sums", func() (Remedy, error) { return automatic(ctx, program, variable, m, true) }})
	}
	return append(changes, change{"restrict", func() (Remedy, error) { return restricted(program) }})
}

func automatic(ctx context.Context, p *ir.Program, variable string, m machine.Machine, reassociate bool) (r Remedy, err error) {
	options, code := []schedule.Option{schedule.For(m)}, variable
	if m.Name != "host" {
		code += ", schedule.For(" + machineCode(m) + ")"
	}
	r.What = "Let the scheduler choose the order, the tiles and the threads."
	if reassociate {
		options, code = append(options, schedule.Reassociate()), code+", schedule.Reassociate()"
		r.What, r.Caveat = "Let the scheduler split the sums too.", "They then round differently."
	}
	r.Code = "schedule.Auto(" + code + ")"
	r.Program, err = schedule.Auto(ctx, tree.Program(p), options...)
	return r, err
}

// machineCode spells a preset. Any other machine is called m.
func machineCode(m machine.Machine) string {
	if slices.Contains(machine.Presets(), m.Name) {
		return fmt.Sprintf("machine.Lookup(%q)", m.Name)
	}
	return "m"
}

// restricted promises that the arrays do not overlap.
func restricted(p *ir.Program) (Remedy, error) {
	entry, replacements := *p.Entry(), map[*ir.Var]ir.Expr{}
	entry.Params = slices.Clone(entry.Params)
	for i, param := range entry.Params {
		if param.Type.IsIndexable() && !param.Restrict {
			entry.Params[i] = new(*param)
			entry.Params[i].Restrict, replacements[param] = true, ir.NewRef(entry.Params[i])
		}
	}
	if len(replacements) < 2 {
		return Remedy{}, errNoChange
	}
	entry.Body = ir.Substitute(replacements).OnBlock(entry.Body)
	return edited(withEntry(p, &entry), "Declare the arrays restrict.", "They must then never overlap.", "Restrict", ""), nil
}

// withEntry returns p with another entry, and without the steps or the launch that it had.
func withEntry(p *ir.Program, entry *ir.Func) *ir.Program {
	return ir.NewProgram(p.Transformed(entry, nil).Unit(), entry).Named(p.Name())
}
