package lex_test

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"loopbook/internal/cfront/lex"
	"loopbook/internal/testtool"
)

func textsOf(tokens []lex.Token) (texts []string) {
	for _, token := range tokens {
		if token.Kind != lex.End {
			texts = append(texts, token.Text)
		}
	}
	return texts
}

// The stand-ins that get C++ through a preprocessor for C must leave the tokens that g++ finds.
func TestTokensAreThoseOfTheCompiler(t *testing.T) {
	const text = `#define CAT(a, b) a##b
#define XCAT(a, b) CAT(a, b)
#define ON true
#define CALL(f, ...) f(0,##__VA_ARGS__) f(1, ## __VA_ARGS__)
#define IN(space, x) space::x ? ::x : ::x
#define NAME(x) #x
#define N 4
#define TWICE(x) \
  x x
#if ON and not defined(OFF)
CAT(a, 1) CAT(1, .5f) CAT(1.0, f) CAT(<, <=) XCAT(k_, ON) CALL(g) CALL(g, N, y) IN(s, v) NAME(a::b true)
#elif 0
it's off
#endif
k<<<1, 2>>>(A<B<int>>(), x >>= 1) TWICE(f(a, (b,
  c))) __LINE__ ON 1.e+5 'x' "a::b" // a\
comment
`
	command := exec.Command(testtool.Find(t, "g++"), "-E", "-P", "-xc++", "-")
	command.Stdin = strings.NewReader(text)
	expanded, err := command.Output()
	if err != nil {
		t.Fatal(err)
	}
	dialect := lex.Dialect{CPlusPlus: true}
	got, err := lex.Preprocess(t.Context(), lex.Input{Dialect: dialect, File: "f", Text: text})
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(textsOf(dialect.Words(string(expanded), lex.Token{})), textsOf(got.Tokens[got.First:])); diff != "" {
		t.Error(diff)
	}
}
