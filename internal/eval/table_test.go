package eval

import (
	"testing"

	"loopbook/internal/ir/builtin"
)

func TestEveryBuiltinRunsOrIsOpaque(t *testing.T) {
	entries := []*builtin.Func{}
	for f := range builtin.All() {
		entries = append(entries, f)
	}
	for _, name := range []string{"convert_int4_sat", "as_float", "vload4", "vloada_half2", "vstore8", "vstorea_half4_rtz"} {
		entries = append(entries, builtin.Named(name))
	}
	used := map[string]bool{}
	for _, f := range entries {
		if used[f.Op] = true; f.Opaque == (builtins[f.Op] != nil) {
			t.Errorf("%s: Opaque is %v, and the operation %s has an implementation: %v", f.Name, f.Opaque, f.Op, builtins[f.Op] != nil)
		}
		if builtin.Lookup(f.Name, f.Arity()).Op != f.Op {
			t.Errorf("%s stands for two operations", f.Name)
		}
	}
	for op := range builtins {
		if !used[op] {
			t.Errorf("no builtin is the operation %s", op)
		}
	}
}
