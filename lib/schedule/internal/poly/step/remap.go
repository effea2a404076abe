package step

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"loopbook/lib/schedule/internal/poly"
)

// Times gives each statement a vector of expressions. Instances run in the order of their vectors.
type Times map[*poly.Stmt][]poly.Aff

// Map replaces the order of whole nests by an affine map in isl's notation, such as
// "{ S0[i, j] -> [0, j, i]; S1[i] -> [1, i] }".
func Map(text string) Step {
	return Step{name: "Map", args: []any{text}, propose: func(c *change) ([]*poly.Schedule, error) {
		if c.step.on != nil {
			return nil, errors.New("a map names its own statements")
		}
		if !slices.ContainsFunc(c.Scop.Stmts, func(s *poly.Stmt) bool { return slices.Contains(words(text), s.Name) }) {
			return nil, nil
		}
		times, err := parseTimes(c.Scop, text)
		if err != nil {
			return nil, err
		}
		span, err := c.spanOf(times)
		if err != nil {
			return nil, err
		}
		var nests []poly.Nest
		for _, stmt := range c.Scop.Stmts {
			if _, mapped := times[stmt]; mapped {
				nests = append(nests, poly.Nest{Stmt: stmt, Domain: stmt.Domain})
			}
		}
		arrange(nests, times, 0, 0)
		nests[0].Shared = 0
		for i := range nests {
			complete(c.Scop, &nests[i])
		}
		c.Nests = slices.Replace(c.Nests, span.Start, span.End, nests...)
		return []*poly.Schedule{c.Schedule}, nil
	}}
}

// MapOf returns the Map step that gives the statements of a Scop these times.
func MapOf(scop *poly.Scop, times Times) Step {
	var entries []string
	for _, stmt := range scop.Stmts {
		if time, mapped := times[stmt]; mapped {
			entries = append(entries, stmt.Tuple()+" -> "+poly.Tuple("", time))
		}
	}
	if len(entries) == 1 {
		return Map("{ " + entries[0] + " }")
	}
	return Map("{\n\t\t" + strings.Join(entries, ";\n\t\t") + " }")
}

func words(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune("{};[] \t\r\n", r) })
}

func parseTimes(scop *poly.Scop, text string) (Times, error) {
	_, body, braced := strings.Cut(text, "{") // the Scop's own parameters replace any that are declared
	if body = strings.TrimSuffix(strings.TrimSpace(body), "}"); !braced {
		body = text
	}
	parsed, err := scop.ISL.ParseMap(scop.Braced("%s", body))
	if err != nil {
		return nil, fmt.Errorf("this is not an affine map of the counters and the sizes %v; one looks like { %s -> %s }",
			scop.ParamNames(), scop.Stmts[0].Tuple(), poly.Tuple("", poly.Names(scop.Stmts[0].CounterNames())))
	}
	times := Times{}
	for _, part := range parsed.Parts() {
		stmt := scop.Stmt(part.Source)
		if stmt == nil {
			return nil, fmt.Errorf("%q is not a statement of the region that holds %s", part.Source, scop.Stmts[0].Name)
		}
		if part.Inputs != len(stmt.Counters) {
			return nil, fmt.Errorf("%s has %d counters, as in %s", stmt.Name, len(stmt.Counters), stmt.Tuple())
		}
		values, ok := part.Function()
		if _, twice := times[stmt]; !ok || twice {
			return nil, fmt.Errorf("%s needs one formula for all its instances, with no conditions", stmt.Name)
		}
		times[stmt] = []poly.Aff{}
		for _, value := range values {
			times[stmt] = append(times[stmt], poly.FromISL(value, poly.Names(stmt.CounterNames())))
		}
	}
	if len(times) == 0 {
		return nil, errors.New("the map is empty")
	}
	return times, nil
}

// spanOf returns the outermost loops that hold the mapped statements, which must hold no others.
func (c *change) spanOf(times Times) (poly.Span, error) {
	span := poly.Span{Start: len(c.Nests)}
	for i, nest := range c.Nests {
		if _, mapped := times[nest.Stmt]; mapped {
			around := c.Around(i, 1)
			span = poly.Span{Start: min(span.Start, around.Start), End: around.End}
		}
	}
	for _, nest := range c.Nests[span.Start:span.End] {
		if _, mapped := times[nest.Stmt]; !mapped {
			return span, fmt.Errorf("%s is among the mapped statements, so it needs a time too", nest.Stmt.Tuple())
		}
	}
	return span, nil
}

// arrange sorts nests that share depth loops, and gives them loops for their times from position on.
// A position at which every time is constant only orders the nests. Short times end in zeros.
func arrange(nests []poly.Nest, times Times, position, depth int) {
	at := func(nest poly.Nest) poly.Aff {
		if time := times[nest.Stmt]; position < len(time) {
			return time[position]
		}
		return poly.Aff{}
	}
	switch {
	case !slices.ContainsFunc(nests, func(n poly.Nest) bool { return position < len(times[n.Stmt]) }):
		for i := range nests {
			nests[i].Shared = depth
		}
	case slices.ContainsFunc(nests, func(n poly.Nest) bool { return !at(n).IsConstant() }):
		shared := namedLoop(nests, at)
		for i := range nests {
			shared.Value = at(nests[i])
			nests[i].Loops = append(nests[i].Loops, shared)
		}
		arrange(nests, times, position+1, depth+1)
	default:
		groups := map[int64][]poly.Nest{}
		for _, nest := range nests {
			groups[at(nest).Constant] = append(groups[at(nest).Constant], nest)
		}
		nests = nests[:0]
		for _, key := range slices.Sorted(maps.Keys(groups)) {
			arrange(groups[key], times, position+1, depth)
			groups[key][0].Shared = depth
			nests = append(nests, groups[key]...)
		}
	}
}

// namedLoop returns a loop that is named after the innermost counter in it that names no outer
// loop. The deepest statement has the first choice.
func namedLoop(nests []poly.Nest, value func(poly.Nest) poly.Aff) poly.Loop {
	deepest := slices.SortedStableFunc(slices.Values(nests), func(a, b poly.Nest) int { return len(b.Stmt.Counters) - len(a.Stmt.Counters) })
	for _, nest := range deepest {
		for _, counter := range slices.Backward(nest.Stmt.Counters) {
			if coefficient := value(nest).Coefficient(counter.Name); coefficient != 0 && nest.Depth(counter.Name) < 0 {
				loop := counter.Loop()
				loop.Down = coefficient < 0
				return loop
			}
		}
	}
	first := deepest[0]
	name := unusedName(first, "c"+strconv.Itoa(len(first.Loops)))
	return poly.Loop{Name: name, Step: 1, Pos: first.Stmt.Body.Position(), Tile: !value(first).IsLinear()}
}

// complete adds loops of the source, innermost, until no two instances have the same time.
func complete(scop *poly.Scop, nest *poly.Nest) {
	for _, counter := range nest.Stmt.Counters {
		time := scop.Map("%s -> %s", nest.Stmt.Tuple(), poly.Tuple("", nest.Values(len(nest.Loops)))).From(nest.Domain)
		name := poly.Name(counter.Name)
		if !time.Then(time.Reverse()).Intersect(scop.Compare(nest.Stmt, name, "<", nest.Stmt, name)).IsEmpty() {
			loop := counter.Loop()
			loop.Name = unusedName(*nest, loop.Name)
			nest.Loops = append(nest.Loops, loop)
		}
	}
}
