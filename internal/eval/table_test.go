package eval

import (
	"maps"
	"slices"
	"testing"

	"loopbook/internal/ir/builtin"
	"loopbook/internal/scalar"
)

func TestEveryBuiltinRunsOrIsOpaque(t *testing.T) {
	entries := []*builtin.Func{}
	for f := range builtin.All() {
		entries = append(entries, f)
	}
	for _, name := range []string{"convert_int4_sat", "as_float", "vload4", "vloada_half2", "vstore8", "vstorea_half4_rtz"} {
		entries = append(entries, builtin.Named(name))
	}
	implemented := slices.AppendSeq(slices.Collect(maps.Keys(builtins)), scalar.Operations())
	used := map[string]bool{}
	for _, f := range entries {
		if used[f.Op] = true; f.Opaque == slices.Contains(implemented, f.Op) {
			t.Errorf("%s: Opaque is %v, and the operation %s has an implementation: %v", f.Name, f.Opaque, f.Op, slices.Contains(implemented, f.Op))
		}
		if builtin.Lookup(f.Name, f.Arity()).Op != f.Op {
			t.Errorf("%s stands for two operations", f.Name)
		}
	}
	for _, op := range implemented {
		if !used[op] {
			t.Errorf("no builtin is the operation %s", op)
		}
	}
}
