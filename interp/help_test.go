package interp

import (
	"go/doc/comment"
	"go/types"
	"regexp"
	"strings"
	"testing"

	"loopbook/internal/testtool"
	"loopbook/interp/internal/bindings"
	"loopbook/lib/schedule"
)

// gemm is the one name that an example may use without declaring it.
const gemm = `%%c gemm
void gemm(int n, double A[n][n], double B[n][n], double C[n][n]) {
  for (int i = 0; i < n; i++) for (int j = 0; j < n; j++) for (int k = 0; k < n; k++) C[i][j] += A[i][k] * B[k][j];
}`

// helpTopics returns all that %help can be asked of the libraries: packages, their names, and the methods of their types.
func helpTopics(t *testing.T) (topics []string) {
	for _, path := range bindings.Libraries() {
		pkg, err := bindings.Import(path)
		if err != nil {
			t.Fatal(err)
		}
		topics = append(topics, pkg.Name())
		for _, name := range pkg.Scope().Names() {
			if object := pkg.Scope().Lookup(name); object.Exported() {
				topics = append(topics, pkg.Name()+"."+name)
				if _, isType := object.(*types.TypeName); isType {
					for method := range types.NewMethodSet(types.NewPointer(object.Type())).Methods() {
						topics = append(topics, "(*"+pkg.Name()+"."+name+")."+method.Obj().Name())
					}
				}
			}
		}
	}
	return topics
}

// TestHelpCanBePasted runs the examples as Shift-Tab shows them. An example is a block of code that selects an exported
// name; the other blocks show loops, or the text of a file.
func TestHelpCanBePasted(t *testing.T) {
	if _, err := schedule.ISL(); err != nil {
		testtool.Missing(t, err.Error())
	}
	n, selects, examples := newNotebook(t, append([]string{gemm}, firstCells...)...), regexp.MustCompile(`\b[a-z]\w*\.[A-Z]\w*[({]`), 0
	takesContext := regexp.MustCompile(`\w\(ctx\b`)
	for _, topic := range helpTopics(t) {
		heading, text, _ := strings.Cut(n.describe(topic, len(topic), false), "\n\n")
		if takesContext.MatchString(heading + text) {
			t.Errorf("the help for %s shows a context, which cells do not have:\n%s\n%s", topic, heading, text)
		}
		for _, block := range new(comment.Parser).Parse(text).Content {
			if code, ok := block.(*comment.Code); ok && selects.MatchString(code.Text) && strings.Contains(text, "\t"+strings.SplitN(code.Text, "\n", 2)[0]) {
				examples++
				if got := n.run(code.Text); strings.Contains(got, "[failed") {
					t.Errorf("the example of %s fails:\n%s\n%s", topic, code.Text, got)
				}
			}
		}
	}
	if examples < 5 {
		t.Errorf("only %d examples were found", examples)
	}
}

func TestFirstMistakeHintsAtHelp(t *testing.T) {
	n := newNotebook(t)
	n.answers = []string{}
	n.expectParts("help", "undefined: help", "Run %help")
	n.run("x := 1")
	if got := n.run("help"); strings.Contains(got, "%help") {
		t.Errorf("a notebook in use got the hint: %s", got)
	}
}
