package lint_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"loopbook/lib/lint"
	"loopbook/lib/machine"
)

// inFolder makes a folder with the files, and works in it.
func inFolder(t *testing.T, files map[string]string) {
	t.Helper()
	t.Chdir(t.TempDir())
	for name, text := range files {
		must(0, os.MkdirAll(filepath.Dir(name), 0o700))(t)
		must(0, os.WriteFile(name, []byte(text), 0o600))(t)
	}
}

func namesIn(report *lint.Report) (names []string) {
	for _, k := range report.Kernels {
		names = append(names, k.Name)
	}
	return names
}

func TestAFolderIsCheckedWhateverSomeFilesHold(t *testing.T) {
	inFolder(t, map[string]string{
		"src/a.cu":       "#include \"shared.cuh\"\n__global__ void a(int *p) { *p = undeclared; }",
		"src/b.cu":       "#include \"shared.cuh\"\n__global__ void b(int *p) { *p = 1; }",
		"src/bad.cu":     "#error stop",
		"src/host.c":     "int main(void) { return 0; }",
		"src/shared.cuh": "static __global__ void shared(int *p) { *p = 2; }",
		"src/sub/c.cuh":  "__global__ void c(int *p) { *p = 3; }",
	})
	report, err := lint.CheckFiles(t.Context(), lint.Files{Paths: []string{"src", "missing.cu"}}, machine.H100, lint.Disable("unread-kernel"))
	if err == nil || !strings.Contains(err.Error(), "missing.cu") {
		t.Errorf("got the error %v", err)
	}
	if diff := cmp.Diff([]string{"shared", "b", "c"}, namesIn(report)); diff != "" {
		t.Error(diff)
	}
	if want := "3 kernels on h100: 2 errors, 0 warnings, 0 notes; 1 kernel and 2 files not checked"; !strings.HasSuffix(report.String(), want) {
		t.Errorf("got %v", report)
	}
}

func TestEachFileOfABuildHasItsOwnFlags(t *testing.T) {
	inFolder(t, map[string]string{
		"k.cu": "__global__ void NAME(float *p) { *p = sinf(p[1]) + cosf(p[2]); }",
		"build/compile_commands.json": `[
			{"directory": ".", "file": "../k.cu", "command": "nvcc -DNAME=exact -O3 -c ../k.cu -o k.o"},
			{"directory": ".", "file": "../k.cu", "command": "nvcc -DNAME=fast --use_fast_math -maxrregcount=40 -c ../k.cu"}]`,
	})
	report := must(lint.CheckFiles(t.Context(), lint.Files{Paths: []string{"build/compile_commands.json"}}, machine.H100))(t)
	exact, fast := report.Kernels[0], report.Kernels[1]
	if exact.ScratchBytes != 32 || exact.RegisterCap != 255 || fast.ScratchBytes != 0 || fast.RegisterCap != 40 {
		t.Errorf("got %v", report)
	}
}

func TestInstancesComeFromLaunchesAndByName(t *testing.T) {
	inFolder(t, map[string]string{
		"k.cuh":   "template <class T, int N> __global__ void k(T *p) { extern __shared__ int given[]; __shared__ T s[N]; s[threadIdx.x] = given[0]; *p = s[1]; }",
		"idle.cu": "#include \"k.cuh\"",
		"run.cu":  "#include \"k.cuh\"\nvoid run(float *p) { k<float, 64><<<1, 128, 40000>>>(p); }",
	})
	files := lint.Files{Paths: []string{"idle.cu", "run.cu"}}
	report := must(lint.CheckFiles(t.Context(), files, machine.H100))(t)
	if k := report.Kernels[0]; len(report.Unchecked) > 0 || k.Name != "k<float, 64>" || k.GroupSize != 128 || k.LocalBytes != 256 || k.ResidentWaves != 20 {
		t.Errorf("got %v", report)
	}
	files.Instances = []string{"k<double,8>", "other<1>"}
	report, err := lint.CheckFiles(t.Context(), files, machine.H100)
	if diff := cmp.Diff([]string{"k<double,8>", "k<float, 64>"}, namesIn(report)); diff != "" || err == nil || !strings.Contains(err.Error(), "instance other<1>") {
		t.Error(diff, err)
	}
}
