package backend

import "context"

// findLiveness lists the registers that are live at the end of each block, by walking back from
// each use to the definition.
func (c *code) findLiveness(ctx context.Context) error {
	usedIn := make([][]int32, len(c.regs))
	note := func(block *machineBlock, regs []reg) {
		for _, r := range regs {
			if users := usedIn[r]; c.regs[r].block != block.Block && (len(users) == 0 || users[len(users)-1] != int32(block.ID)) {
				usedIn[r] = append(users, int32(block.ID))
			}
		}
	}
	for i := range c.blocks {
		block := &c.blocks[i]
		for j := range block.code {
			note(block, block.code[j].uses)
		}
		note(block, block.passed)
	}

	// visited holds, for each block, one more than the last register that was found live out of it.
	visited := make([]reg, len(c.blocks))
	for index, pending := range usedIn {
		if len(pending) > 0 && ctx.Err() != nil {
			return ctx.Err()
		}
		for r := reg(index); len(pending) > 0; {
			block := &c.blocks[pending[len(pending)-1]]
			pending = pending[:len(pending)-1]
			for _, pred := range block.Preds {
				if visited[pred.ID] == r+1 {
					continue
				}
				visited[pred.ID], c.blocks[pred.ID].liveOut = r+1, append(c.blocks[pred.ID].liveOut, r)
				if pred != c.regs[r].block {
					pending = append(pending, int32(pred.ID))
				}
			}
		}
	}
	c.markTransient()
	return nil
}

func (c *code) markTransient() {
	for i := range c.blocks {
		block := &c.blocks[i]
		for j := range block.code {
			for _, r := range block.code[j].defs {
				c.regs[r].transient = true
			}
		}
		for _, leaving := range [][]reg{block.liveOut, block.passed} {
			for _, r := range leaving {
				c.regs[r].transient = false
			}
		}
	}
}

// A liveSet follows the live registers from the end of a block towards its start.
type liveSet struct {
	regs []register
	// since holds, for each register, the walk in which it was last made live.
	since          []int32
	walk           int32
	vector, scalar int
	transient      int // of the vector ones
}

func (c *code) newLiveSet() *liveSet {
	return &liveSet{regs: c.regs, since: make([]int32, len(c.regs))}
}

// startAt begins a walk at the end of block.
func (s *liveSet) startAt(block *machineBlock) {
	s.walk, s.vector, s.scalar, s.transient = s.walk+1, block.constants, 0, 0
	s.add(block.liveOut)
	s.add(block.passed)
}

func (s *liveSet) has(r reg) bool { return s.since[r] == s.walk }

func (s *liveSet) count(r reg, change int) {
	if s.regs[r].scalar {
		s.scalar += change
		return
	}
	if s.vector += change; s.regs[r].transient {
		s.transient += change
	}
}

func (s *liveSet) add(regs []reg) {
	for _, r := range regs {
		if !s.has(r) {
			s.since[r] = s.walk
			s.count(r, 1)
		}
	}
}

// growth returns by how many vector registers the set grows if the walk passes in.
func (s *liveSet) growth(in *instruction) int {
	growth := 0
	for _, r := range in.uses {
		if !s.has(r) && !s.regs[r].scalar {
			growth++
		}
	}
	for _, r := range in.defs {
		if s.has(r) && !s.regs[r].scalar {
			growth--
		}
	}
	return growth
}

// pass steps back over in, and returns the most vector registers in use while it runs.
func (s *liveSet) pass(in *instruction) int {
	after := s.vector
	for _, r := range in.defs {
		if s.has(r) {
			s.since[r] = 0
			s.count(r, -1)
		}
	}
	through := s.vector
	s.add(in.uses)
	return max(after, s.vector+in.copies, through+in.working)
}
