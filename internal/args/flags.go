package args

import (
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
)

// ParseFlags returns the arguments that the command line spells as n=512, alpha=1.5, in=@file (raw
// little-endian data), x=[1,2,3], x=zeros:1024, x=random, x=random:1024, x=random:1024:0:100 (from
// 0 and below 100), x=shape:64x64 or x=null. A list may nest, and a name may be a field's, as in g.n.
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
		data, err := os.ReadFile(path)
		return File{Name: path, Data: data}, err
	}
	if strings.HasPrefix(text, "[") {
		return parseList(text)
	}
	kind, rest, _ := strings.Cut(text, ":")
	switch {
	case text == "null":
		return Null{}, nil
	case text == "random":
		return Random{}, nil
	case text == "zeros":
		return zeroed{}, nil
	case kind == "random":
		return parseRandom(strings.Split(rest, ":"))
	case kind == "zeros":
		n, err := strconv.ParseInt(rest, 10, 64)
		if err != nil {
			return nil, errors.New("want zeros:LENGTH, as in zeros:1024")
		}
		return Zeros(n), nil
	case kind == "shape":
		var shape Shape
		for extent := range strings.SplitSeq(rest, "x") {
			n, err := strconv.ParseInt(extent, 10, 64)
			if err != nil {
				return nil, errors.New("want shape:LENGTH or shape:ROWSxLENGTH, as in shape:64x64")
			}
			shape = append(shape, n)
		}
		return shape, nil
	}
	return parseNumber(text)
}

func parseRandom(fields []string) (any, error) {
	if len(fields) == 1 {
		fields = append(fields, "0", "0")
	}
	if len(fields) == 3 {
		length, badLength := strconv.ParseInt(fields[0], 10, 64)
		low, badLow := strconv.ParseFloat(fields[1], 64)
		high, badHigh := strconv.ParseFloat(fields[2], 64)
		if errors.Join(badLength, badLow, badHigh) == nil {
			return Random{length, low, high}, nil
		}
	}
	return nil, errors.New("want random:LENGTH or random:LENGTH:LOW:HIGH, as in random:1024")
}

func parseList(text string) (any, error) {
	inner, closed := strings.CutSuffix(text[1:], "]")
	if !closed || strings.Count(text, "[") != strings.Count(text, "]") || strings.Contains(text, strings.Repeat("[", maxDepth)) {
		return nil, errors.New("want a list with matching brackets, as in [1,2,3] or [[1,2],[3,4]]")
	}
	list, depth, start := []any{}, 0, 0
	for i, c := range inner + "," {
		switch {
		case c == '[':
			depth++
		case c == ']':
			depth--
		case c == ',' && depth == 0:
			parse, item := parseNumber, strings.TrimSpace(inner[start:i])
			if strings.HasPrefix(item, "[") {
				parse = parseList
			}
			value, err := parse(item)
			if err != nil {
				return nil, err
			}
			list, start = append(list, value), i+1
		}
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
	return nil, fmt.Errorf("%q is not a number, @FILE, [1,2,3], zeros:LENGTH, random[:LENGTH[:LOW:HIGH]], shape:64x64 or null", text)
}
