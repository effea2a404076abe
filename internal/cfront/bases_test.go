package cfront_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"loopbook/internal/cfront"
	"loopbook/internal/testtool"
)

// A class has g++'s layout. It is refused only if g++ puts its field x within the bytes of its base B.
func TestDerivedClassesAreLaidOutAsByGxxOrRefused(t *testing.T) {
	var cases []string
	for _, base := range []string{
		"", "B() {}", "B() = default;", "explicit B() = default;", "B(const B &) = delete;", "~B() {}", "~B() = default;", "void f() {}", "static int s;",
		"B &operator=(const B &) { return *this; }", "B &operator=(const B &) = default;", "B &operator=(int) { return *this; }",
		"template <class T> B(T) {}", "virtual void f() {}", "char c = 1;", "private: char c;", "protected: char c;", "struct M { M() {} } m[1];", "int bits : 3; B() {}",
	} {
		for _, derived := range []string{"D : B { char x; }", "D : B { short x; }", "D : B { double x; }", "C : B {}; struct D : C { char x; }", "C { char y; }; struct D : C, B { int x; }"} {
			cases = append(cases, "struct B { int a; char b; "+base+" }; struct "+derived+";")
		}
	}
	cases = append(cases, "struct alignas(16) B {}; struct D : B { char x; };", "struct B { virtual void f() {} }; struct C : B {}; struct D : C { virtual void g() {} int x; };",
		"struct B { double a; }; struct __attribute__((packed)) D : B { char x; };")
	program := "#include <cstdio>\n#include <cstddef>\n"
	for i, text := range cases {
		program += fmt.Sprintf("namespace n%d { %s int shown = printf(\"%%zu %%zu %%zu\\n\", sizeof(D), offsetof(D, x), (size_t)(B *)(D *)64 - 64 + sizeof(B)); }\n", i, text)
	}
	path := filepath.Join(t.TempDir(), "layouts.cpp")
	write(t, path, program+"int main() {}\n")
	lines := strings.Split(compiledOutput(t, testtool.Find(t, "g++"), path), "\n")
	for i, text := range cases {
		var size, offset, baseEnd int64
		if _, err := fmt.Sscan(lines[i], &size, &offset, &baseEnd); err != nil {
			t.Fatal(err)
		}
		unit := read(t, cfront.Source{CPlusPlus: true, File: "f.cpp", Text: text + "void f(D *d) { d->x = 0; }"})
		if f := unit.Func("f"); f == nil {
			if err := unit.Unread[0].Err; offset >= baseEnd && !strings.Contains(text, "C, B") || !strings.Contains(err.Error(), "padding at the end of its base") {
				t.Errorf("%s: %v", text, err)
			}
		} else if d := f.Params[0].Type.Elem; d.Size() != size || d.Fields[len(d.Fields)-1].Offset != offset {
			t.Errorf("%s: %d bytes with x at %d, want %d and %d", text, d.Size(), d.Fields[len(d.Fields)-1].Offset, size, offset)
		}
	}
}

func TestTwoEmptyObjectsDoNotShareAnAddress(t *testing.T) {
	for text, refused := range map[string]bool{
		"struct D : E { E e; char x; };": false, "struct F : E {}; struct G : E {}; struct D : F, G { char x; };": true,
		"struct D : E { char x; E e; };": false, "struct D { E e, f; char x; };": false,
	} {
		err := refusal(cfront.Source{CPlusPlus: true, File: "f.cpp", Text: "struct E {};" + text + "int f() { return sizeof(D); }"})
		if (err != nil && strings.Contains(err.Error(), "two objects of one empty class")) != refused {
			t.Errorf("%s: %v", text, err)
		}
	}
}
