package pipeline_test

import (
	"encoding/csv"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"loopbook/lib/schedule/pipeline"
)

// must turns an error into a panic, which fails the test with its message.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// load returns one of the algorithms in testdata.
func load(name string) *pipeline.Pipeline {
	return must(pipeline.Define(pipeline.Definition(must(os.ReadFile(filepath.Join("testdata", name+".txt"))))))
}

// filled returns a buffer of irregular numbers from 1 to 251.
func filled[T uint8 | int32 | float32](extents ...int) pipeline.Buffer {
	count := 1
	for _, extent := range extents {
		count *= extent
	}
	data := make([]T, count)
	for i := range data {
		data[i] = T(1 + (i*i%1009+7*i+count)%251)
	}
	return pipeline.Buffer{Extents: extents, Data: data}
}

func TestBlurMatchesHalide(t *testing.T) {
	reader := csv.NewReader(strings.NewReader(string(must(os.ReadFile("testdata/halide-blur.tsv")))))
	reader.Comma, reader.Comment = '\t', '#'
	for _, row := range must(reader.ReadAll())[1:] {
		t.Run(strings.Join(row[:3], "-"), func(t *testing.T) {
			number := func(column int) int64 { return must(strconv.ParseInt(row[column], 10, 64)) }
			size := int(number(0))
			in := make([][]int, size+14)
			for y := range in {
				for x := range size + 14 {
					in[y] = append(in[y], (7*x+13*y+x*y)%256)
				}
			}
			p := must(must(load("blur").With("in", in)).Schedule(map[string]pipeline.Directives{
				"compute_root": "bx.compute_root()",
				"compute_at_y": "bx.compute_at(by, y)",
				"sliding":      "bx.store_root().compute_at(by, y)",
				"tile32":       pipeline.Directives(fmt.Sprintf("by.tile(x, y, xo, yo, xi, yi, 32, 32, %s); bx.compute_at(by, xo)", row[2])),
			}[row[1]]))
			nest := must(p.Lower(t.Context(), size, size))
			bx, by := nest.Funcs[0], nest.Funcs[1]
			if bx.Stores != number(3) || by.Stores != number(4) || bx.Allocations != number(5) || bx.Bytes/4 > number(6) {
				t.Errorf("Halide has %v, but here:\n%v", row[3:7], nest)
			}
			sum := 0.0
			for _, value := range must(p.Realize(t.Context(), size, size)).Floats() {
				sum += value
			}
			if sum != float64(number(7)) {
				t.Errorf("the sum is %.0f, want %d", sum, number(7))
			}
		})
	}
}

// Inlined, bx is evaluated as often as Halide stores it when it is computed for each row.
func TestInlinedRedundancy(t *testing.T) {
	if bx := must(load("blur").Lower(t.Context(), 512, 512)).Funcs[0]; bx.Evaluations != 786432 || bx.Least != 263168 {
		t.Errorf("bx is evaluated %d times, of at least %d; want 786432 and 263168", bx.Evaluations, bx.Least)
	}
}
