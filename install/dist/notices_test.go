package main

import (
	"regexp"
	"runtime"
	"testing"
)

func TestNoticesCoverWhatIsLinkedAndNothingElse(t *testing.T) {
	notices, err := platform{runtime.GOOS, runtime.GOARCH}.notices()
	if err != nil {
		t.Fatal(err)
	}
	for pattern, want := range map[string]bool{
		`== Go: LICENSE =+\s+Copyright`:                             true,
		`== github.com/go-zeromq/zmq4 v\S+: LICENSE =+\s+Copyright`: true,
		`== github.com/chromedp/`:                                   false,
	} {
		if got := regexp.MustCompile(pattern).Match(notices); got != want {
			t.Errorf("matching %s gives %t", pattern, got)
		}
	}
}
