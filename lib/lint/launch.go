package lint

import (
	"cmp"
	"slices"

	"loopbook/internal/ir"
	"loopbook/internal/occupancy"
	"loopbook/lib/internal/tree"
	"loopbook/lib/lint/internal/backend"
	"loopbook/lib/lint/internal/rules"
	"loopbook/lib/loop"
)

// givenLaunch returns p's entry with the launch from [loop.Program.Launched], if it has one.
func givenLaunch(p *loop.Program) map[*ir.Func]ir.LaunchSite {
	given, ok := ir.OriginOf[ir.LaunchedKernel](tree.Of(p))
	if !ok {
		return nil
	}
	entry := tree.Of(p).Entry()
	site := ir.LaunchSite{Pos: entry.Pos, SharedBytes: int64(given.Shared)}
	for dim := range site.Grid {
		site.Grid[dim], site.Block[dim] = int64(max(given.Grid[dim], 1)), int64(max(given.Block[dim], 1))
	}
	return map[*ir.Func]ir.LaunchSite{entry: site}
}

// launchesOf returns the ways in which a kernel is said to be started: by the options, by the program's launch,
// by the launches in its file, or else by its attributes. The compiler's bounds fill in a size that is not known.
func (u *unitChecker) launchesOf(kernel *ir.Func, bounds backend.Bounds) (launches []rules.Launch) {
	const beyondAnyGroup = 1 << 20
	sites := kernel.Launches
	if site, given := u.launched[kernel]; given {
		sites = []ir.LaunchSite{site}
	}
	if len(sites) == 0 && (bounds.Promised || u.groupSize > 0) {
		sites = []ir.LaunchSite{{Pos: kernel.Pos}}
		if extents, _ := kernel.Attribute("reqd_work_group_size"); len(extents) == len(sites[0].Block) {
			sites[0].Block = [3]int64(extents)
		}
	}
	for _, site := range sites {
		size := int64(1)
		for _, extent := range site.Block {
			size = min(size*min(max(extent, 0), beyondAnyGroup), beyondAnyGroup)
		}
		launch := rules.Launch{Pos: site.Pos, GroupSize: cmp.Or(u.groupSize, int(size), bounds.GroupSize), Grid: site.Grid}
		if launch.GroupSize == int(size) {
			launch.Shape = site.Block
		} else {
			launch.Pos = kernel.Pos
		}
		if u.dynamicLocal == 0 {
			launch.LocalBytes = int(min(max(site.SharedBytes, 0), maxDynamicLocal))
		}
		launches = append(launches, launch)
	}
	return launches
}

// worstOf returns the launch with the least occupancy, and among equals the largest. One whose size is
// known comes before any whose size is not.
func (u *unitChecker) worstOf(launches []rules.Launch, use occupancy.Usage) rules.Launch {
	if len(launches) == 0 {
		return rules.Launch{GroupSize: use.GroupSize}
	}
	waves := func(launch rules.Launch) int {
		use := use
		use.GroupSize, use.LocalBytes = launch.GroupSize, use.LocalBytes+launch.LocalBytes
		return occupancy.Of(u.machine.GPU, use).Waves
	}
	return slices.MinFunc(launches, func(a, b rules.Launch) int {
		return cmp.Or(cmp.Compare(min(b.Shape[0], 1), min(a.Shape[0], 1)), waves(a)-waves(b), b.GroupSize-a.GroupSize)
	})
}
