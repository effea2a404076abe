package machine_test

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"loopbook/lib/machine"
)

func TestPresetsAreValidSourcedAndSurviveJSON(t *testing.T) {
	for _, name := range machine.Presets() {
		m, err := machine.Lookup(strings.ToUpper(name))
		if err != nil || m.Validate() != nil {
			t.Fatal(name, err, m.Validate())
		}
		for _, figure := range machine.FigureNames(m) {
			if source, _ := m.SourceOf(figure); source.Basis == "" || source.Reference == "" {
				t.Errorf("%s: %s has no source", name, figure)
			}
		}
		text, err := json.Marshal(m)
		if err != nil {
			t.Fatal(err)
		}
		if again, err := machine.Parse(string(text)); err != nil || again.String() != m.String() {
			t.Errorf("%s changes in JSON: %v\n%s", name, err, cmp.Diff(m, again))
		}
	}
}

func TestFilesHoweverTheyAreSaved(t *testing.T) {
	const text = `{"caches": [
		{"size": "32 KiB", "line": 64, "ways": "full"},
		{"size": "1.25M", "line": 64, "ways": 10, "policy": "FIFO", "write_back": false, "write_allocate": false}]}`
	want := machine.Machine{Name: "我的 cpu", Caches: []machine.Cache{
		{Size: 32768, Line: 64, Ways: machine.FullyAssociative},
		{Size: 1310720, Line: 64, Ways: 10, Policy: machine.FIFO, WriteThrough: true, NoWriteAllocate: true},
	}}
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	for _, saved := range []string{text, "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n"), wide} {
		path := filepath.Join(t.TempDir(), want.Name+".json")
		if err := os.WriteFile(path, []byte(saved), 0o600); err != nil {
			t.Fatal(err)
		}
		if got, err := machine.Lookup(path); err != nil || !cmp.Equal(want, got) {
			t.Error(err, cmp.Diff(want, got))
		}
	}
}

const l1 = `{"size": 32768, "line": 64, "ways": 8}`

var badFiles = map[string]string{
	`{}`:                                     "there are no caches",
	"{\n\"caches\": [,]}":                    "line 2: not valid JSON",
	`[]`:                                     "it must be an object",
	`{"cache": [` + l1 + `]}`:                `unknown field "cache"`,
	`{"caches": [` + l1 + `, {"assoc": 8}]}`: `L2: unknown field "assoc"`,
	`{"caches": [{"size": 32, "line": 64, "ways": 8}]}`:                                        "sizes are in bytes, not KiB",
	`{"caches": [{"size": "big", "line": 64, "ways": 8}]}`:                                     `"big" is not a size`,
	`{"caches": [{"size": "1000 GiB", "line": 64, "ways": 8}]}`:                                "the limit is 67108864",
	`{"caches": [{"size": 32768, "line": 48, "ways": 8}]}`:                                     "line is 48 bytes; it must be a power of two",
	`{"caches": [{"size": 32768, "line": 64}]}`:                                                "ways is 0; it must be from 1 (direct-mapped) to 512",
	`{"caches": [{"size": 32768, "line": 64, "ways": 12}]}`:                                    "32256 or 33024 would be",
	`{"caches": [{"size": 32768, "line": 64, "ways": 8, "policy": "lfu"}]}`:                    `policy is "lfu"; it must be one of lru`,
	`{"caches": [{"size": 32768, "line": 64, "ways": 8, "write_back": "yes"}]}`:                "write_back must be true or false",
	`{"caches": [{"size": 32768, "line": 64, "ways": 8, "sector": 1}]}`:                        "at most 32 parts",
	`{"caches": [{"size": 32768, "line": 64, "ways": 8, "inclusion": "victim"}]}`:              "no level is above it",
	`{"caches": [{"size": 32768, "line": 64, "ways": 8, "prefetch_degree": 2}]}`:               "no prefetcher",
	`{"caches": [` + l1 + `, {"size": 65536, "line": 128, "ways": 8, "inclusion": "victim"}]}`: "the same line size",
	`{"caches": [` + l1 + `], "tlb": [{"entries": 64, "ways": 5, "page": 4096}]}`:              "TLB1: ways is 5; it must divide the 64 entries",
	`{"caches": [` + l1 + `], "clock_ghz": -1}`:                                                "clock is -1",
}

