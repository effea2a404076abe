package args

import (
	"slices"

	"loopbook/internal/affine"
	"loopbook/internal/ir"
)

// A pointer's flow has the parts that it may point to, and its range is the offset in them. An access
// notes how far it reaches. A store replaces what a lone scalar holds, and only adds to what an array
// holds, whose elements are not told apart.

func (s *survey) sizeOf(t *ir.Type) affine.Range {
	switch {
	case t.Size() >= 0:
		return affine.Point(t.Size())
	case t.Len >= 0:
		return s.sizeOf(t.Elem).Times(t.Len)
	case t.Extent != nil && !ir.HasEffects(t.Extent):
		return affine.BinaryRange(ir.Mul, s.value(t.Extent).values, s.sizeOf(t.Elem))
	}
	return affine.Unbounded
}

// address returns a pointer to place.
func (s *survey) address(place ir.Expr) flow {
	switch place := place.(type) {
	case *ir.Ref:
		if place.Var.Param && place.T.Kind == ir.ArrayKind {
			return s.get(s.object(place.Var).root, affine.Range{})
		}
		return flow{to: []*part{s.object(place.Var).root}}
	case *ir.Index:
		return s.binary(ir.Add, ir.PointerTo(place.T, ir.Private), s.value(place.Base), s.value(place.Index), nil)
	case *ir.Member:
		whole, t := s.address(place.X), place.X.Type()
		field := flow{values: whole.values.Add(affine.Point(t.Fields[place.Field].Offset)), from: whole.from}
		for _, p := range whole.to {
			if p.t == t && p.fields != nil {
				p = p.fields[place.Field]
			}
			field.to = union(field.to, []*part{p})
		}
		return field
	case *ir.Swizzle:
		return s.address(place.X)
	}
	// The result of a call, or the like, is put where it can be pointed to.
	held := newObject("", place.Type(), false).root
	s.put(held, s.value(place), true, affine.Range{})
	return flow{to: []*part{held}}
}

func (s *survey) read(place ir.Expr) flow {
	if swizzle, ok := place.(*ir.Swizzle); ok {
		return s.value(swizzle.X).blurred()
	}
	address := s.address(place)
	if place.Type().Kind == ir.ArrayKind {
		return address
	}
	return s.load(address, place.Type(), s.sizeOf(place.Type()), place)
}

// touch notes an access of size bytes, and returns the bytes that it may cover.
func (s *survey) touch(address flow, size affine.Range, at ir.Node) affine.Range {
	s.mark(flow{from: address.from}, inAddresses, at)
	bytes := address.values.Add(affine.Range{High: size.High})
	tried := slices.ContainsFunc(address.from, func(p *part) bool { _, ok := s.assumed[p]; return ok })
	for _, p := range address.to {
		p.reach = max(p.reach, bytes.High)
		limit := s.bytesOf(p.object)
		s.strays = s.strays || tried && (bytes.Low < 0 || !bytes.Finite() || limit >= 0 && bytes.High > limit)
	}
	return bytes
}

// bytesOf returns the size of an object, or -1.
func (s *survey) bytesOf(o *object) int64 {
	if o.input {
		return max(o.length*o.root.t.Size(), -1)
	}
	for v, own := range s.objects {
		if own == o {
			return v.Type.Size()
		}
	}
	return -1
}

func (s *survey) load(address flow, t *ir.Type, size affine.Range, at ir.Node) flow {
	bytes := s.touch(address, size, at)
	result := anything
	for i, p := range address.to {
		f := s.get(p, bytes)
		if p.t != t && (p.t.Kind != ir.PointerKind || t.Kind != ir.PointerKind) {
			f = f.blurred()
		}
		if result = result.join(f); i == 0 {
			result = f
		}
	}
	return result
}

// first returns what a leaf holds before the program stores to it.
func (s *survey) first(p *part) flow {
	if !p.input {
		return anything
	}
	f := flow{values: p.known, from: []*part{p}}
	if assumed, ok := s.assumed[p]; ok {
		f.values = assumed
	}
	if p.t.Kind == ir.PointerKind && (p.target != nil || !p.given && !p.chased()) {
		return flow{to: []*part{p.pointee().root}}
	}
	return f
}

func (s *survey) get(p *part, bytes affine.Range) flow {
	if p.fields != nil {
		whole := flow{}
		for _, field := range p.fields {
			whole.fields = append(whole.fields, s.get(field, bytes))
		}
		s.tired(len(p.fields))
		return whole
	}
	f, stored := s.now[p]
	if !stored {
		return s.first(p)
	}
	if f.overwritten != nil && (bytes.Within(*f.overwritten) || !bytes.Finite()) {
		f.from = slices.DeleteFunc(slices.Clone(f.from), func(source *part) bool { return source == p })
	}
	f.overwritten = nil
	return f
}

func (s *survey) store(address, f flow, t *ir.Type, size affine.Range, at ir.Node) {
	bytes := s.touch(address, size, at)
	s.incomplete = s.incomplete || address.to == nil
	for _, p := range address.to {
		if p.eachLeaf(func(leaf *part) { leaf.written = true }); p.input {
			s.mark(f, inResults, at)
		}
		if fits := p.t == t || p.t.Kind == ir.PointerKind && t.Kind == ir.PointerKind; fits {
			s.put(p, f, len(address.to) == 1 && !p.many && !p.array, bytes)
		} else {
			s.put(p, f.blurred(), false, bytes)
		}
	}
}

// put replaces what p holds, or else adds to it.
func (s *survey) put(p *part, f flow, replace bool, bytes affine.Range) {
	for i, field := range p.fields {
		s.put(field, f.field(i), replace && (!field.many || bytes == affine.Range{}), bytes)
	}
	if p.fields != nil || s.now == nil {
		return
	}
	if f.fields != nil {
		f = f.blurred()
	}
	if !replace {
		old, stored := s.now[p]
		if !stored {
			old = s.first(p)
		}
		fresh := !slices.Contains(f.from, p)
		if f = f.join(old); fresh && p.input {
			if f.overwritten = &bytes; old.overwritten != nil {
				f.overwritten = new(bytes.Hull(*old.overwritten))
			}
		}
	}
	s.now[p] = f
}
