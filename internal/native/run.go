package native

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"loopbook/internal/args"
	"loopbook/internal/ir"
	"loopbook/internal/process"
)

// Result is what running a binary gives.
type Result struct {
	// Args are the arguments after one run.
	Args args.Values
	// Return is the entry's result, or nil unless that is a number.
	Return *args.Value
	// Seconds holds the wall time of each run.
	Seconds []float64
}

// Run runs the binary on values, all of whose sizes must be known. It goes on for about budget, from
// the same data each time, and at least once. With threads at 0, OpenMP chooses.
func (b *Binary) Run(ctx context.Context, values args.Values, threads int, budget time.Duration) (*Result, error) {
	result := &Result{}
	for _, value := range values {
		if value.Size() < 0 {
			return nil, fmt.Errorf("the length of %s is not known: give it data", value.Param.Name)
		}
		after := *value
		result.Args = append(result.Args, &after)
	}
	slots := result.Args
	if b.entry.Result.IsNumber() {
		result.Return = &args.Value{Param: &ir.Var{Name: "return", Type: b.entry.Result}, Elem: b.entry.Result}
		slots = append(slices.Clone(slots), result.Return)
	}
	if err := os.WriteFile(b.path("input"), encode(slots), 0o600); err != nil {
		return nil, err
	}
	var env []string
	if threads > 0 {
		env = []string{"OMP_NUM_THREADS=" + strconv.Itoa(threads)}
	}
	if err := b.execute(ctx, env, b.path(executable), "input", "output", fmt.Sprint(budget.Seconds())); err != nil {
		return nil, fmt.Errorf("running %s: %w", b.entry.Name, err)
	}
	output, err := os.ReadFile(b.path("output"))
	if err != nil {
		return nil, fmt.Errorf("%s ended the process instead of returning", b.entry.Name)
	}
	for _, slot := range slots {
		slot.Data, output = output[:slot.Size():slot.Size()], output[slot.Size():]
	}
	for ; len(output) > 0; output = output[8:] {
		result.Seconds = append(result.Seconds, math.Float64frombits(binary.LittleEndian.Uint64(output)))
	}
	return result, nil
}

func encode(values args.Values) []byte {
	data := binary.LittleEndian.AppendUint64(nil, uint64(len(values)))
	for _, value := range values {
		data = append(binary.LittleEndian.AppendUint64(data, uint64(value.Size())), value.Bytes()...)
	}
	return data
}

// execute runs a command in the binary's folder. An error holds the start of what it complained of.
func (b *Binary) execute(ctx context.Context, env []string, name string, args ...string) error {
	var complaints bytes.Buffer
	command := process.Within(ctx, b.folder, name, args...)
	command.Dir, command.Env, command.Stderr = b.folder, append(command.Env, env...), &complaints
	err := command.Run()
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return context.Cause(ctx)
	default:
		return errors.New(strings.TrimSpace(fmt.Sprintf("%v\n%.4000s", err, &complaints)))
	}
}