func TestBadFilesNameTheCause(t *testing.T) {
	for text, want := range badFiles {
		if _, err := machine.Parse(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}

func TestWithCacheLeavesThePresetAlone(t *testing.T) {
	before := machine.Zen4.String()
	changed, err := machine.Zen4.WithCache("l2", func(c *machine.Cache) { c.Ways = 16 })
	if source, _ := changed.SourceOf("L2 geometry"); err != nil || changed.Caches[1].Ways != 16 || source.Basis != machine.Assumed {
		t.Errorf("%v, with the source %+v\n%v", err, source, changed)
	}
	if _, err := machine.Zen4.WithCache("L2", func(c *machine.Cache) { c.Ways = 3 }); err == nil {
		t.Error("an impossible cache was accepted")
	}
	if machine.Zen4.String() != before {
		t.Error("the preset has changed")
	}
}

func TestAPresetThatWasChangedInPlaceIsRefused(t *testing.T) {
	careless, size := machine.Zen4, machine.Zen4.Caches[0].Size
	careless.Name, careless.Caches[0].Size = "small", 1024
	defer func() { careless.Caches[0].Size = size }()
	for _, m := range []machine.Machine{careless, machine.Zen4} {
		if err := m.Validate(); err == nil || !strings.Contains(err.Error(), "the preset zen4 has been changed") {
			t.Errorf("%s: got %v", m.Name, err)
		}
	}
	if fresh, _ := machine.Lookup("zen4"); fresh.Validate() != nil || fresh.Caches[0].Size != size {
		t.Errorf("the original is lost: %v", fresh)
	}
}

// testdata/version1.json sets every field that the first release read.
func TestAFileOfVersion1OpensWhole(t *testing.T) {
	const path = "testdata/version1.json"
	m, err := machine.Load(path)
	if err != nil {
		t.Fatal(err)
	}
	original, _ := os.ReadFile(path)
	saved, _ := json.Marshal(m)
	var want, got any
	if err := errors.Join(json.Unmarshal(original, &want), json.Unmarshal(saved, &got)); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestACompilersNameForAGPUFindsItsPreset(t *testing.T) {
	for name, want := range map[string]string{
		"sm_80": "a100", "SM_90a": "h100", "sm_89": "rtx4090", "RTX 4090": "rtx4090", "compute_90": "h100",
		"gfx803": "rx570", "gfx90a": "mi210", "gfx942": "mi300x", "gfx1030": "rx6800", "sapphire_rapids": "sapphire-rapids",
	} {
		if m, err := machine.Lookup(name); err != nil || m.Name != want {
			t.Errorf("%s: got %s, %v", name, m.Name, err)
		}
	}
	if _, err := machine.Lookup("sm_35"); err == nil || !strings.Contains(err.Error(), "a100 (sm_80)") {
		t.Errorf("got %v", err)
	}
}

func FuzzParse(f *testing.F) {
	for text := range badFiles {
		f.Add(text)
	}
	for _, name := range machine.Presets()[1:] {
		m, _ := machine.Lookup(name)
		text, _ := json.Marshal(m)
		f.Add(string(text))
	}
	f.Fuzz(func(t *testing.T, text string) {
		m, err := machine.Parse(text)
		if err != nil {
			return
		}
		saved, err := json.Marshal(m)
		if err != nil {
			t.Fatal(err)
		}
		if again, err := machine.Parse(string(saved)); err != nil || again.String() != m.String() {
			t.Fatalf("%v\n%s", err, saved)
		}
	})
}
