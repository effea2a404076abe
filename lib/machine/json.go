package machine

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"strconv"
	"strings"

	"loopbook/internal/files"
)

const maxFileSize = 1 * MiB

// Load reads a machine from a JSON file and validates it. A machine without a
// name takes the file's.
func Load(path string) (Machine, error) {
	file, err := os.Open(path)
	if err != nil {
		return Machine{}, err
	}
	defer func() { _ = file.Close() }()
	text := files.Decoded(file)
	data, err := io.ReadAll(io.LimitReader(text, maxFileSize+1))
	if err != nil {
		return Machine{}, err
	}
	if len(data) > maxFileSize {
		return Machine{}, fmt.Errorf("%s: a machine file may be at most 1 MiB", path)
	}
	m, err := Parse(string(data))
	if err != nil {
		return Machine{}, fmt.Errorf("%s: %w", path, err)
	}
	m.Name = cmp.Or(m.Name, strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)))
	return m, nil
}

// Parse reads a machine from JSON text and validates it. An unknown field is
// an error. [encoding/json.Marshal] writes the same form.
func Parse(text string) (Machine, error) {
	data := []byte(text)
	// The caches are decoded one by one so that an error can name its level.
	var file struct {
		Machine
		Caches []json.RawMessage `json:"caches"`
	}
	var syntax *json.SyntaxError
	if err := json.Unmarshal(data, new(json.RawMessage)); errors.As(err, &syntax) {
		line := 1 + bytes.Count(data[:max(syntax.Offset-1, 0)], []byte("\n"))
		return Machine{}, fmt.Errorf("line %d: not valid JSON: %w", line, err)
	}
	if err := decodeStrictly(data, &file); err != nil {
		return Machine{}, err
	}
	m := file.Machine
	for level, raw := range file.Caches {
		var cache Cache
		if err := cache.UnmarshalJSON(raw); err != nil {
			return Machine{}, fmt.Errorf("%s: %w", m.LevelName(level), err)
		}
		m.Caches = append(m.Caches, cache)
	}
	if err := m.validate(); err != nil {
		return Machine{}, err
	}
	return m, nil
}

// decodeStrictly refuses unknown fields, and words errors without Go's types.
func decodeStrictly(data []byte, into any) error {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(into)
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		wanted := map[reflect.Kind]string{
			reflect.Int: "a whole number", reflect.Float64: "a number", reflect.Bool: "true or false",
			reflect.String: "a string", reflect.Slice: "a list",
		}[mismatch.Type.Kind()]
		field := strings.TrimPrefix(mismatch.Field, "Machine.")
		return fmt.Errorf("%s must be %s, not a JSON %s", cmp.Or(field, "it"), cmp.Or(wanted, "an object"), mismatch.Value)
	}
	if err != nil {
		return errors.New(strings.TrimPrefix(err.Error(), "json: "))
	}
	return nil
}

// cacheJSON is a Cache as files spell it, where the write rules default to true.
type cacheJSON struct {
	Name           string     `json:"name,omitempty"`
	Size           byteCount  `json:"size"`
	Line           byteCount  `json:"line"`
	Ways           wayCount   `json:"ways"`
	Policy         Policy     `json:"policy,omitempty"`
	WriteBack      bool       `json:"write_back"`
	WriteAllocate  bool       `json:"write_allocate"`
	Inclusion      Inclusion  `json:"inclusion,omitempty"`
	Sector         byteCount  `json:"sector,omitempty"`
	Prefetch       Prefetcher `json:"prefetch,omitempty"`
	PrefetchDegree int        `json:"prefetch_degree,omitempty"`
	SharedBy       int        `json:"shared_by,omitempty"`
	Latency        float64    `json:"latency,omitempty"`
	Bandwidth      float64    `json:"bandwidth,omitempty"`
}

// MarshalJSON writes the cache as a machine file spells it.
func (c Cache) MarshalJSON() ([]byte, error) {
	return json.Marshal(cacheJSON{
		Name: c.Name, Size: byteCount(c.Size), Line: byteCount(c.Line), Ways: wayCount(c.Associativity()),
		Policy: c.Policy, WriteBack: !c.WriteThrough, WriteAllocate: !c.NoWriteAllocate,
		Inclusion: c.Inclusion, Sector: byteCount(c.Sector),
		Prefetch: c.Prefetch, PrefetchDegree: c.PrefetchDegree,
		SharedBy: c.SharedBy, Latency: c.Latency, Bandwidth: c.Bandwidth,
	})
}

// UnmarshalJSON reads the cache as a machine file spells it.
func (c *Cache) UnmarshalJSON(data []byte) error {
	file := cacheJSON{WriteBack: true, WriteAllocate: true}
	if err := decodeStrictly(data, &file); err != nil {
		return err
	}
	*c = Cache{
		Name: file.Name, Size: int(file.Size), Line: int(file.Line), Ways: int(file.Ways),
		Policy: lower(file.Policy), WriteThrough: !file.WriteBack, NoWriteAllocate: !file.WriteAllocate,
		Inclusion: lower(file.Inclusion), Sector: int(file.Sector),
		Prefetch: lower(file.Prefetch), PrefetchDegree: file.PrefetchDegree,
		SharedBy: file.SharedBy, Latency: file.Latency, Bandwidth: file.Bandwidth,
	}
	return nil
}

func lower[T ~string](word T) T { return T(strings.ToLower(strings.TrimSpace(string(word)))) }

// A byteCount is written as a number or as a string such as "32 KiB".
type byteCount int

func (b *byteCount) UnmarshalJSON(data []byte) error {
	size, ok := parseSize(strings.Trim(string(data), `"`))
	if !ok {
		return fmt.Errorf(`%s is not a size; write a whole number of bytes, or a string such as "32 KiB"`, data)
	}
	*b = byteCount(size)
	return nil
}

// parseSize reads "32768", "32K", "32 KB" or "1.25 MiB". As is usual for
// caches, every prefix is binary.
func parseSize(text string) (int, bool) {
	text = strings.ToUpper(strings.TrimSpace(text))
	digits := strings.TrimRight(text, "KMGIB ")
	unit, known := map[string]float64{
		"": 1, "B": 1, "K": KiB, "KB": KiB, "KIB": KiB, "M": MiB, "MB": MiB, "MIB": MiB, "G": GiB, "GB": GiB, "GIB": GiB,
	}[strings.TrimSpace(text[len(digits):])]
	number, err := strconv.ParseFloat(digits, 64)
	size := number * unit
	return int(size), known && err == nil && size > -(1<<53) && size < 1<<53 && size == float64(int(size))
}

// A wayCount is written as a number or as "full".
type wayCount int

func (w *wayCount) UnmarshalJSON(data []byte) error {
	text := strings.Trim(string(data), `"`)
	if strings.EqualFold(text, "full") {
		*w = FullyAssociative
		return nil
	}
	ways, err := strconv.Atoi(strings.TrimSuffix(text, ".0"))
	if err != nil || ways < 0 {
		return fmt.Errorf(`ways is %s; write a positive whole number, or "full"`, data)
	}
	*w = wayCount(ways)
	return nil
}
