package args_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"loopbook/internal/args"
)

func TestFlagsSpellEveryKindOfArgument(t *testing.T) {
	for text, want := range map[string]any{
		"010": int64(10), "0x10": int64(16), "1e3": 1e3, "null": args.Null{}, "zeros:8": args.Zeros(8), "shape:2x3": args.Shape{2, 3},
		"random:4": args.Random{Len: 4}, "random:0:-1:2.5": args.Random{Low: -1, High: 2.5},
		"[[1], [2, 3]]": []any{[]any{int64(1)}, []any{int64(2), int64(3)}},
		"random:4:1":    nil, "random:4x": nil, "shape:": nil, "[1,]": nil, "[1": nil, "[1]]": nil, "many": nil,
	} {
		got, err := args.ParseFlags([]string{"x=" + text})
		if (err != nil) != (want == nil) || !cmp.Equal(got["x"], want) {
			t.Errorf("%s: got %v, %v", text, got, err)
		}
	}
}

func FuzzParseFlags(f *testing.F) {
	for _, seed := range []string{"n=512", "g.a=[[1,2],[3]]", "x=random:8:0:4", "a=shape:2x2", "b=][", "c=[][]"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, flag string) {
		if strings.Contains(flag, "@") {
			t.Skip("it names a file")
		}
		if got, err := args.ParseFlags([]string{flag}); err == nil && len(got) != 1 {
			t.Errorf("%q gave %v", flag, got)
		}
	})
}
