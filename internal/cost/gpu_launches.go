package cost

import (
	"cmp"
	"context"
	"encoding/binary"
	"slices"

	"loopbook/internal/args"
	"loopbook/internal/cost/flow"
	"loopbook/internal/eval"
	"loopbook/internal/ir"
)

// timeLaunches estimates a mapped program from its first launch to its last, without transfers. Of the
// launches at one place, which may differ in size, it times a few. Devices work side by side.
func (g *GPU) timeLaunches(ctx context.Context, p *ir.Program, values args.Values, options Options) (*Estimate, error) {
	host, err := flow.Lower(p, values, flow.Target{})
	if err != nil {
		return nil, err
	}
	if err := host.Sample(ctx, options.Quick); err != nil {
		return nil, err
	}
	var busiest *Estimate
	for _, device := range runsOf(host.Launches, func(l flow.Launched) int { return int(l.Device) }) {
		e, err := g.timeDevice(ctx, p, device, options)
		if err != nil {
			return nil, err
		}
		if busiest == nil || e.Seconds > busiest.Seconds {
			busiest = e
		}
	}
	if busiest == nil {
		return nil, p.Unit().Errorf(p.Entry().Pos, "with these arguments %s launches no kernel", p.Name())
	}
	busiest.Error = max(busiest.Error, host.Error)
	return busiest, nil
}

// runsOf sorts the launches that have any blocks by a key, and returns those of each key.
func runsOf(launches []flow.Launched, key func(flow.Launched) int) (runs [][]flow.Launched) {
	launches = slices.DeleteFunc(slices.Clone(launches), func(l flow.Launched) bool { return blocksOf(l) <= 0 })
	slices.SortStableFunc(launches, func(a, b flow.Launched) int { return cmp.Or(key(a)-key(b), blocksOf(a)-blocksOf(b)) })
	for i, l := range launches {
		if i == 0 || key(l) != key(launches[i-1]) {
			runs = append(runs, nil)
		}
		runs[len(runs)-1] = append(runs[len(runs)-1], l)
	}
	return runs
}

func blocksOf(l flow.Launched) int { return int(int64(binary.LittleEndian.Uint64(l.Values[0]))) }

func (g *GPU) timeDevice(ctx context.Context, p *ir.Program, launches []flow.Launched, options Options) (*Estimate, error) {
	total := newEstimate()
	for _, site := range runsOf(launches, func(l flow.Launched) int { return l.ID }) {
		strata := 1
		if site[0].Home.Depth > 0 && !options.Quick {
			strata = 3
		}
		for stratum := range slices.Chunk(site, (len(site)-1)/strata+1) {
			times := 0.0
			for _, l := range stratum {
				times += l.Times
			}
			// All but the first launch find in L2 what the one before left, and start sooner.
			first := min(times, truth(len(total.Kernels) == 0))
			for i, times := range []float64{first, times - first} {
				if times < 1e-6 {
					continue
				}
				e, err := g.timeLaunch(ctx, p, stratum[len(stratum)/2], options, i > 0)
				if err != nil {
					return nil, err
				}
				total.add(e, times)
				total.addKernel(e.Kernels[0], times)
			}
		}
	}
	return total, nil
}

func (g *GPU) timeLaunch(ctx context.Context, p *ir.Program, l flow.Launched, options Options, later bool) (*Estimate, error) {
	var values args.Values
	for i, param := range l.Kernel.Params {
		value := &args.Value{Param: param, Elem: param.Type, Data: l.Values[i+1], Given: true}
		if param.Type.IsIndexable() {
			value = &args.Value{Param: param, Elem: param.Type.Elem, Extents: []int64{-1}}
			if array := l.Args[i+1].Array; array != nil {
				value.Data, value.Given = array.Data()
			}
		}
		values = append(values, value)
	}
	options.Launch = eval.Launch{Grid: [3]int{blocksOf(l)}, Block: [3]int{l.Kernel.BlockSize()}}
	if options.RegistersOf != nil {
		options.Registers = options.RegistersOf(l.Kernel)
	}
	device := *g
	if later {
		device.LaunchMicros = g.NextMicros
	}
	return device.timeKernel(ctx, ir.NewProgram(p.Unit(), l.Kernel), values, options, later)
}

func (e *Estimate) addKernel(k *Kernel, times float64) {
	at := slices.IndexFunc(e.Kernels, func(known *Kernel) bool { return known.Func == k.Func })
	if at < 0 {
		at, e.Kernels = len(e.Kernels), append(e.Kernels, &Kernel{})
	}
	sum, added := *e.Kernels[at], k.Seconds*times
	if added > sum.Seconds {
		*e.Kernels[at] = *k
	}
	e.Kernels[at].Launches, e.Kernels[at].Seconds, e.Kernels[at].L2Bytes = sum.Launches+times, sum.Seconds+added, sum.L2Bytes+k.L2Bytes*times
}
