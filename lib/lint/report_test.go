package lint_test

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"loopbook/lib/lint"
	"loopbook/lib/loop"
	"loopbook/lib/machine"
)

func smallReport(t *testing.T) *lint.Report {
	t.Helper()
	p := must(loop.Parse(t.Context(), loop.OpenCL, `kernel void k(global float *p) {
/* 你好 <b> */ volatile float x = p[0];
volatile float y = x; // loopbook:ignore scratch-variable
}`, loop.FileName("my kernels/k.cl")))(t)
	return must(lint.Check(t.Context(), p, machine.RX570))(t)
}

func TestJSONReadsBack(t *testing.T) {
	report, text := smallReport(t), bytes.Buffer{}
	var read lint.Report
	if err := report.WriteJSON(&text); err != nil {
		t.Fatal(err)
	}
	if err := json.Unmarshal(text.Bytes(), &read); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(report.Findings, read.Findings); diff != "" || read.Kernels[0].Figures != report.Kernels[0].Figures {
		t.Errorf("%s\n%s", diff, &text)
	}
	if shown := read.Display().String() + read.Kernels[0].Display().String(); !strings.Contains(shown, "is in scratch") {
		t.Errorf("a report without its source shows as %s", shown)
	}
}

func TestSARIF(t *testing.T) {
	var text bytes.Buffer
	if err := smallReport(t).WriteSARIF(&text); err != nil {
		t.Fatal(err)
	}
	var log struct {
		Version string
		Runs    []struct {
			Tool struct {
				Driver struct {
					Rules []struct {
						ID              string
						FullDescription struct{ Text string }
					}
				}
			}
			Results []struct {
				RuleID, Level string
				RuleIndex     int
				Locations     []struct {
					PhysicalLocation struct {
						ArtifactLocation struct{ URI string }
						Region           struct{ StartLine, StartColumn int }
					}
				}
			}
		}
	}
	if err := json.Unmarshal(text.Bytes(), &log); err != nil || log.Version != "2.1.0" || len(log.Runs[0].Results) != 1 {
		t.Fatalf("%v\n%s", err, &text)
	}
	shown := log.Runs[0].Results[0] // the other is suppressed
	place := shown.Locations[0].PhysicalLocation
	got := []any{
		log.Runs[0].Tool.Driver.Rules[shown.RuleIndex].ID, shown.RuleID, shown.Level, place.ArtifactLocation.URI,
		place.Region.StartLine, place.Region.StartColumn, log.Runs[0].Tool.Driver.Rules[0].FullDescription.Text != "",
	}
	if diff := cmp.Diff([]any{"scratch-variable", "scratch-variable", "warning", "my%20kernels/k.cl", 2, 29, true}, got); diff != "" {
		t.Error(diff)
	}
}

func TestFailOn(t *testing.T) {
	report := smallReport(t)
	if report.FailOn(lint.Error) != nil || report.FailOn(lint.Warning) == nil || report.FailOn(lint.Note) == nil {
		t.Errorf("one warning should fail on warning and note only:\n%v", report)
	}
}

func TestSourceStaysText(t *testing.T) {
	report := smallReport(t)
	for _, html := range []string{report.Display().HTML(), report.Kernels[0].Display().HTML()} {
		if !strings.Contains(html, "你好 &lt;b&gt;") {
			t.Errorf("the source is missing or not escaped in %s", html)
		}
	}
}
