package interp

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/google/uuid"

	"loopbook/internal/cell"
	"loopbook/interp/internal/engine"
	"loopbook/interp/internal/stdio"
	"loopbook/interp/internal/widget"
	"loopbook/lib/display"
)

// An interaction has two outputs: a widget with the controls and the live result, and an ordinary one with the result
// for the starting values. The widget hides the second with a style sheet. So wherever the widget cannot be shown, as
// in an export or once the kernel has gone, the notebook still has a result.
type interaction struct {
	*Evaluator
	cellID   string
	class    string // of the ordinary output
	controls []cell.Control
	compute  cell.Controlled
	panel    *widget.Panel

	mu      sync.Mutex
	latest  context.Context // of the only run whose result is wanted
	cancel  context.CancelFunc
	showing string // the last result
}

const (
	maxInteractions = 64                     // beyond them the oldest is closed
	dimDelay        = 200 * time.Millisecond // before a result that is out of date looks it
	maxPrinted      = 64 << 10               // bytes of one run's text
)

// Interact implements [cell.Stage].
func (x *execution) Interact(ctx context.Context, controls []cell.Control, compute cell.Controlled) error {
	i := &interaction{Evaluator: x.Evaluator, cellID: x.cellID, class: "loopbook-" + uuid.NewString(), controls: controls, compute: compute}
	result, err := i.run(ctx, cell.Starts(controls), x.Progress)
	if err != nil {
		return err
	}
	if x.interactive {
		i.showing, i.cancel = result["text/html"], func() {}
		i.panel = widget.New(x.frontend, controls, i.markup(i.showing), i.moved)
		x.flush()
		x.frontend.Display(i.panel.Display("(The controls need a running kernel and the jupyterlab_widgets extension.)"))
		x.interactions.add(i)
		result["text/html"] = fmt.Sprintf(`<div class="%s">%s</div>`, i.class, result["text/html"])
	}
	x.Show("", result)
	return nil
}

// markup styles HTML as JupyterLab does an output, and hides the ordinary output.
func (i *interaction) markup(html string) string {
	return fmt.Sprintf(`<style>.%[1]s, .jp-OutputArea-child:has(.%[1]s) {display:none}</style>`+
		`<div class="jp-RenderedHTMLCommon" style="line-height:var(--jp-content-line-height);overflow-x:auto">%[2]s</div>`, i.class, html)
}

// moved cancels the run for the earlier positions, and starts another.
func (i *interaction) moved(ctx context.Context, positions []int) {
	i.mu.Lock()
	defer i.mu.Unlock()
	i.cancel()
	ctx, i.cancel = context.WithCancel(ctx)
	i.latest = ctx
	go i.refresh(ctx, positions)
}

func (i *interaction) refresh(ctx context.Context, positions []int) {
	finished := false
	show := func(html string, isResult bool) {
		i.mu.Lock()
		defer i.mu.Unlock()
		if i.latest != ctx || finished {
			return
		}
		if finished = isResult; isResult {
			i.showing = html
		} else {
			html = `<div style="opacity:0.4">` + i.showing + `</div>` + html
		}
		i.panel.SetHTML(i.markup(html))
	}
	defer time.AfterFunc(dimDelay, func() { show("", false) }).Stop()

	var result display.Bundle
	done, err := i.awaitTurn(ctx)
	if err == nil {
		defer done()
		result, err = i.run(ctx, positions, func(bars display.Bundle) { show(bars["text/html"], false) })
	}
	if ctx.Err() != nil {
		err = errors.New("interrupted")
	}
	if err != nil {
		result = display.Render(display.Stack(i.caption(positions), display.Status(display.Bad, "failed"), display.Text(err.Error())))
	}
	show(result["text/html"], true)
}

func (i *interaction) caption(positions []int) display.View {
	settings := make([]string, len(positions))
	for k, position := range positions {
		settings[k] = i.controls[k].Name + " = " + i.controls[k].Labels[position]
	}
	return display.Note(strings.Join(settings, ", "))
}

