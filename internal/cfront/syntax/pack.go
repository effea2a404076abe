package syntax

import (
	"math"
	"slices"

	"modernc.org/cc/v4"

	"loopbook/internal/diag"
	"loopbook/internal/ir"
)

// packing is the lines of a file that a #pragma pack governs. Their structs cannot be read, which
// need not matter to the rest: host code keeps its file formats there.
type packing struct {
	start ir.Pos
	last  int
}

const unended = math.MaxInt

func (p *parser) pack(pos ir.Pos, words []cc.Token) {
	if len(words) < 3 || words[2].SrcStr() != ")" && words[2].SrcStr() != "pop" {
		p.packs = append(p.packs, packing{pos, unended})
		return
	}
	for i, open := range slices.Backward(p.packs) {
		if open.last == unended {
			p.packs[i].last = pos.Line
			return
		}
	}
}

// requireUnpacked refuses a packing that reaches into another file.
func (p *parser) requireUnpacked() {
	for _, open := range p.packs {
		if open.last == unended {
			panic(abort{p.Packed(open.start)})
		}
	}
}

// Packed returns the refusal for a struct at pos if a #pragma pack governs it, or nil.
func (t *Tree) Packed(pos ir.Pos) *diag.Error {
	for _, span := range t.packs {
		if span.start.File == pos.File && span.start.Line <= pos.Line && pos.Line <= span.last {
			return t.Unit.Errorf(span.start, "#pragma pack is not supported").WithHint("Write __attribute__((packed)) on the struct.")
		}
	}
	return nil
}
