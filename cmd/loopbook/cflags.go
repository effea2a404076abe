package main

import (
	"slices"
	"strings"

	"loopbook/internal/cfront"
	"loopbook/internal/lists"
)

// compilerFlags are the flags of a compiler. A command that reads source has them as a field tagged
// `embed:""`.
type compilerFlags struct {
	IncludeDirs []string `name:"include-dir" short:"I" sep:"none" placeholder:"DIR" group:"Preprocessor" help:"Search DIR for headers."`
	Defines     []string `name:"define" short:"D" sep:"none" placeholder:"NAME[=VALUE]" group:"Preprocessor" help:"Define a macro, as 1 if it has no value."`
	Includes    []string `name:"include" sep:"none" placeholder:"FILE" group:"Preprocessor" help:"Read FILE before the source. Also spelt -include."`
	Others      []string `name:"compiler-flag" sep:"none" placeholder:"FLAG" group:"Preprocessor" help:"Another flag of the compiler. Those of a build log, such as -std=c++17, -O3, -UNAME, -isystem DIR, -arch=sm_80, -maxrregcount=64 and --use_fast_math, can be given as they are."`
}

// args spells the flags as a compiler takes them.
func (f compilerFlags) args() []string {
	args := lists.Map(f.IncludeDirs, func(dir string) string { return "-I" + dir })
	for _, definition := range f.Defines {
		args = append(args, "-D"+definition)
	}
	for _, file := range f.Includes {
		args = append(args, "-include", file)
	}
	return append(args, f.Others...)
}

// compilerSpellings pairs each flag of a C compiler with its long name in compilerFlags.
var compilerSpellings = []struct{ compiler, long string }{
	{"-include", "--include="},
	{"-I", "--include-dir="},
	{"-D", "--define="},
}

// sharedFlags are spelt like a compiler's, but are the commands' own.
var sharedFlags = []string{"-o", "-m", "-f", "--compiler", "--threads", "--target", "--no-", "--verbose"}

// respellCompilerFlags rewrites a compiler's flags as long flags, because the parser would take
// -include for a run of one-letter flags. The value may be attached or be the next argument.
func respellCompilerFlags(args []string) []string {
	var respelt []string
	undefining := false // from the first -U on, the order of definitions matters
	for len(args) > 0 && args[0] != "--" {
		length := cfront.FlagLength(args)
		if length == 0 || isOwnFlag(args[0]) {
			respelt, args = append(respelt, args[0]), args[1:]
			continue
		}
		undefining = undefining || strings.HasPrefix(args[0], "-U")
		respelt, args = append(respelt, respell(args[:length], undefining)...), args[length:]
	}
	return append(respelt, args...)
}

func isOwnFlag(word string) bool {
	name, _, _ := strings.Cut(word, "=")
	return slices.Contains(sharedFlags, name) || strings.HasPrefix(name, "--no-") || strings.HasPrefix(name, "-o") || name == "--compiler-flag"
}

func respell(flag []string, inOrder bool) []string {
	for _, spelling := range compilerSpellings {
		value, found := strings.CutPrefix(strings.Join(flag, ""), spelling.compiler)
		switch {
		case !found || inOrder && spelling.compiler == "-D":
		case value == "" && len(flag) == 1: // the parser reports the missing value
			return []string{strings.TrimSuffix(spelling.long, "=")}
		default:
			return []string{spelling.long + value}
		}
	}
	return lists.Map(flag, func(word string) string { return "--compiler-flag=" + word })
}
