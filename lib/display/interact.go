package display

import (
	"context"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"loopbook/internal/cell"
)

// maxPositions is the most values that one control may offer.
const maxPositions = 10_000

// A Control sets one parameter of the function that is given to [Interact].
type Control struct {
	name   string
	kind   cell.ControlKind
	values []any
	start  int
	err    error
}

// Slider is a control that slides over the given values.
func Slider(name string, values ...any) Control {
	return Control{name: name, kind: cell.Slider, values: elementsOf(values)}
}

// Range is a slider that goes from one number to another in equal steps.
func Range(name string, from, to, step float64) Control {
	c := Control{name: name, kind: cell.Slider}
	steps := math.Floor((to-from)/step + 1e-9)
	if !(steps >= 0 && steps < maxPositions) {
		c.err = fmt.Errorf("going from %v to %v in steps of %v must give 1 to %d values", from, to, step, maxPositions)
		return c
	}
	for i := range int(steps) + 1 {
		rounded, _ := strconv.ParseFloat(strconv.FormatFloat(from+float64(i)*step, 'g', 15, 64), 64) // so 3 × 0.1 is 0.3
		c.values = append(c.values, rounded)
	}
	return c
}

// Choice is a menu of values, such as strings, machines or programs.
func Choice(name string, values ...any) Control {
	return Control{name: name, kind: cell.Menu, values: elementsOf(values)}
}

// Switch is a check box, for a parameter of type bool. It starts off.
func Switch(name string) Control {
	return Control{name: name, kind: cell.CheckBox, values: []any{false, true}}
}

// elementsOf lets one slice stand for its elements.
func elementsOf(values []any) []any {
	if len(values) != 1 || reflect.ValueOf(values[0]).Kind() != reflect.Slice {
		return values
	}
	var elements []any
	for _, element := range reflect.ValueOf(values[0]).Seq2() {
		elements = append(elements, element.Interface())
	}
	return elements
}

// At returns the control with value as its start, in place of its first value.
func (c Control) At(value any) Control {
	c.start = slices.IndexFunc(c.values, func(v any) bool {
		wanted, ok := asType(value, reflect.TypeOf(v))
		return reflect.DeepEqual(v, value) || ok && reflect.DeepEqual(v, wanted.Interface())
	})
	if c.start < 0 && c.err == nil {
		c.err = fmt.Errorf("it cannot start at %s, which is not among its values", labelOf(value))
	}
	return c
}

// labelOf returns what a control calls a value: its name, if it has one.
func labelOf(value any) string {
	const longest = 60
	if named, ok := value.(interface{ Name() string }); ok && !isNil(value) {
		return named.Name()
	}
	v := reflect.Indirect(reflect.ValueOf(value))
	if v.Kind() == reflect.Struct && v.FieldByName("Name").Kind() == reflect.String {
		return v.FieldByName("Name").String()
	}
	if number, ok := value.(float64); ok && math.Abs(number) < 1e15 && number == math.Trunc(number) {
		return strconv.FormatFloat(number, 'f', -1, 64)
	}
	label, _, _ := strings.Cut(plain(value), "\n")
	if runes := []rune(label); len(runes) > longest {
		return string(runes[:longest]) + "…"
	}
	return label
}

// asType converts a value as Go converts an untyped constant.
func asType(value any, t reflect.Type) (reflect.Value, bool) {
	isNumber := func(k reflect.Kind) bool { return reflect.Int <= k && k <= reflect.Float64 }
	switch v := reflect.ValueOf(value); {
	case !v.IsValid() || t == nil:
	case v.Type().AssignableTo(t):
		return v, true
	case isNumber(v.Kind()) && isNumber(t.Kind()):
		converted := v.Convert(t)
		wraps := converted.CanUint() && !v.CanUint() && v.Convert(reflect.TypeFor[float64]()).Float() < 0
		return converted, converted.CanFloat() || !wraps && converted.Convert(v.Type()).Equal(v)
	case v.Kind() == t.Kind() && (v.Kind() == reflect.String || v.Kind() == reflect.Bool):
		return v.Convert(t), true
	}
	return reflect.Value{}, false
}

