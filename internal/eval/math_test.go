package eval_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"loopbook/internal/args"
	"loopbook/internal/eval"
	"loopbook/internal/ir"
	"loopbook/internal/testtool"
)

// wholeRange returns pairs of numbers of every size, with more where functions are hard to compute.
func wholeRange[T float32 | float64](n int) (x, y []T) {
	edges := []float64{0, 1, 2, 3, 0.5, 10, 1000, 171.5, 709.5, 710.4, 745, 1e-310, 5e-324, 1e-45, 1e22, 88.7, math.Pi, math.Pi / 2,
		math.MaxFloat32, math.MaxFloat64, math.Inf(1), math.NaN()}
	for _, a := range edges {
		for i, b := range edges {
			x, y = append(x, T(a), T(-a)), append(y, T(b), T(math.Copysign(b, float64(i%2)-0.5)))
		}
	}
	random := rand.New(rand.NewPCG(1, 2))
	draw := func() T {
		sign, u := float64(1-2*random.IntN(2)), random.Float64()
		return T(sign * [...]float64{
			math.Ldexp(1+u, random.IntN(2098)-1075), math.Ldexp(1+u, random.IntN(278)-150), 750 * u, 30 * u, 2 * u,
			1 + math.Ldexp(u-0.5, -random.IntN(50)), float64(random.IntN(40)), float64(random.IntN(1<<random.IntN(40))) * math.Pi / 2,
		}[random.IntN(8)])
	}
	for len(x) < n {
		x, y = append(x, draw()), append(y, draw())
	}
	return x, y
}

// unitsApart returns how many numbers of their type lie between two.
func unitsApart[T float32 | float64](a, b T) float64 {
	switch aIsNaN, bIsNaN := math.IsNaN(float64(a)), math.IsNaN(float64(b)); {
	case aIsNaN && bIsNaN, a == b:
		return 0
	case aIsNaN || bIsNaN || (a < 0) != (b < 0) && a != 0 && b != 0:
		return math.Inf(1)
	}
	place := func(x T) uint64 {
		if x, ok := any(x).(float32); ok {
			return uint64(math.Float32bits(x) << 1 >> 1)
		}
		return math.Float64bits(math.Abs(float64(x)))
	}
	return float64(max(place(a), place(b)) - min(place(a), place(b)))
}

// compareMath holds expressions in x and y to within so many units in the last place of a compiler's.
func compareMath[T float32 | float64](t *testing.T, language ir.Language, n int, limit float64, expressions []string) {
	t.Helper()
	name := map[int]string{4: "float", 8: "double"}[binary.Size(T(0))]
	body := "T x = xs[i], y = ys[i], whole; int n = (i - 20) % 41 - 20, k;\n"
	for row, expression := range expressions {
		body += fmt.Sprintf("out[%d + i] = %s;\n", row*n, expression)
	}
	source := fmt.Sprintf("void compute(T *xs, T *ys, T *out) { for (int i = 0; i < %d; i++) { %s } }", n, body)
	program, options := filepath.Join(t.TempDir(), "oracle"), eval.Options{}
	flags := []string{"-w", "-D_GNU_SOURCE", "-DT=" + name, fmt.Sprint("-DN=", n), fmt.Sprint("-DROWS=", len(expressions)), "-o", program, "testdata/oracle.c"}
	if language == ir.OpenCL {
		source, options = "kernel void compute(global T *xs, global T *ys, global T *out) { int i = get_global_id(0); "+body+" }", launch(n/32, 32)
		flags = append(flags, "-DOPENCL", "-lOpenCL")
	} else {
		flags = append(flags, "-include", "math.h", "-xc", "-", "-lm")
	}
	source = strings.NewReplacer("T2", name+"2", "T4", name+"4", "T ", name+" ").Replace(source)
	build := exec.Command(testtool.Find(t, "gcc"), flags...)
	build.Stdin = strings.NewReader(source)
	if output, err := build.CombinedOutput(); err != nil && language == ir.OpenCL {
		testtool.Missing(t, "no OpenCL program can be built: "+string(output))
	} else if err != nil {
		t.Fatalf("%v\n%s", err, output)
	}

	x, y := wholeRange[T](n)
	input, _ := binary.Append(nil, binary.LittleEndian, append(x, y...))
	oracle := exec.Command(program, source)
	oracle.Stdin = bytes.NewReader(input)
	output, err := oracle.Output()
	if exit := (*exec.ExitError)(nil); errors.As(err, &exit) && exit.ExitCode() == 77 {
		testtool.Missing(t, "there is no OpenCL device")
	}
	want, got := make([]T, n*len(expressions)), make([]T, n*len(expressions))
	if _, decoding := binary.Decode(output, binary.LittleEndian, want); err != nil || decoding != nil {
		t.Fatal(err, decoding)
	}
	result := mustRun(t, language, source, arguments{"xs": x, "ys": y, "out": args.Zeros(len(got))}, options)
	if _, err := binary.Decode(result.Args[2].Data, binary.LittleEndian, got); err != nil {
		t.Fatal(err)
	}
	for row, expression := range expressions {
		worst := 0
		apart := func(i int) float64 { return unitsApart(got[row*n+i], want[row*n+i]) }
		for i := range n {
			if apart(i) > apart(worst) {
				worst = i
			}
		}
		if t.Logf("%s: %g", expression, apart(worst)); apart(worst) > limit {
			t.Errorf("%s with x = %v, y = %v, n = %d: got %v, want %v", expression, x[worst], y[worst], (worst-20)%41-20, got[row*n+worst], want[row*n+worst])
		}
	}
}

