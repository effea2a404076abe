package args

import (
	"fmt"
	"os"
	"strconv"
	"strings"
)

// ParseFlags returns the arguments that the command line spells as n=512, alpha=1.5, in=@file (raw
// little-endian data), x=[1,2,3], x=zeros:1024, x=random or x=random:1024.
func ParseFlags(flags []string) (map[string]any, error) {
	args := map[string]any{}
	for _, flag := range flags {
		name, text, ok := strings.Cut(flag, "=")
		if name = strings.TrimSpace(name); !ok || name == "" {
			return nil, fmt.Errorf("--arg %s: want NAME=VALUE, as in n=512 or in=@data.bin", flag)
		}
		if _, repeated := args[name]; repeated {
			return nil, fmt.Errorf("--arg %s: %s is given twice", flag, name)
		}
		value, err := parseValue(strings.TrimSpace(text))
		if err != nil {
			return nil, fmt.Errorf("--arg %s: %w", flag, err)
		}
		args[name] = value
	}
	return args, nil
}

func parseValue(text string) (any, error) {
	if path, ok := strings.CutPrefix(text, "@"); ok {
		if info, err := os.Stat(path); err == nil && info.Size() > MaxBytes {
			return nil, fmt.Errorf("%d bytes are above the limit of %d", info.Size(), int64(MaxBytes))
		}
		return os.ReadFile(path)
	}
	if text == "random" {
		return Random{}, nil
	}
	if kind, count, _ := strings.Cut(text, ":"); kind == "zeros" || kind == "random" {
		n, err := strconv.ParseInt(count, 10, 64)
		if err != nil {
			return nil, fmt.Errorf("want %s:LENGTH, as in %[1]s:1024", kind)
		}
		if kind == "zeros" {
			return Zeros(n), nil
		}
		return Random{Len: n}, nil
	}
	if !strings.HasPrefix(text, "[") || !strings.HasSuffix(text, "]") {
		return parseNumber(text)
	}
	var list []any
	for item := range strings.SplitSeq(text[1:len(text)-1], ",") {
		number, err := parseNumber(strings.TrimSpace(item))
		if err != nil {
			return nil, err
		}
		list = append(list, number)
	}
	return list, nil
}

func parseNumber(text string) (any, error) {
	// Base 10 goes first, so that 010 is ten.
	for _, base := range []int{10, 0} {
		if n, err := strconv.ParseInt(text, base, 64); err == nil {
			return n, nil
		}
		if n, err := strconv.ParseUint(text, base, 64); err == nil {
			return n, nil
		}
	}
	if x, err := strconv.ParseFloat(text, 64); err == nil {
		return x, nil
	}
	if text == "true" || text == "false" {
		return text == "true", nil
	}
	return nil, fmt.Errorf("%q is not a number, @FILE, [1,2,3], zeros:LENGTH or random[:LENGTH]", text)
}