// run calls the function as a cell would be run, and renders all that it prints, shows and returns.
func (i *interaction) run(ctx context.Context, positions []int, progress func(display.Bundle)) (display.Bundle, error) {
	out := &transcript{progress: progress, flush: i.streams.Flush}
	defer i.streams.Connect(i.streams.Connect(stdio.Console{Stdin: strings.NewReader(""), Stdout: out, Stderr: out}))
	ctx, finish := display.WithSink(ctx, out)
	defer finish()

	var forms display.Bundle
	var failure error
	if err := i.session.Guard(ctx, func() {
		var result any
		if result, failure = i.compute(ctx, positions); failure == nil {
			forms = display.Render(display.Stack(i.caption(positions), display.Stack(out.views()...), result))
		}
	}); err != nil {
		return nil, errors.New(strings.TrimPrefix(strings.Join(err.(*engine.Error).Traceback(), "\n"), "error: ")) //nolint:errorlint // it is not wrapped
	}
	return forms, failure
}

// A transcript keeps what one run of an interaction prints and shows. It is a [display.Sink].
type transcript struct {
	progress func(display.Bundle)
	flush    func()

	mu      sync.Mutex
	entries []entry
	printed int
}

// An entry is an output, or else text.
type entry struct {
	id    string
	forms display.Bundle
	text  []byte
}

func (t *transcript) Write(text []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.entries) == 0 || t.entries[len(t.entries)-1].forms != nil {
		t.entries = append(t.entries, entry{})
	}
	if last, room := &t.entries[len(t.entries)-1], maxPrinted-t.printed; room >= len(text) {
		last.text = append(last.text, text...)
	} else if room >= 0 {
		last.text = append(append(last.text, text[:room]...), "\n… (the rest is left out)"...)
	}
	t.printed += len(text)
	return len(text), nil
}

func (t *transcript) Show(id string, forms display.Bundle) {
	t.flush()
	t.mu.Lock()
	defer t.mu.Unlock()
	t.entries = append(t.entries, entry{id: id, forms: forms})
}

func (t *transcript) Update(id string, forms display.Bundle) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if i := slices.IndexFunc(t.entries, func(e entry) bool { return e.id == id }); i >= 0 {
		t.entries[i].forms = forms
	}
}

func (t *transcript) Progress(bars display.Bundle) { t.progress(bars) }

func (t *transcript) views() (views []any) {
	t.flush()
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, e := range t.entries {
		switch text := e.forms["text/plain"]; {
		case e.forms["text/html"] != "":
			views = append(views, display.HTML(e.forms["text/html"], text))
		case e.forms["image/png"] != "":
			views = append(views, display.HTML(`<img src="data:image/png;base64,`+e.forms["image/png"]+`">`, text))
		default:
			views = append(views, display.Text(text+string(e.text)))
		}
	}
	return views
}

// interactions are those whose controls are on show, oldest first.
type interactions struct {
	mu   sync.Mutex
	open []*interaction
}

func (s *interactions) add(i *interaction) {
	s.mu.Lock()
	s.open = append(s.open, i)
	oldest, tooMany := s.open[0], len(s.open) > maxInteractions
	s.mu.Unlock()
	s.close(func(i *interaction) bool { return tooMany && i == oldest })
}

// close removes the controls of the chosen interactions, which leaves their ordinary outputs.
func (s *interactions) close(chosen func(*interaction) bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.open = slices.DeleteFunc(s.open, func(i *interaction) bool {
		if !chosen(i) {
			return false
		}
		i.mu.Lock()
		defer i.mu.Unlock()
		i.cancel()
		i.panel.Close()
		return true
	})
}

// awaitTurn waits until no cell or interaction is running, and keeps them waiting until done is called.
func (e *Evaluator) awaitTurn(ctx context.Context) (done func(), err error) {
	select {
	case e.turn <- struct{}{}:
		return func() { <-e.turn }, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}
