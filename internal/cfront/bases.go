package cfront

import (
	"slices"

	"loopbook/internal/cfront/outline"
	"loopbook/internal/intmath"
)

// The Itanium ABI, which g++, clang and nvcc follow, lets the parts of a class overlap in two ways that the
// tree's structs cannot express. A class is refused where that would move one of its parts.

// primaryFirst returns fields in the order of their offsets: the first base with virtual methods leads.
func primaryFirst(fields []*field) []*field {
	i := slices.IndexFunc(fields, func(f *field) bool { return f.base && f.class.virtual })
	if i <= 0 {
		return fields
	}
	return slices.Concat(fields[i:i+1], fields[:i], fields[i+1:])
}

// isPOD reports whether c is plain data as C++03 had it. Such a class keeps its tail padding to itself.
func (r *reader) isPOD(c *class) bool {
	return !r.anyPart(c, "not plain", func(c *class) bool {
		return c.virtual || len(c.bases) > 0 || r.copier(c, "operator=") != nil && r.provides(c, "operator=") ||
			r.provides(c, outline.Constructor) || r.provides(c, outline.Destructor) ||
			slices.ContainsFunc(c.fields, func(f *field) bool { return f.private || f.initAt != 0 || f.kind == referenceKind })
	})
}

// provides reports whether c declares a method called name that is neither defaulted nor deleted.
func (r *reader) provides(c *class, name string) bool {
	return slices.ContainsFunc(c.members, func(p *pending) bool {
		written := r.At(p.End-3) != "=" || r.At(p.End-2) != "default" && r.At(p.End-2) != "delete"
		return !p.Friend && slices.Contains(p.Names, name) && (written || r.Contains(p.Start, p.Params, "explicit"))
	})
}

// checkTail refuses c if f, or else the end of c, belongs in the padding of the base that came last.
func (r *reader) checkTail(c *class, l *layout, f *field) {
	base := l.lastBase
	if base == nil || base.tail == 0 {
		return
	}
	moved := func(from int64) int64 {
		switch {
		case f == nil:
			return intmath.RoundUp(from, 8*l.align)
		case f.isBits:
			return l.placeBits(f, from)
		}
		return intmath.RoundUp(from, 8*l.alignOf(f))
	}
	if moved(l.bits-8*base.tail) != moved(l.bits) && !r.isPOD(base) {
		r.failWithHint(c.keyword, "Fill that padding with a field of the base, or make the base a field.",
			"%s reuses the %d bytes of padding at the end of its base %s, which is not supported", c.t, base.tail, base.t)
	}
}

// emptyAtStart lists the empty classes that lie at the first byte of c, which is complete.
func (c *class) emptyAtStart() (list []*class) {
	if c.isEmpty() {
		list = append(list, c)
	}
	return append(list, c.emptyParts...)
}

// takeEmptyParts notes that f lies at the first byte of c. It reports false if it cannot, since two objects
// of one empty class must not share an address.
func (c *class) takeEmptyParts(f *field) bool {
	if f.innermost().kind != classKind {
		return true
	}
	parts := f.innermost().class.emptyAtStart()
	isTaken := func(part *class) bool { return slices.Contains(c.emptyParts, part) }
	if slices.ContainsFunc(parts, isTaken) && !c.t.low.Union {
		return false
	}
	c.emptyParts = append(c.emptyParts, slices.DeleteFunc(parts, isTaken)...)
	return true
}
