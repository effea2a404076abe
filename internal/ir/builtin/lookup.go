package builtin

import (
	"cmp"
	"iter"
	"regexp"
	"slices"
	"strings"
	"sync"

	"loopbook/internal/lists"
)

// A section of the table gives its rows what they have in common. Each row is a line with a
// signature and the builtins that have it. One that is written name=op is a spelling of that
// operation, and one written name>other goes by the other's name in the tree.
type section struct {
	Func
	rows string
}

type index struct {
	all             []*Func
	byName, spelled map[string][]*Func
}

var table = sync.OnceValue(func() index {
	x := index{byName: map[string][]*Func{}, spelled: map[string][]*Func{}}
	for _, s := range slices.Concat(mathTable, integerTable, libraryTable, memoryTable, parallelTable, offloadTable) {
		for row := range strings.Lines(s.rows) {
			signature, names, _ := strings.Cut(strings.TrimSpace(row), " ")
			for word := range strings.FieldsSeq(names) {
				x.add(s.Func, Signature(signature), word)
			}
		}
	}
	return x
})

var roundings = map[string]Rounding{
	"_rn": Nearest, "_rz": TowardZero, "_ru": Up, "_rd": Down, "_rte": Nearest, "_rtz": TowardZero, "_rtp": Up, "_rtn": Down,
}

// add enters a word of a row. One that has _r? in it stands for CUDA's four roundings.
func (x *index) add(f Func, signature Signature, word string) {
	if before, after, ok := strings.Cut(word, "_r?"); ok {
		for _, suffix := range []string{"_rn", "_rz", "_ru", "_rd"} {
			f.Rounding = roundings[suffix]
			x.add(f, signature, before+suffix+after)
		}
		return
	}
	word, op, _ := strings.Cut(word, "=")
	spelling, name, renamed := strings.Cut(word, ">")
	f.Name, f.Signature = cmp.Or(name, spelling), signature
	f.Op, f.Masked = cmp.Or(op, f.Name), strings.Contains(string(signature), ":M")
	x.spelled[spelling] = append(x.spelled[spelling], &f)
	if !renamed {
		x.all = append(x.all, &f)
		x.byName[f.Name] = append(x.byName[f.Name], &f)
	}
}

// All yields the table's entries, apart from the families that [Lookup] knows by their names' form.
func All() iter.Seq[*Func] { return slices.Values(table().all) }

// Lookup returns the builtin that a call in the tree means by a name with so many arguments, or nil.
// The result must not be changed.
func Lookup(name string, args int) *Func {
	for _, f := range table().byName[name] {
		if f.takes(args) {
			return f
		}
	}
	if f := family(name); f != nil && f.takes(args) {
		return f
	}
	return nil
}

// Named returns a builtin that has the name in the tree, with any number of arguments, or nil.
func Named(name string) *Func {
	if found := table().byName[name]; found != nil {
		return found[0]
	}
	return family(name)
}

// Spelled returns the builtin that source in a language means by a name, with the signature of that
// spelling, or nil. A name may have __builtin_ before it. With __generic_, which the bundled
// headers use, a function of math.h takes any floating-point type.
func Spelled(language Languages, name string) *Func {
	find := func(name string) *Func {
		found := table().spelled[name]
		return lists.Find(found, func(f *Func) bool { return f.Languages&language != 0 })
	}
	if generic, ok := strings.CutPrefix(name, "__generic_"); ok {
		return find(generic)
	}
	bare, prefixed := strings.CutPrefix(name, "__builtin_")
	switch f := cmp.Or(find(name), find(bare)); {
	case f != nil && f.IsTemplate() && !prefixed: // that name is the bundled header's
		return nil
	case f != nil && f.Suffixed && language == C:
		return f.on("D")
	case f != nil:
		return f
	}
	if generic, ok := strings.CutSuffix(bare, "f"); ok && (language != OpenCL || prefixed) {
		if f := find(generic); f != nil && f.Suffixed {
			return f.on("F")
		}
	}
	if language == OpenCL {
		return family(name)
	}
	return nil
}

// on returns f for one floating-point type.
func (f Func) on(letter string) *Func {
	f.Signature = Signature(strings.NewReplacer("f", letter, "I", "i").Replace(string(f.Signature)))
	return &f
}

const numberType = `((?:u?char|u?short|u?int|u?long|half|float|double)(?:2|3|4|8|16)?)`

var (
	conversionName = regexp.MustCompile(`^(?:convert_` + numberType + `(_sat)?(_rt[ezpn])?|as_` + numberType + `)$`)
	accessName     = regexp.MustCompile(`^v(load|store)(?:(a?)_half(2|3|4|8|16)?(_rt[ezpn])?|(2|3|4|8|16))$`)
	families       sync.Map
)

// family returns one of OpenCL's builtins whose name holds a type: convert_T, as_T, vloadN, vstoreN
// and the forms of the last two for halves.
func family(name string) *Func {
	if known, ok := families.Load(name); ok {
		return known.(*Func)
	}
	f := &Func{Name: name, Languages: OpenCL}
	conversion, access := conversionName.FindStringSubmatch(name), accessName.FindStringSubmatch(name)
	switch {
	case conversion != nil && conversion[1] != "":
		f.Op, f.Signature, f.Cost, f.Saturate, f.Rounding = "convert", "?:.", Simple, conversion[2] != "", roundings[conversion[3]]
	case conversion != nil:
		f.Op, f.Signature = "reinterpret", "?:."
	case access != nil && access[1] == "load":
		f.Op, f.Signature, f.Effect = "vload"+access[2], "?:Lr", Load
	case access != nil:
		f.Op, f.Signature, f.Effect, f.Rounding = "vstore"+access[2], "v:.Lw", Store, roundings[access[4]]
	default:
		return nil
	}
	families.Store(name, f)
	return f
}

// ResultName returns what the name of a builtin with the result ? says of that type: its lane, or ""
// if that is the type that is pointed to, and how many there are.
func (f *Func) ResultName() (lane string, lanes int) {
	name := f.Name
	if match := conversionName.FindStringSubmatch(name); match != nil {
		name = match[1] + match[4]
		lane = strings.TrimRight(name, "0123456789")
	} else if strings.Contains(name, "_half") {
		lane = "float"
	}
	for _, digit := range name[len(strings.TrimRight(name, "0123456789")):] {
		lanes = 10*lanes + int(digit-'0')
	}
	return lane, max(lanes, 1)
}
