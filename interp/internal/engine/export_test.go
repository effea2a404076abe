package engine

import "loopbook/interp/internal/lower"

// SetTier resets the session, and chooses which functions leave yaegi from now on.
func (s *Session) SetTier(tier lower.Tier) {
	s.tier = tier
	s.Reset()
}
