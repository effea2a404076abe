package display

import (
	"context"
	"fmt"
	"html"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"loopbook/internal/textgrid"
)

const (
	progressDelay    = 500 * time.Millisecond // quicker work shows no bar
	progressInterval = 200 * time.Millisecond
	progressBars     = 6 // the most that are shown at once
)

// A Progress is a progress bar. It appears once its work has lasted half a
// second, and disappears when the work is done. Its methods are safe from many
// goroutines, and Add and Set cost one atomic operation.
type Progress struct {
	board   *board // nil without a sink
	label   string
	total   int64
	started time.Time
	done    atomic.Int64
}

// StartProgress starts a bar for total steps of work, or for an unknown
// number if total is 0. Call [Progress.Done] when the work ends.
func StartProgress(ctx context.Context, label string, total int64) *Progress {
	p := &Progress{label: label, total: total, started: time.Now()}
	if s := sessionOf(ctx); s != nil {
		p.board = s.board
		p.board.add(p)
	}
	return p
}

// Add records that steps more are done.
func (p *Progress) Add(steps int64) { p.done.Add(steps) }

// Set records that steps are done in all.
func (p *Progress) Set(steps int64) { p.done.Store(steps) }

// Done removes the bar. It may be called more than once.
func (p *Progress) Done() {
	if p.board != nil {
		p.board.remove(p)
	}
}

// view shows the bar as it stands.
func (p *Progress) view() View {
	done, elapsed := p.done.Load(), time.Since(p.started)
	if p.total <= 0 {
		status := fmt.Sprintf("%s: %v", p.label, elapsed.Round(time.Second))
		if done > 0 {
			status += ", " + Count.Format(float64(done)) + " done"
		}
		return Paragraph(status)
	}
	fraction := min(1, max(0, float64(done)/float64(p.total)))
	status := fmt.Sprintf("%d%% %s", int(100*fraction), p.label)
	if fraction >= 0.01 && fraction < 1 {
		left := time.Duration(float64(elapsed) * (1 - fraction) / fraction)
		status += fmt.Sprintf(", about %v left", max(time.Second, left.Round(time.Second)))
	}
	markup := fmt.Sprintf(`<div style="display:inline-block;width:200px;margin-right:8px;background-color:rgba(128,128,128,0.2)">`+
		`<div style="width:%.0f%%;height:8px;background-color:%s"></div></div>%s`,
		100*fraction, Info.tint(1), html.EscapeString(status))
	return HTML(markup, "["+textgrid.Left(textgrid.Bar(fraction, 20), 20)+"] "+status)
}

// A board draws all the bars of one sink as a single output, on a timer, so
// the rate of messages depends on neither the number of bars nor their steps.
type board struct {
	sink Sink

	mu     sync.Mutex
	bars   []*Progress // oldest first
	timer  *time.Timer // nil while there are no bars
	shown  string      // the text on show, if any
	closed bool
}

func (b *board) add(p *Progress) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.closed {
		return
	}
	b.bars = append(b.bars, p)
	if b.timer == nil {
		b.timer = time.AfterFunc(progressDelay, b.redraw)
	}
}

func (b *board) remove(p *Progress) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if i := slices.Index(b.bars, p); i >= 0 {
		b.bars = slices.Delete(b.bars, i, i+1)
	}
	if len(b.bars) == 0 {
		b.stop()
	}
}

func (b *board) close() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.closed, b.bars = true, nil
	b.stop()
}

func (b *board) stop() {
	if b.timer != nil {
		b.timer.Stop()
		b.timer = nil
	}
	b.publish(View{})
}

func (b *board) redraw() {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.timer == nil {
		return
	}
	var visible []any
	for _, p := range b.bars[:min(len(b.bars), progressBars)] {
		if time.Since(p.started) >= progressDelay {
			visible = append(visible, p.view())
		}
	}
	b.publish(Stack(visible...))
	b.timer.Reset(progressInterval)
}

// publish sends the view unless it is on show already.
func (b *board) publish(view View) {
	text := strings.TrimSpace(view.String())
	switch text {
	case b.shown:
	case "":
		b.sink.Progress(nil)
	default:
		b.sink.Progress(Render(view))
	}
	b.shown = text
}
