// Package interp evaluates notebook cells: Go, with the bundled libraries at hand, and a few magics.
//
// An [Evaluator] splits a cell into steps (split.go), each of which is a stretch of Go, a magic (magic.go)
// or a shell command, and runs them in order while their output goes to the notebook (console.go).
// The packages below it do the rest:
//
//   - engine checks, lowers and runs Go, and keeps the session's names;
//   - bindings holds the packages that cells can import;
//   - assist completes and documents names;
//   - widget shows the controls of display.Interact, whose function interact.go runs;
//   - stdio captures the process's standard streams;
//   - papermill turns injected parameters into Go.
package interp
