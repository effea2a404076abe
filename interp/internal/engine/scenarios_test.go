package engine_test

import (
	"encoding/json"
	"os"
	"strings"
	"testing"
)

// The expected output of the scenarios is that of the Go compiler, except where they redefine something.
func TestScenarios(t *testing.T) {
	data, err := os.ReadFile("testdata/scenarios.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(data)) {
		var scenario struct {
			Kind, Name string
			Cells      []struct {
				Code, Error string
				Stdout      *string
			}
		}
		if err := json.Unmarshal([]byte(line), &scenario); err != nil {
			t.Fatal(err)
		}
		t.Run(scenario.Kind+"/"+scenario.Name, func(t *testing.T) {
			inEachTier(t, func(t *testing.T, n *notebook) {
				for _, cell := range scenario.Cells {
					got := n.run(t, cell.Code)
					if (got.failure == "") != (cell.Error == "") || !strings.Contains(got.failure, cell.Error) {
						t.Fatalf("%s\nfailed with %q, want %q", cell.Code, got.failure, cell.Error)
					}
					if cell.Stdout != nil && got.printed != *cell.Stdout {
						t.Fatalf("%s\nprinted %q, want %q", cell.Code, got.printed, *cell.Stdout)
					}
				}
			})
		})
	}
}
