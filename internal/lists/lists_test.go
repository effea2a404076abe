package lists_test

import (
	"slices"
	"strings"
	"testing"

	"loopbook/internal/lists"
)

func TestResultsKeepTheOrderOfTheItems(t *testing.T) {
	words := lists.FlatMap([]string{"b a", "", "b c"}, strings.Fields)
	got := lists.AppendNew([]string{"C"}, lists.Map(words, strings.ToUpper)...)
	if want := []string{"C", "B", "A"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if got := lists.Map([]string{}, strings.ToUpper); got != nil {
		t.Errorf("no items gave %#v, want nil", got)
	}
}

func TestFindGivesTheFirstMatch(t *testing.T) {
	items := []*int{new(1), new(2), new(2)}
	for value, want := range map[int]*int{2: items[1], 3: nil} {
		if got := lists.Find(items, func(n *int) bool { return *n == value }); got != want {
			t.Errorf("for %d got %v, want %v", value, got, want)
		}
	}
}
