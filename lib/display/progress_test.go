package display_test

import (
	"context"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"loopbook/lib/display"
)

// A recorder is a sink that notes each call.
type recorder struct {
	mu    sync.Mutex
	calls []string
	ids   []string
}

func (r *recorder) note(verb, id string, bundle display.Bundle) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.calls, r.ids = append(r.calls, verb+bundle["text/plain"]), append(r.ids, id)
}

func (r *recorder) Show(id string, b display.Bundle)   { r.note("show ", id, b) }
func (r *recorder) Update(id string, b display.Bundle) { r.note("update ", id, b) }
func (r *recorder) Progress(b display.Bundle)          { r.note("", "", b) }

// record runs work on a fake clock, and returns what it sent up to long after its end.
func record(t *testing.T, work func(context.Context)) *recorder {
	var r recorder
	synctest.Test(t, func(t *testing.T) {
		ctx, finish := display.WithSink(t.Context(), &r)
		work(ctx)
		finish()
		display.StartProgress(ctx, "too late", 1)
		time.Sleep(time.Minute)
	})
	return &r
}

func TestShowAndUpdate(t *testing.T) {
	r := record(t, func(ctx context.Context) {
		output := display.NewOutput(ctx, 1)
		display.Show(ctx, 2)
		output.Update(3)
	})
	if !slices.Equal(r.calls, []string{"show 1", "show 2", "update 3"}) || r.ids[0] != r.ids[2] || r.ids[0] == r.ids[1] {
		t.Errorf("got %q with ids %q", r.calls, r.ids)
	}
}

func TestQuickWorkShowsNoBar(t *testing.T) {
	r := record(t, func(ctx context.Context) {
		for range 100 {
			bar := display.StartProgress(ctx, "quick", 10)
			time.Sleep(100 * time.Millisecond)
			bar.Done()
		}
	})
	if r.calls != nil {
		t.Errorf("got %q", r.calls)
	}
}

func TestBarsAreRateLimitedAndRemoved(t *testing.T) {
	r := record(t, func(ctx context.Context) {
		forgotten := display.StartProgress(ctx, "all", 8*2000)
		var workers sync.WaitGroup
		for range 8 {
			workers.Go(func() {
				bar := display.StartProgress(ctx, "part", 0)
				defer bar.Done()
				for range 2000 {
					forgotten.Add(1)
					time.Sleep(time.Millisecond)
				}
			})
		}
		workers.Wait()
	})
	if n := len(r.calls); n < 3 || n > 10 || !strings.Contains(r.calls[0], "% all, about") || r.calls[n-1] != "" {
		t.Errorf("two seconds of work sent %q", r.calls)
	}
}

// counted counts how often it is shown.
type counted struct{ times *int }

func (c counted) Display() display.View {
	*c.times++
	return display.View{}
}

func TestNothingIsRenderedWithoutASink(t *testing.T) {
	value := counted{new(int)}
	display.NewOutput(t.Context(), value).Update(value)
	bar := display.StartProgress(t.Context(), "alone", 2)
	bar.Add(1)
	bar.Done()
	if *value.times != 0 {
		t.Errorf("the value was shown %d times", *value.times)
	}
}
