package engine

import (
	"slices"
	"sort"

	"loopbook/internal/affine"
)

// This file lets a caller skip the repeats of a periodic stream.
//
// Let each period's accesses be those of the period before, with every array
// moved by a whole number of lines, and all by the same number of sets. The caches
// cannot tell a line from the one that it moves to. So if one period leaves the
// state as it was but for that move, every later period does, with the same counts.

// A Move says how far the accesses to one array move in a period.
type Move struct {
	// Start and End bound the array, which shares no line with another.
	Start, End uint64
	By         int64
}

func moving(moves []Move) bool {
	return slices.ContainsFunc(moves, func(move Move) bool { return move.By != 0 })
}

// A Snapshot is the state and the counts of a hierarchy at some moment.
type Snapshot struct{ levels []levelSnapshot }

type levelSnapshot struct {
	lines       []heldLine
	ends        []int32 // where each set ends in lines
	counts      Counts
	shadowLines []uint64
	shadowClock uint32
}

func (s *levelSnapshot) set(set int) []heldLine {
	if set == 0 {
		return s.lines[:s.ends[0]]
	}
	return s.lines[s.ends[set-1]:s.ends[set]]
}

// CanForward reports whether a snapshot holds all the state of the hierarchy,
// provided that no access has a hint.
func (h *Hierarchy) CanForward() bool {
	for _, copies := range h.levels {
		l := copies[0]
		if !keepsAnOrder(l.cache) || prefetches(l.cache) || l.unit != l.line || l.watch != nil {
			return false
		}
	}
	return len(h.entries) == 1
}

// SnapshotCost is about how many accesses take as long as a snapshot.
func (h *Hierarchy) SnapshotCost() (cost int64) {
	for _, copies := range h.levels {
		l := copies[0]
		cost += int64(l.sets * l.ways)
		if l.shadow != nil {
			cost += int64(len(l.shadow.stamps.values) / l.shadow.stamps.width / pageLines)
		}
	}
	return cost
}

// Period returns the least factor by which the moves must be multiplied to be
// whole lines and equal numbers of sets, or zero if that is above limit.
func (h *Hierarchy) Period(moves []Move, limit int64) int64 {
	period := int64(1)
	require := func(by, multipleOf int64) {
		if period <= limit {
			factor := multipleOf / affine.GCD(by, multipleOf)
			period = min(factor/affine.GCD(period, factor), limit/period+1) * period
		}
	}
	for _, copies := range h.levels {
		l := copies[0]
		for _, move := range moves {
			require(move.By, int64(l.line)<<h.shard.Bits)
			require(move.By-moves[0].By, int64(l.line)*int64(l.sets))
		}
	}
	if period > limit {
		return 0
	}
	return period
}

// Save takes a snapshot, reusing the memory of an earlier one.
func (h *Hierarchy) Save(into *Snapshot) {
	h.Settle()
	if into.levels == nil {
		into.levels = make([]levelSnapshot, len(h.levels))
	}
	for depth, copies := range h.levels {
		l, saved := copies[0], &into.levels[depth]
		saved.counts = l.counts.clone()
		l.saveLines(saved)
		if l.shadow != nil {
			saved.shadowClock, saved.shadowLines = l.shadow.clock, saved.shadowLines[:0]
			for _, cell := range l.shadow.held(nil) {
				saved.shadowLines = append(saved.shadowLines, l.shadow.stamps.lineAt(int(cell)))
			}
		}
	}
}

func (l *level) saveLines(into *levelSnapshot) {
	into.lines, into.ends = into.lines[:0], into.ends[:0]
	for set, held := 0, l.store(); set < l.sets; set++ {
		into.lines = held.appendSet(into.lines, set)
		into.ends = append(into.ends, int32(len(into.lines)))
	}
}

// A mover applies moves, sorted by address, to the lines of one level.
type mover struct {
	moves []Move
	*geometry
}

