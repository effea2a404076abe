package lex

import (
	"strings"
	"sync"

	"loopbook/internal/ir"
)

// Dialect is a language as far as its words go.
type Dialect struct {
	Language  ir.Language
	CPlusPlus bool
}

// In these lists, a=b says that a is another spelling of b.
const (
	commonKeywords = `auto break case char const continue default do double else enum extern float for goto if inline int long
		register return short signed sizeof static struct switch typedef union unsigned void volatile while asm typeof
		_Atomic _Complex _Generic _Noreturn _Float16 __bf16 __int128 __float128 __attribute__ __declspec __extension__ __opaque __label__
		_Bool=bool _Alignas=alignas _Alignof=alignof __alignof=alignof __alignof__=alignof _Static_assert=static_assert
		_Thread_local=thread_local __thread=thread_local __restrict=restrict __restrict__=restrict __inline=inline __inline__=inline
		__forceinline=inline __asm=asm __asm__=asm __typeof=typeof __typeof__=typeof __const=const __const__=const __volatile=volatile
		__volatile__=volatile __signed=signed __signed__=signed __attribute=__attribute__ __auto_type __fp16=_Float16
		__complex__=_Complex _Float128=__float128 _Float64x=__float128 _Float32=float _Float64=double _Float32x=double`
	cKeywords         = `restrict`
	cPlusPlusKeywords = `alignas alignof bool catch class constexpr const_cast decltype delete dynamic_cast explicit false friend
		mutable namespace new noexcept nullptr operator private protected public reinterpret_cast static_assert static_cast
		template this thread_local throw true try typeid typename using virtual wchar_t char16_t char32_t consteval=constexpr constinit=__extension__
		and=&& or=|| not=! xor=^ bitand=& bitor=| compl=~ not_eq=!= and_eq=&= or_eq=|= xor_eq=^= __null=nullptr`
	cudaKeywords = `__global__ __device__ __host__ __shared__ __constant__ __managed__ __grid_constant__ __forceinline__ __noinline__
		__launch_bounds__ __maxnreg__ __cluster_dims__ __align__=alignas`
	openCLKeywords = `bool true false __kernel=__global__ kernel=__global__ __global global=__global __local local=__local __constant
		constant=__constant __private private=__private __generic=__private __read_only read_only=__read_only __write_only
		write_only=__write_only __read_write read_write=__read_write`
)

var keywordTables sync.Map

func (d Dialect) keywords() map[string]string {
	if table, ok := keywordTables.Load(d); ok {
		return table.(map[string]string)
	}
	lists := commonKeywords + " " + cKeywords
	if d.CPlusPlus {
		lists = commonKeywords + " " + cPlusPlusKeywords
	}
	lists += " " + map[ir.Language]string{ir.OpenCL: openCLKeywords, ir.CUDA: cudaKeywords, ir.HIP: cudaKeywords}[d.Language]
	table := map[string]string{}
	for word := range strings.FieldsSeq(lists) {
		spelling, meaning, isSynonym := strings.Cut(word, "=")
		if table[spelling] = spelling; isSynonym {
			table[spelling] = meaning
		}
	}
	keywordTables.Store(d, table)
	return table
}

// classify sets t's kind from its text.
func (t *Token) classify(keywords map[string]string) {
	text := t.Text
	switch last := text[len(text)-1]; {
	case last == '"' && len(text) > 1:
		t.Kind = String
	case last == '\'' && len(text) > 1:
		t.Kind = Char
	case isDigit(text[0]) || text[0] == '.' && len(text) > 1 && isDigit(text[1]):
		t.Kind = Number
	case !isWordByte(text[0]):
		t.Kind = Punct
	case keywords[text] == "":
		t.Kind = Word
	default:
		if t.Kind, t.Text = Keyword, keywords[text]; !isWordByte(t.Text[0]) {
			t.Kind = Punct
		}
	}
}

// appendToken adds t to tokens under its kind.
func appendToken(tokens []Token, t Token, keywords map[string]string) []Token {
	if rest, ok := strings.CutPrefix(t.Text, ">>"); ok {
		first := t
		first.Text, first.Kind, first.Joined = ">", Punct, true
		t.Text, t.Inner, t.Pragmas = ">"+rest, true, nil
		tokens = append(tokens, first)
	}
	t.classify(keywords)
	return append(tokens, t)
}

// Words returns the tokens of text, which has no macros or directives. They are placed like at.
func (d Dialect) Words(text string, at Token) []Token {
	var tokens []Token
	keywords := d.keywords()
	for _, word := range scan(text) {
		at.Text, at.Pragmas, at.Inner, at.Joined = text[word.start:word.stop], nil, true, false
		tokens = appendToken(tokens, at, keywords)
	}
	return tokens
}
