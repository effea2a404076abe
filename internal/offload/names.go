package offload

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"loopbook/internal/ir/builtin"
)

// A C file may use names that mean something once it is read as C++, or after the runtime's headers.
// In C++ those get another spelling, and keep their symbols for the linker. In C the headers' own do.

var (
	keywords = strings.Fields(`catch char8_t class co_await co_return co_yield concept const_cast consteval constexpr constinit decltype
		delete dynamic_cast explicit export friend mutable namespace new noexcept operator private protected public reinterpret_cast
		requires static_cast template this throw try typeid typename using virtual`)
	// borrowed are keywords of C++ that a header gives to C.
	borrowed = map[string][]string{
		"stdbool.h": {"bool", "true", "false"},
		"iso646.h":  {"and", "and_eq", "bitand", "bitor", "compl", "not", "not_eq", "or", "or_eq", "xor", "xor_eq"},
	}
	// ofCUDA matches what nvcc declares in every file, and C's library does not.
	ofCUDA = regexp.MustCompile(`^((make_)?u?(char|short|int|long|longlong|float|double)[1-4]|dim3|(thread|block)Idx|(block|grid)Dim|warpSize|std|` +
		`(r?norm([34]d)?|normcdf(inv)?|rsqrt|rcbrt|rhypot|(sin|cos|sincos)pi|erfc?inv|erfcx|fdivide)f?|u?(ll)?(min|max)|all|any|ballot|clock64|atomic[A-Z]\w+)$`)
	// ofLibrary is what else <stdio.h>, <stdlib.h>, <string.h>, <math.h>, <ctype.h> and <time.h> declare, without the ends f and l.
	ofLibrary = strings.Fields(`alloca asctime atof basename bcopy bsearch bzero canonicalize clock ctime daylight difftime div drand48 drem dysize
		ecvt fadd fdiv ffs finite fmul fsqrt fsub gamma getc getchar getdate getenv getline getw gmtime index initstate isalnum isalpha isascii
		isblank isdigit islower isspace isupper iszero j0 j1 jn ldiv lldiv localtime mktime nan nextdown nextup putc putw qsort random realloc
		realpath remove rename rewind rindex roundeven scalb select setenv setstate significand signgam srandom strcasecmp strdup strndup strnlen
		strsep system time timezone tolower toupper valloc y0 y1 yn`)

	cToken       = regexp.MustCompile(`(?s)//[^\n]*|/\*.*?\*/|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|#[ \t]*include[^\n]*|\.?\d[\w.]*|\w+|\\\n|\n|\S`)
	localInclude = regexp.MustCompile(`^#[ \t]*include[ \t]*"`)
)

// withoutClashes returns C with such names changed for C++. The user's headers get the change as macros.
func withoutClashes(text string, headers []string) string {
	all := strings.Join(append(slices.Clip(headers), text), "\n")
	words, declared := map[string]bool{}, fileScope(all)
	for _, word := range cToken.FindAllString(all, -1) {
		words[word] = true
	}
	renamed := map[string]string{}
	for word := range words {
		if clashes(word, all, declared) {
			for renamed[word] = word + "_"; words[renamed[word]]; {
				renamed[word] += "c"
			}
		}
	}
	var symbols, defines, undefines string
	for _, word := range slices.Sorted(maps.Keys(renamed)) {
		if declared[word].linked {
			pragma := fmt.Sprintf("#pragma redefine_extname %s %s\n", renamed[word], word)
			if !inLibrary(word) && !ofCUDA.MatchString(word) {
				pragma = "#ifndef __NVCC__ /* which takes no keyword here, so the symbol changes too */\n" + pragma + "#endif\n"
			}
			symbols += pragma
		}
		if slices.ContainsFunc(headers, regexp.MustCompile(`\b`+word+`\b`).MatchString) {
			defines, undefines = defines+fmt.Sprintf("#define %s %s\n", word, renamed[word]), undefines+"\n#undef "+word
		}
	}
	text = cToken.ReplaceAllStringFunc(text, func(token string) string {
		if localInclude.MatchString(token) {
			return defines + token + undefines
		} else if other, ok := renamed[token]; ok {
			return other
		}
		return token
	})
	if symbols != "" { // some compilers heed the pragma only before a definition, and g++ only after
		return symbols + text + "\n#ifndef __clang__\n" + symbols + "#endif\n"
	}
	return text
}

// hiding returns a prelude whose headers do not declare the names that some C defines.
func hiding(prelude, text string) string {
	var defines, undefines string
	declared := fileScope(text)
	for _, word := range slices.Sorted(maps.Keys(declared)) {
		if declared[word].defined && inLibrary(word) {
			defines, undefines = defines+fmt.Sprintf("#define %s loopbook_hidden_%[1]s\n", word), undefines+"#undef "+word+"\n"
		}
	}
	return defines + prelude + undefines
}

func inLibrary(word string) bool {
	b := builtin.Named(word)
	return b != nil && b.Languages&builtin.C != 0 || slices.ContainsFunc(ofLibrary, func(name string) bool { return word == name || word == name+"f" || word == name+"l" })
}

func clashes(word, text string, declared map[string]declaration) bool {
	d, atFileScope := declared[word]
	for header, words := range borrowed {
		if slices.Contains(words, word) {
			return !strings.Contains(text, header)
		}
	}
	return slices.Contains(keywords, word) || d.defined && inLibrary(word) || atFileScope && ofCUDA.MatchString(word)
}

// declaration says what a name at file scope is.
type declaration struct {
	defined bool // here, and not just declared
	linked  bool // other files see it
}

// fileScope returns the names that C declares outside its functions, and some that it only mentions there.
func fileScope(text string) map[string]declaration {
	found := map[string]declaration{}
	var head []string // the words of the current declaration
	var closers string
	directive, initial, function, enumeration := false, false, false, false
	finish := func(body bool) {
		has := func(word string) bool { return slices.Contains(head, word) }
		for _, word := range head {
			d := found[word]
			found[word] = declaration{d.defined || body || !function && !has("extern"), d.linked || !has("static") && !has("typedef") && !has("enum")}
		}
		head, initial, function, enumeration = nil, false, false, false
	}
	for _, token := range cToken.FindAllString(text, -1) {
		switch first := token[0]; {
		case token == "\n" || directive || first == '#':
			directive = token != "\n"
		case token == "(" || token == "[" || token == "{":
			function = function || token == "(" && closers == "" && !initial
			enumeration = token == "{" && slices.Contains(head, "enum") && !function
			closers += token
		case (token == ")" || token == "]" || token == "}") && closers != "":
			if closers = closers[:len(closers)-1]; token == "}" && closers == "" && function && !initial {
				finish(true)
			}
		case closers != "" && !enumeration:
		case token == ";":
			finish(false)
		case token == "=" || token == ",":
			initial = token == "="
		case !initial && (first == '_' || 'a' <= first|32 && first|32 <= 'z'):
			head = append(head, token)
		}
	}
	return found
}
