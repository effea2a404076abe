package lint_test

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"loopbook/lib/lint"
	"loopbook/lib/machine"
)

var (
	wantComment    = regexp.MustCompile(`// want (.*)`)
	quoted         = regexp.MustCompile("\"(?:[^\"\\\\]|\\\\.)*\"|`[^`]*`")
	machineComment = regexp.MustCompile(`// machine (\S+)`)
)

// TestRules checks each rule on the files in testdata/rules/ID together. Its findings there must be
// exactly those that comments ask for: // want "regexp", with one string for each finding on the
// line. The machine is the RX 570, unless a file has a comment // machine NAME. The budget is no
// scratch and at least 4 waves.
func TestRules(t *testing.T) {
	for _, rule := range lint.Rules() {
		if rule.ID == "compiler-failed" { // TestACompilersFailureDoesNotEndTheRun has it
			continue
		}
		t.Run(rule.ID, func(t *testing.T) {
			paths, _ := filepath.Glob(filepath.Join("testdata", "rules", rule.ID, "*"))
			byMachine, wanted := map[string][]string{}, map[string][]*regexp.Regexp{}
			for _, path := range paths {
				name := readExpectations(t, path, wanted)
				byMachine[name] = append(byMachine[name], path)
			}
			if len(wanted) == 0 {
				t.Fatal("no source in testdata/rules wants a finding of this rule")
			}
			for name, paths := range byMachine {
				for _, finding := range findingsOf(t, rule.ID, name, paths) {
					place := finding.File + ":" + strconv.Itoa(finding.Line)
					i := slices.IndexFunc(wanted[place], func(want *regexp.Regexp) bool { return want.MatchString(finding.Message) })
					if i < 0 {
						t.Errorf("unexpected %v", finding)
						continue
					}
					wanted[place] = slices.Delete(wanted[place], i, i+1)
				}
			}
			for place, missing := range wanted {
				if len(missing) > 0 {
					t.Errorf("%s: no finding matches %v", place, missing)
				}
			}
		})
	}
}

// readExpectations adds a file's want comments by file:line, and returns the name of its machine.
func readExpectations(t *testing.T, path string, wanted map[string][]*regexp.Regexp) string {
	t.Helper()
	text := string(must(os.ReadFile(path))(t))
	for i, line := range strings.Split(text, "\n") {
		for _, literal := range quoted.FindAllString(wantComment.FindString(line), -1) {
			place := path + ":" + strconv.Itoa(i+1)
			wanted[place] = append(wanted[place], regexp.MustCompile(must(strconv.Unquote(literal))(t)))
		}
	}
	if match := machineComment.FindStringSubmatch(text); match != nil {
		return match[1]
	}
	return "rx570"
}

func findingsOf(t *testing.T, id, machineName string, paths []string) []lint.Finding {
	t.Helper()
	m := must(machine.Lookup(machineName))(t)
	report := must(lint.CheckFiles(t.Context(), lint.Files{Paths: paths}, m, lint.Within(lint.Budget{NoScratch: true, MinWaves: 4})))(t)
	return slices.DeleteFunc(report.Findings, func(f lint.Finding) bool {
		return f.Rule != id && f.Rule != "unread-kernel" // a kernel that is not read would pass for a clean one
	})
}

// must turns an error into a failure of the test that is given next.
func must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func TestEveryRuleIsInTheManual(t *testing.T) {
	manual := string(must(os.ReadFile("../../docs/lint-rules.md"))(t))
	for _, rule := range lint.Rules() {
		if row := "| `" + rule.ID + "` | " + rule.Severity.String() + " |"; !strings.Contains(manual, row) {
			t.Errorf("docs/lint-rules.md lacks %q", row)
		}
	}
}
