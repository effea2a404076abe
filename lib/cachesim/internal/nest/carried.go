package nest

import (
	"maps"

	"loopbook/internal/affine"
	"loopbook/internal/ir"
)

// This file follows the variables that one iteration of a loop leaves to the next:
// those that advance by a constant, as in *p++, and those that come round again, as
// the two buffers of a stencil do when they are swapped.
//
// Their values are guessed from a few trial iterations. The guess is then proved by
// induction: the body, given the values of any iteration, must leave those of the next.

// longestRound is the most iterations after which variables may come round.
const longestRound = 3

// A state holds what is known of some variables.
type state = map[*ir.Var]value

// A carry is a guess at the carried variables. At the start of iteration k each has
// its value in rounds[k mod len(rounds)], plus k times its step.
type carry struct {
	rounds []state
	steps  map[*ir.Var]int64
}

// stepFrom returns how far v is from an earlier value, if that is a constant.
func (v value) stepFrom(earlier value) (step int64, isConstant bool) {
	if v.expr == nil || earlier.expr == nil || v.array != earlier.array {
		return 0, false
	}
	difference := v.expr.Sub(earlier.expr)
	return difference.Constant, difference.IsConst()
}

func (v value) equals(other value) bool {
	step, isConstant := v.stepFrom(other)
	return isConstant && step == 0
}

// guessCarry tries some iterations from the carried variables' first values. Iterate
// compiles one from a state, and returns the state that it leaves.
func (c *compiler) guessCarry(first state, iterate func(state) state) carry {
	trials := []state{first}
	for len(first) > 0 && len(trials) <= longestRound {
		trials = append(trials, iterate(trials[len(trials)-1]))
	}
	for length := 2; length < len(trials); length++ {
		if rounds := c.roundsOf(trials, length); rounds != nil {
			return carry{rounds: rounds}
		}
	}
	guess := carry{rounds: []state{{}}, steps: map[*ir.Var]int64{}}
	for v, start := range first {
		step, steady := trials[1][v].stepFrom(start)
		if again, still := trials[2][v].stepFrom(trials[1][v]); steady && still && again == step {
			guess.rounds[0][v], guess.steps[v] = start, step
		}
	}
	return guess
}

// roundsOf returns the states of the variables that are back at their first values
// after length trials, or nil if none of those ever changes.
func (c *compiler) roundsOf(trials []state, length int) (rounds []state) {
	for range length {
		rounds = append(rounds, state{})
	}
	changes := false
	for v, start := range trials[0] {
		returns := trials[length][v].equals(start)
		for _, trial := range trials[1:length] {
			returns = returns && trial[v].expr != nil && !trial[v].expr.Uses(c.current.slot+1, maxDepth)
		}
		for round := 0; returns && round < length; round++ {
			rounds[round][v] = trials[round][v]
		}
		changes = changes || returns && !trials[1][v].equals(start)
	}
	if !changes {
		return nil
	}
	return rounds
}

// stateAt returns the carried variables in a round, after some iterations.
func (c *compiler) stateAt(guess carry, round int, iterations value) state {
	at := state{}
	for v, start := range guess.rounds[round%len(guess.rounds)] {
		if at[v] = start; guess.steps[v] == 0 {
			continue
		}
		at[v] = value{}
		if distance := c.apply(ir.Mul, iterations, constant(guess.steps[v])); distance.expr != nil {
			if moved := c.number(start.expr.Add(distance.expr), anyValue); moved.expr != nil {
				at[v] = value{moved.expr, moved.bounds, start.array}
			}
		}
	}
	return at
}

func (c *compiler) assignAll(to state) {
	for v, value := range to {
		c.assign(v, value)
	}
}

// iterations compiles the body of l as the inner loop, and leaves what is known of the
// carried variables after it. Enter sets up the variables of an iteration.
func (c *compiler) iterations(l *ir.Loop, inner *loop, counter affine.Range, first state, enter func()) (last state) {
	iterate := func(from state) state {
		enter()
		c.assignAll(from)
		c.parallel = c.parallel || inner.parallel
		c.stmts(l.Body.Stmts, true)
		c.parallel = c.parallel && !inner.parallel
		left := maps.Clone(c.known)
		maps.DeleteFunc(left, func(v *ir.Var, _ value) bool { return first[v].expr == nil })
		return left
	}
	guess := c.guessCarry(first, func(from state) (left state) {
		outer, trying := c.current, c.trying
		c.current, c.trying = &loop{slot: outer.slot}, true
		c.nested(l, new(loop), counter, func() { left = iterate(from) })
		c.current, c.trying = outer, trying
		return left
	})
	rounds := constant(int64(len(guess.rounds)))
	c.nested(l, inner, counter, func() {
		k := c.number(affine.Counter(inner.slot), anyValue)
		for round := range guess.rounds {
			prove := func() {
				left := iterate(c.stateAt(guess, round, k))
				for v, next := range c.stateAt(guess, round+1, c.sum(k, constant(1), 1)) {
					if !left[v].equals(next) {
						c.giveUp(l, "%s changes irregularly in this loop", v.Name)
					}
				}
			}
			if len(guess.rounds) == 1 {
				prove()
			} else if turn := c.compare(ir.Eq, c.nonlinear(ir.FloorMod, k, rounds), constant(int64(round))); turn.expr != nil {
				c.nested(l, &loop{trips: turn.expr}, affine.Range{}, prove)
			} else {
				c.giveUp(l, "this loop is too long")
			}
		}
	})
	done := c.number(c.ranges.Apply(ir.Max, inner.trips, affine.Const(0)), anyValue)
	if len(guess.rounds) > 1 && !done.isConstant() {
		return nil
	}
	return c.stateAt(guess, int(done.constantOr(0)%rounds.expr.Constant), done)
}