// Interact shows controls, one for each parameter of f, and below them what f returns, prints and shows for their
// values. Moving a control calls f again, and cancels the call before. A notebook that is run headless, is exported or
// lacks the widgets extension shows the result for the values that the controls start at.
//
// The function may take a context first, and may return a value, an error or both. In a function literal that a cell
// gives to Interact, errors may be left off as they may at the top level.
//
//	display.Interact(func(power float64, logarithmic bool) any {
//		xs, ys := []float64{1, 2, 3, 4}, []float64{}
//		for _, x := range xs {
//			if y := math.Pow(x, power); logarithmic {
//				ys = append(ys, math.Log(y))
//			} else {
//				ys = append(ys, y)
//			}
//		}
//		return display.Line(xs, ys)
//	}, display.Range("power", 0, 3, 0.5).At(2), display.Switch("logarithmic"))
func Interact(ctx context.Context, f any, controls ...Control) error {
	call, described, err := connect(f, controls)
	if err != nil {
		return fmt.Errorf("display.Interact: %w", err)
	}
	if s := sessionOf(ctx); s != nil {
		if stage, ok := s.sink.(cell.Stage); ok {
			return stage.Interact(ctx, described, call)
		}
	}
	result, err := call(ctx, cell.Starts(described))
	if err == nil && result != nil {
		Show(ctx, result)
	}
	return err
}

// connect checks that controls fit a function, and returns the way to call it with their positions.
func connect(f any, controls []Control) (cell.Controlled, []cell.Control, error) {
	function := reflect.ValueOf(f)
	if function.Kind() != reflect.Func || function.IsNil() || function.Type().IsVariadic() || len(controls) == 0 {
		return nil, nil, fmt.Errorf("want a function and a control for each of its parameters, but got %T and %d controls", f, len(controls))
	}
	params, results := slices.Collect(function.Type().Ins()), slices.Collect(function.Type().Outs())
	takesContext := len(params) > 0 && params[0] == reflect.TypeFor[context.Context]()
	if takesContext {
		params = params[1:]
	}
	mayFail := len(results) > 0 && results[len(results)-1] == reflect.TypeFor[error]()
	if len(params) != len(controls) || len(results) > 2 || len(results) == 2 && !mayFail {
		return nil, nil, fmt.Errorf("%T does not fit: it needs %d parameters, one for each control, and may return a value and an error", f, len(controls))
	}
	described, arguments := make([]cell.Control, len(controls)), make([][]reflect.Value, len(controls))
	for i, c := range controls {
		var err error
		if described[i], arguments[i], err = c.describe(params[i]); err != nil {
			return nil, nil, fmt.Errorf("control %q: %w", c.name, err)
		}
	}
	return func(ctx context.Context, positions []int) (result any, err error) {
		var in []reflect.Value
		if takesContext {
			in = append(in, reflect.ValueOf(ctx))
		}
		for i, position := range positions {
			in = append(in, arguments[i][position])
		}
		out := function.Call(in)
		if mayFail {
			err, _ = reflect.TypeAssert[error](out[len(out)-1])
			out = out[:len(out)-1]
		}
		if len(out) > 0 {
			result = out[0].Interface()
		}
		return result, err
	}, described, nil
}

func (c Control) describe(param reflect.Type) (described cell.Control, arguments []reflect.Value, err error) {
	switch {
	case c.err != nil:
		return described, nil, c.err
	case len(c.values) == 0 || len(c.values) > maxPositions:
		return described, nil, errors.New("it needs 1 to " + strconv.Itoa(maxPositions) + " values")
	}
	described = cell.Control{Name: c.name, Kind: c.kind, Start: c.start}
	for _, value := range c.values {
		argument, ok := asType(value, param)
		if !ok {
			return described, nil, fmt.Errorf("its value %s (%T) does not fit a parameter of type %v", labelOf(value), value, param)
		}
		described.Labels, arguments = append(described.Labels, labelOf(value)), append(arguments, argument)
	}
	return described, arguments, nil
}
