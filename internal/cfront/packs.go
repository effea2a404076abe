package cfront

import "loopbook/internal/cfront/lex"

// A pattern that ends in ... is read once for each element of its packs, in a scope where the name of
// each pack stands for that element.

// eachElement reads one element of a list, which may expand to any number.
func (r *reader) eachElement(read func()) {
	if !r.scope.hasPacks {
		read()
		return
	}
	r.eachExpansion(r.elementEnd(r.at), read)
}

// eachExpansion is eachElement for an element that is known to stop before end.
func (r *reader) eachExpansion(end int, read func()) {
	if !r.scope.hasPacks || r.At(end-1) != "..." {
		read()
		return
	}
	r.expand(r.at, end-1, func(int) { read() })
	r.at = end
}

func (r *reader) expand(first, end int, read func(i int)) {
	packs := map[string]*symbol{}
	if r.findPacks(first, end, packs); len(packs) == 0 {
		r.fail(end, "there is no pack to expand")
	}
	length := -1
	for _, pack := range packs {
		if length >= 0 && length != len(pack.pack) {
			r.fail(end, "these packs differ in length")
		}
		length = len(pack.pack)
	}
	outer := r.scope
	for i := range length {
		r.at, r.scope = first, newScope(outer)
		for name, pack := range packs {
			element := *pack.pack[i]
			element.whole = pack
			r.scope.define(name, &element)
		}
		read(i)
	}
	r.scope = outer
}

// findPacks collects the packs from first up to end that no inner pattern expands.
func (r *reader) findPacks(first, end int, packs map[string]*symbol) {
	for i := first; i < end; i++ {
		switch word := r.At(i); {
		case word == "sizeof" && r.At(i+1) == "...":
			i = r.After(i+2) - 1
		case word == "(" && r.foldDots(i) >= 0:
			i = r.Partner(i)
		case (word == "(" || word == "{") && r.Partner(i) > i:
			r.findPacksInList(i+1, r.Partner(i), false, packs)
			i = r.Partner(i)
		case word == "<" && r.IsName(i-1) && r.opensArguments(i-1) && r.AfterAngles(i) > i:
			r.findPacksInList(i+1, r.AfterAngles(i)-1, true, packs)
			i = r.AfterAngles(i) - 1
		case word == "auto" || r.IsName(i) && r.At(i-1) != "." && r.At(i-1) != "->" && r.At(i-1) != "::":
			if word == "auto" {
				word = autoName(i)
			}
			if pack := r.packNamed(word); pack != nil {
				packs[word] = pack
			}
		}
	}
}

func (r *reader) findPacksInList(first, end int, inAngles bool, packs map[string]*symbol) {
	r.descend()
	defer r.ascend()
	for first < end {
		stop := min(r.ElementEnd(first, inAngles, r.opensArguments), end)
		if r.At(stop-1) != "..." {
			r.findPacks(first, stop, packs)
		}
		first = stop + 1
	}
}

func (r *reader) packNamed(name string) *symbol {
	for s := r.scope; s != nil && s.hasPacks; s = s.parent {
		if sym := s.symbols[name]; sym != nil && sym.isPack {
			return sym
		} else if sym != nil {
			return sym.whole
		}
	}
	return nil
}

// foldDots returns the ... of the fold expression whose parenthesis is at open, or -1 if it is none.
func (r *reader) foldDots(open int) int {
	if !r.scope.hasPacks {
		return -1
	}
	isOperator := func(i int) bool { return r.Token(i).Kind == lex.Punct && !r.Closes(i) }
	for i := open + 1; i < r.Partner(open); i = r.After(i) {
		if r.At(i) == "..." && (i == open+1 && isOperator(i+1) || isOperator(i-1) && r.At(i-1) != ">" && (r.At(i+1) == ")" || r.At(i+1) == r.At(i-1)) && i > open+2) {
			return i
		}
	}
	return -1
}

// fold reads (pack op ...), (... op pack), or either with an initial value.
func (r *reader) fold(dots int) value {
	open, end := r.at, r.Partner(r.at)
	operatorAt := dots - 1
	if dots == open+1 {
		operatorAt = dots + 1
	}
	operator := r.At(operatorAt)
	var operands []value
	side := func(first, stop int) (isPack bool) {
		packs := map[string]*symbol{}
		if first >= stop {
			return false
		}
		if r.findPacks(first, stop, packs); len(packs) == 0 {
			r.at = first
			operands = append(operands, r.castExpression())
			return false
		}
		r.expand(first, stop, func(int) { operands = append(operands, r.castExpression()) })
		return true
	}
	fromRight := side(open+1, dots-1)
	side(dots+2, end)
	r.at = end + 1
	switch {
	case len(operands) > 0:
	case operator == ",":
		return nothing()
	case operator == "&&" || operator == "||":
		return truthValue(operator == "&&")
	default:
		r.fail(dots, "an empty pack cannot be folded with %s", operator)
	}
	if !fromRight {
		result := operands[0]
		for _, operand := range operands[1:] {
			result = r.operate(operator, result, operand, operatorAt)
		}
		return result
	}
	result := operands[len(operands)-1]
	for i := len(operands) - 2; i >= 0; i-- {
		result = r.operate(operator, operands[i], result, operatorAt)
	}
	return result
}
