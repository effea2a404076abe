package cfront

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"loopbook/internal/ir"
)

// A valuedFlag takes a value, which is attached, follows =, or is the next word.
type valuedFlag struct {
	names string
	set   func(s *Source, value string) error // nil if the flag changes nothing for us
}

func text(set func(s *Source, value string)) func(*Source, string) error {
	return func(s *Source, value string) error {
		set(s, value)
		return nil
	}
}

func count(field func(s *Source) *int) func(*Source, string) error {
	return func(s *Source, value string) error {
		n, err := strconv.Atoi(value)
		if err != nil || n <= 0 {
			return fmt.Errorf("%q is not a positive number", value)
		}
		*field(s) = n
		return nil
	}
}

var architecture = regexp.MustCompile(`(?:sm|compute)_(\d+[af]?)|gfx\w+`)

var valuedFlags []valuedFlag

func init() { // the flags that forward others refer back to the table
	valuedFlags = []valuedFlag{
		{"-include --pre-include", text(func(s *Source, v string) { s.Includes = append(s.Includes, v) })},
		{"-I -isystem -iquote -idirafter --include-path --system-include", text(func(s *Source, v string) { s.IncludeDirs = append(s.IncludeDirs, v) })},
		{"-D --define-macro", text((*Source).define)},
		{"-U --undefine-macro", text((*Source).undefine)},
		{"-std --std -cl-std", text(func(s *Source, v string) { s.Std = v })},
		{"-arch --gpu-architecture -gencode --generate-code --offload-arch --cuda-gpu-arch --amdgpu-target -mcpu", text((*Source).setArch)},
		{"-maxrregcount --maxrregcount", count(func(s *Source) *int { return &s.MaxRegisters })},
		{"--gpu-max-threads-per-block", count(func(s *Source) *int { return &s.MaxThreads })},
		{"-x --x", (*Source).setLanguage},
		{"-Xptxas --ptxas-options -Xcompiler --compiler-options", func(s *Source, v string) error {
			optimize := s.Optimize
			_, err := s.addFlags(strings.FieldsFunc(v, func(c rune) bool { return c == ',' || c == ' ' }), "")
			s.Optimize = optimize // the level is the other tool's
			return err
		}},
		{"-o -L -l -MF -MT -MQ -Xlinker -Xclang -Xcudafe -Xfatbin -Xnvlink -mllvm -ccbin --compiler-bindir -code --gpu-code -target --target " +
			"-isysroot --sysroot --param --threads --default-stream -diag-suppress --diag-suppress -rdc --relocatable-device-code --cudart -cudart", nil},
	}
}

var (
	optimization = regexp.MustCompile(`^-O(\d|s|z|g|fast)?$`)
	harmlessFlag = regexp.MustCompile(`^(-[Wfmg].*|-cl-.*|-M[MDP]*|-[cSEwvs]|-p(ipe|thread|edantic.*|g|tx|rec-.*)|-ansi|-shared|-static.*|-rdynamic|` +
		`-lineinfo|-cubin|-d[cw]|-t\d+|-no.*|-x[A-Z].*|-q.*|--?(expt-|extended-lambda|forward-unknown|generate-line-info|keep|resource-usage|res-usage|verbose|` +
		`fmad|ftz|prec-|cuda-|rocm-|hip-|no-|compile|device-c|extra-device|restrict|allow-unsupported|Werror|Wno-|warn-|disable-warnings|coverage).*)$`)
)

// AddFlags takes flags as a build log has them. It honours those that change the answer, passes over
// those that do not, and refuses a word that it does not know.
func (s *Source) AddFlags(flags ...string) error {
	unknown, err := s.addFlags(flags, "")
	if err == nil && len(unknown) > 0 {
		err = fmt.Errorf("unknown flag %q: the flags are a compiler's, such as -Idir, -Dname=value, -include file and -std=c++17", unknown[0])
	}
	return err
}

// FlagLength returns how many of words, 1 or 2, make the compiler's flag that they start with, or 0 if
// they start with none.
func FlagLength(words []string) int {
	var s Source
	if s.setSwitch(words[0]) {
		return 1
	}
	if flag, _, attached := findValuedFlag(words[0]); flag != nil && !attached {
		return min(2, len(words))
	} else if flag != nil || harmlessFlag.MatchString(words[0]) {
		return 1
	}
	return 0
}