func calls(arguments, names string) (list []string) {
	for name := range strings.FieldsSeq(names) {
		list = append(list, name+arguments)
	}
	return list
}

func TestMathMatchesTheCLibrary(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("the reference is glibc")
	}
	forType := func(suffix string) []string {
		list := append(calls("@(x)", `acos acosh asin asinh atan atanh cbrt ceil cos cosh erf erfc exp exp10 exp2 expm1 fabs floor log log10 log1p
			log2 logb nearbyint rint round sin sinh sqrt tan tanh tgamma trunc`),
			calls("@(x, y)", "atan2 copysign fdim fmax fmin fmod hypot nextafter pow remainder")...)
		// The logarithm of gamma passes through zero between the negative poles, where no library keeps its digits.
		list = append(list, "lgamma@(x < -20 ? x : fabs@(x))", "fma@(x, y, -x)", "ldexp@(x, 60 * n)", "frexp@(x, &k)", "isfinite(x) ? k : 0",
			"modf@(x, &whole)", "whole", "remquo@(x, y, &k)", "isfinite(x) && isfinite(y) && y != 0 ? k % 8 : 0", "pow@(x, n)")
		return strings.Split(strings.ReplaceAll(strings.Join(list, "\n"), "@", suffix), "\n")
	}
	t.Run("double", func(t *testing.T) { compareMath[float64](t, ir.C, 8000, 4, forType("")) })
	t.Run("float", func(t *testing.T) { compareMath[float32](t, ir.C, 4000, 4, forType("f")) })
}

func TestExactResultsAreExact(t *testing.T) {
	result := mustRun(t, ir.C, `int f(void) {
		int wrong = 0;
		double power = 1, factorial = 1;
		for (int n = 0; n <= 22; power *= 10, factorial *= ++n)
		  wrong += (pow(10, n) != power) + (exp10(n) != power) + (log10(power) != n) + (tgamma(n + 1) != factorial);
		for (int n = -1074; n < 1024; n++) wrong += (log2(ldexp(1, n)) != n) + (exp2(n) != ldexp(1, n)) + (pow(2, n) != ldexp(1, n));
		for (int n = 1; n < 2000; n++) wrong += (pow(n, 3) != 1.0 * n * n * n) + (cbrt(1.0 * n * n * n) != n) + (pow(n * n, 0.5) != n);
		return wrong; }`, nil, eval.Options{})
	if wrong := result.Return.Int(); wrong != 0 {
		t.Errorf("%d results are not exact", wrong)
	}
}

func TestMathMatchesOpenCL(t *testing.T) {
	expressions := append(calls("(x)", "acospi asinpi atanpi sinpi cospi rsqrt sign degrees radians"), calls("(x, y)", "maxmag minmag step")...)
	expressions = append(expressions, "fract(x, &whole)", "whole", "pown(x, n)", "rootn(x, n)", "length((T2)(x, y))", "distance((T2)(x, 1), (T2)(y, 2))",
		"normalize((T2)(x, y)).x", "normalize((T4)(y, 0, x, y)).z", "convert_int_sat_rtp(x)", "convert_float_rtz(convert_int_sat(x))", "((int2)true).y")
	t.Run("double", func(t *testing.T) { compareMath[float64](t, ir.OpenCL, 2048, 4, expressions) })
	t.Run("float", func(t *testing.T) { compareMath[float32](t, ir.OpenCL, 2048, 4, expressions) })
}
