package native

import (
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
	"loopbook/internal/memory"
	"loopbook/internal/process"
)

// Result is what running a binary gives.
type Result struct {
	// Args are the arguments after one run.
	Args args.Values
	// Return is the entry's result, or nil if it has none.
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
			return nil, fmt.Errorf("the length of %s is not known: give it data", value.Name())
		}
		result.Args = append(result.Args, new(*value))
	}
	returned := &args.Value{Param: &ir.Var{Name: "return", Type: b.entry.Result}, Elem: b.entry.Result}
	if hasResult(b.entry) {
		result.Return = returned
	}
	if err := b.writeInput(slices.Insert(slices.Clone(values), len(b.entry.Params), returned)); err != nil {
		return nil, err
	}
	var complaints strings.Builder
	command := b.folder.Command(ctx, b.folder.Path(executable), "input", "output", fmt.Sprint(budget.Seconds()))
	if command.Stderr = &complaints; threads > 0 {
		command.Env = append(command.Env, "OMP_NUM_THREADS="+strconv.Itoa(threads))
	}
	if err := command.Run(); err != nil {
		return nil, fmt.Errorf("running %s: %w", b.entry.Name, process.Failure(ctx, err, complaints.String()))
	}
	output, err := os.ReadFile(b.folder.Path("output"))
	if err != nil || len(output) < b.outputSize(values) {
		return nil, fmt.Errorf("%s ended the process instead of returning", b.entry.Name)
	}
	slots := slices.Insert(slices.Clone(result.Args), len(b.entry.Params), returned)
	addresses := make([]uint64, len(slots))
	for i, slot := range slots {
		addresses[i], output = binary.LittleEndian.Uint64(output), output[8:]
		slot.Data, output = output[:slot.Size():slot.Size()], output[slot.Size():]
	}
	slots.Relink(func(pointer uint64) (*args.Value, int64) {
		for i, slot := range slices.Backward(slots) {
			if at := pointer - addresses[i]; addresses[i] != 0 && at <= uint64(slot.Size()) && slot.Role == args.Pointee {
				return slot, int64(at)
			}
		}
		return nil, 0
	})
	for ; len(output) > 0; output = output[8:] {
		result.Seconds = append(result.Seconds, math.Float64frombits(binary.LittleEndian.Uint64(output)))
	}
	return result, nil
}

// outputSize returns the bytes that the harness writes for one run.
func (b *Binary) outputSize(values args.Values) int {
	size := 8 + b.entry.Result.Size() + 8
	for _, v := range values {
		size += 8 + v.Size()
	}
	return int(size)
}

// writeInput lays the slots out as a simulation does its arrays, with the scalars after them.
func (b *Binary) writeInput(slots args.Values) error {
	type (
		header struct{ Slots, Links, Arena, Alignment int64 }
		slot   struct{ Offset, Size, Given int64 }
		link   struct{ From, Offset, To, At int64 }
	)
	places, links, arena := make([]slot, len(slots)), []link{}, int64(0)
	for _, arrays := range []bool{true, false} {
		for i, v := range slots {
			if v.IsArray() != arrays {
				continue
			}
			null := v.Role == args.Parameter && v.Param.Type.IsIndexable() && !v.IsArray() && i < len(b.entry.Params)
			if places[i] = (slot{Offset: -1, Size: v.Size()}); v.Role != args.Global && !null {
				places[i].Offset, arena = arena, int64(args.AlignUp(uint64(arena+v.Size()), args.Alignment))
			}
			if v.Data != nil {
				places[i].Given = 1
			}
			for _, l := range v.Links {
				links = append(links, link{int64(i), l.Offset, int64(slices.Index(slots, l.To)), l.At})
			}
		}
	}
	if err := memory.Check(float64(arena)); err != nil {
		return err
	}
	file, err := os.Create(b.folder.Path("input"))
	if err != nil {
		return err
	}
	for _, part := range []any{header{int64(len(slots)), int64(len(links)), arena, args.Alignment}, places, links} {
		err = errors.Join(err, binary.Write(file, binary.LittleEndian, part))
	}
	for _, v := range slots {
		_, failure := file.Write(v.Data)
		err = errors.Join(err, failure)
	}
	_ = os.Remove(b.folder.Path("output")) // an earlier run's
	return errors.Join(err, file.Close())
}