// addFlags returns the words that it does not know. Relative paths start from folder.
func (s *Source) addFlags(flags []string, folder string) (unknown []string, err error) {
	dirs, includes := len(s.IncludeDirs), len(s.Includes)
	for i := 0; i < len(flags); i++ {
		word := flags[i]
		if s.setSwitch(word) {
			continue
		}
		flag, value, attached := findValuedFlag(word)
		if flag == nil {
			if !harmlessFlag.MatchString(word) {
				unknown = append(unknown, word)
			}
			continue
		}
		if !attached {
			if i++; i == len(flags) {
				return nil, fmt.Errorf("the flag %s needs a value", word)
			}
			value = flags[i]
		}
		if flag.set != nil {
			if err := flag.set(s, value); err != nil {
				return nil, fmt.Errorf("the flag %s: %w", word, err)
			}
		}
	}
	for _, paths := range [][]string{s.IncludeDirs[dirs:], s.Includes[includes:]} {
		for i := range paths {
			paths[i] = within(folder, paths[i])
		}
	}
	return unknown, nil
}

func within(folder, name string) string {
	if folder == "" || filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(folder, name)
}

func findValuedFlag(word string) (flag *valuedFlag, value string, attached bool) {
	for i := range valuedFlags {
		for name := range strings.FieldsSeq(valuedFlags[i].names) {
			rest, ok := strings.CutPrefix(word, name)
			switch {
			case !ok:
			case rest == "":
				return &valuedFlags[i], "", false
			case rest[0] == '=':
				return &valuedFlags[i], rest[1:], true
			case len(name) == len("-I") && name != "-x", name == "-include", name == "-isystem", name == "-iquote":
				return &valuedFlags[i], rest, true
			}
		}
	}
	return nil, "", false
}

func (s *Source) setSwitch(word string) bool {
	switch word {
	case "--use_fast_math", "-use_fast_math", "-ffast-math", "-cl-fast-relaxed-math":
		s.FastMath = true
	case "-fno-fast-math":
		s.FastMath = false
	case "-G", "--device-debug", "-cl-opt-disable":
		s.DeviceDebug = true
	case "-fopenmp", "-qopenmp":
		s.OpenMP = true
	case "-cl-single-precision-constant":
		s.SingleConstants = true
	default:
		match := optimization.FindStringSubmatch(word)
		if match == nil {
			return false
		}
		s.Optimize = match[1]
		if s.Optimize == "" {
			s.Optimize = "1"
		}
		s.FastMath = s.FastMath || s.Optimize == "fast"
	}
	return true
}

func macroName(definition string) string {
	return definition[:strings.IndexAny(definition+"=", "=(")]
}

func (s *Source) define(definition string) {
	s.Defines = append(slices.Clip(s.Defines), definition)
}

// undefine undoes the earlier -D flags of name. Undefines take effect before Defines, so later ones stand.
func (s *Source) undefine(name string) {
	s.Defines = slices.DeleteFunc(slices.Clone(s.Defines), func(definition string) bool { return macroName(definition) == name })
	s.Undefines = append(slices.Clip(s.Undefines), name)
}

// setArch passes over native, all and the names of CPUs, which leave the choice to the machine.
func (s *Source) setArch(value string) {
	if match := architecture.FindStringSubmatch(value); match != nil {
		if s.Arch = match[0]; match[1] != "" {
			s.Arch = "sm_" + match[1]
		}
	}
}

func (s *Source) setLanguage(name string) error {
	d, ok := map[string]dialect{
		"c": {}, "c++": {cplusplus: true}, "cl": {language: ir.OpenCL},
		"cu": {language: ir.CUDA}, "cuda": {language: ir.CUDA}, "hip": {language: ir.HIP},
	}[name]
	if !ok {
		return fmt.Errorf("%q is none of c, c++, cl, cu and hip", name)
	}
	s.Language, s.CPlusPlus = d.language, d.cplusplus
	return nil
}