// step returns by how many lines a line moves in a period.
func (m mover) step(line uint64) int64 {
	i := sort.Search(len(m.moves), func(i int) bool { return m.moves[i].End > line<<m.lineShift })
	if i == len(m.moves) || m.moves[i].Start>>m.lineShift > line {
		return 0
	}
	return m.moves[i].By >> m.lineShift
}

func (m mover) line(line uint64, times int64) uint64 { return line + uint64(m.step(line)*times) }

func (m mover) set(set int, times int64) int {
	if len(m.moves) == 0 {
		return set
	}
	sets := int64(m.sets)
	return int((int64(set) + (m.moves[0].By>>m.lineShift%sets+sets)*(times%sets)) % sets)
}

// Repeats reports whether the state is the snapshot's with the moves applied.
// They must be sorted by address and be a multiple of their Period.
func (h *Hierarchy) Repeats(since *Snapshot, moves []Move) bool {
	h.Settle()
	var lines []heldLine
	for depth, copies := range h.levels {
		l, saved := copies[0], &since.levels[depth]
		if l.shadow != nil && l.shadow.unstamped && moving(moves) {
			return false // it could not tell which lines the skipped periods use
		}
		m := mover{moves, &l.geometry}
		for set, held := 0, l.store(); set < l.sets; set++ {
			lines = held.appendSet(lines[:0], m.set(set, 1))
			same := slices.EqualFunc(saved.set(set), lines, func(before, now heldLine) bool {
				before.number = m.line(before.number, 1)
				return before == now
			})
			if !same {
				return false
			}
		}
		if l.shadow != nil && !slices.EqualFunc(saved.shadowLines, l.shadow.held(nil), func(before uint64, cell int32) bool {
			return m.line(before, 1) == l.shadow.stamps.lineAt(int(cell))
		}) {
			return false
		}
	}
	return true
}

// Forward skips a number of periods, after Repeats has held for one. It spoils
// the snapshot.
func (h *Hierarchy) Forward(since *Snapshot, moves []Move, periods int64) {
	for depth, copies := range h.levels {
		l, saved := copies[0], &since.levels[depth]
		period := l.counts.clone()
		period.addTimes(&saved.counts, -1)
		period.Compulsory = 0 // first uses need not be periodic, so they are counted below
		l.counts.addTimes(&period, periods)
		if !moving(moves) {
			continue
		}
		m := mover{moves, &l.geometry}
		l.saveLines(saved)
		for i := range saved.lines {
			saved.lines[i].number = m.line(saved.lines[i].number, periods)
		}
		held := l.store()
		for set := range l.sets {
			held.replaceSet(set, nil)
		}
		for set := range l.sets {
			held.replaceSet(m.set(set, periods), saved.set(set))
		}
		if l.shadow != nil {
			l.counts.Compulsory += l.shadow.forward(saved.shadowClock, m, periods)
		}
	}
}

// forward moves the held lines, notes as seen what the skipped periods use, and
// returns how many of those lines are new. The last period began at stamp since.
func (s *shadow) forward(since uint32, m mover, periods int64) (fresh uint64) {
	// A line is left out if the period also used the one that it moves to, whose
	// moves cover its own.
	type front struct{ line, step uint64 }
	var fronts []front
	for cell := s.lane; cell < len(s.stamps.values); cell += s.stamps.width {
		if s.stamps.values[cell] < since {
			continue
		}
		line := s.stamps.lineAt(cell)
		if step := uint64(m.step(line)); step != 0 {
			if next := s.cell(line + step); s.stamps.values[next] < since {
				fronts = append(fronts, front{line, step})
			}
		}
	}
	for period := range uint64(periods) {
		for _, f := range fronts {
			cell := s.cell(f.line + (period+1)*f.step)
			fresh += bit(s.stamps.values[cell] == neverSeen)
			s.stamps.values[cell] = s.clock
		}
	}
	s.clock++
	held := s.held(nil)
	for i, cell := range held {
		held[i] = int32(s.cell(m.line(s.stamps.lineAt(int(cell)), periods)))
	}
	s.restart(held)
	return fresh
}
