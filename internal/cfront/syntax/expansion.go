package syntax

import (
	"context"
	"fmt"

	"modernc.org/cc/v4"

	"loopbook/internal/diag"
	"loopbook/internal/ir"
)

// Limits on the preprocessor's output, which keep the parser's time and stack in bounds.
const (
	maxExpansionWork = 20_000_000
	maxTokens        = 3_000_000
	maxNesting       = 256
	// maxRun bounds the tokens between one comma, semicolon or brace and the next.
	maxRun = 100_000
)

// checkExpansion runs the preprocessor alone. The parser can be neither interrupted nor safely cut
// short, so it is only given what is known to be of a reasonable size.
func (p *parser) checkExpansion(ctx context.Context) error {
	config := p.config()
	config.ExpansionLimit = maxExpansionWork
	meter := &tokenMeter{interrupted: ctx.Err}
	err := cc.Preprocess(config, p.sources(), meter)
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case meter.exceeded != nil:
		return &diag.Error{Pos: ir.Pos{File: p.Unit.File}, Message: meter.exceeded.Error()}
	default:
		return p.explain(err)
	}
}

// tokenMeter measures the preprocessor's output, which arrives one token to a write.
type tokenMeter struct {
	interrupted        func() error
	tokens, depth, run int
	exceeded           error
}

func (m *tokenMeter) Write(token []byte) (int, error) {
	if len(token) == 0 || token[0] <= ' ' {
		return len(token), nil
	}
	m.tokens++
	m.run++
	switch token[0] {
	case '(', '[':
		m.depth++
	case ')', ']':
		m.depth--
	case '{':
		m.depth, m.run = m.depth+1, 0
	case '}':
		m.depth, m.run = m.depth-1, 0
	case ',', ';':
		m.run = 0
	}
	switch {
	case m.depth > maxNesting:
		m.exceeded = fmt.Errorf("brackets are nested more than %d deep", maxNesting)
	case m.tokens > maxTokens:
		m.exceeded = fmt.Errorf("the source has more than %d tokens after its macros are expanded", maxTokens)
	case m.run > maxRun:
		m.exceeded = fmt.Errorf("an expression has more than %d tokens after its macros are expanded", maxRun)
	case m.tokens%1024 == 0:
		return len(token), m.interrupted()
	}
	return len(token), m.exceeded
}
