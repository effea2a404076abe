package loop_test

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"loopbook/lib/display"
	"loopbook/lib/loop"
)

func parseC(t *testing.T, source string, options ...loop.ReadOption) *loop.Program {
	t.Helper()
	p, err := loop.Parse(context.Background(), loop.C, source, options...)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func requireError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got the error %v, want one with %q", err, want)
	}
}

func TestDefaultEntry(t *testing.T) {
	for source, want := range map[string]string{
		"void a(void) {}\nvoid b(void) {}\nint main(void) { return 0; }":           "b",
		"void a(void) {} void b(void) {}":                                          "b",
		"void a(int n) {\n#pragma scop\nn++;\n#pragma endscop\n}\nvoid b(void) {}": "a",
		"void a(void) { long double x; }\nvoid b(void) {}":                         "b",
		"int main(void) { return 0; }":                                             "main",
	} {
		if got := parseC(t, source).Name(); got != want {
			t.Errorf("%s: the entry is %s, want %s", source, got, want)
		}
	}
}

func TestAFaultInTheLikelyEntryIsNotPassedOver(t *testing.T) {
	for _, source := range []string{
		"void helper(void) {}\nvoid f(int n) { n = ; }",
		"void f(int n) {\n#pragma scop\nn = ;\n#pragma endscop\n}\nvoid later(void) {}",
	} {
		_, err := loop.Parse(context.Background(), loop.C, source)
		requireError(t, err, "unexpected ';'")
	}
}

func TestReadOptions(t *testing.T) {
	const source = "int a(void) { return N; }\nint b(void) { return 0; }"
	if got := parseC(t, source, loop.Flags("-D", "N=3"), loop.Entry("a")).String(); !strings.Contains(got, "return 3;") {
		t.Error(got)
	}
	for want, option := range map[string]loop.ReadOption{
		`unknown flag "--fast"`:          loop.Flags("--fast"),
		"the flag -I needs a value":      loop.Flags("-I"),
		"has no function c: it has b, a": loop.Entry("c"),
		"source:1:22: N is not":          loop.Entry("a"),
		"is not a language":              loop.As(9),
	} {
		_, err := loop.Parse(context.Background(), loop.C, source, option)
		requireError(t, err, want)
	}
}

func TestReadFileTakesTheLanguageFromTheName(t *testing.T) {
	path := filepath.Join(t.TempDir(), "核 1.CL")
	if err := os.WriteFile(path, []byte("kernel void first(global int *a) { a[0] = 1; }\nkernel void second(void) {}"), 0o644); err != nil {
		t.Fatal(err)
	}
	p, err := loop.ReadFile(context.Background(), path)
	if err != nil || p.Language() != loop.OpenCL || p.Name() != "first" {
		t.Fatal(p, err)
	}
	if second, err := p.Func("second"); err != nil || second.Name() != "second" || p.Name() != "first" {
		t.Error(second, err)
	}
}

func TestDisplayNamesUnreadFunctionsAndEscapesText(t *testing.T) {
	p := parseC(t, "void bad(void) { long double x; }\nvoid f(void) { puts(\"<script>\"); }")
	if html := display.Render(p)["text/html"]; strings.Contains(html, "<script>") || !strings.Contains(html, "bad could not be read") {
		t.Error(html)
	}
}
