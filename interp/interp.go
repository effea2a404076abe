package interp

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"strings"

	"loopbook/internal/cell"
	"loopbook/internal/version"
	"loopbook/interp/internal/assist"
	"loopbook/interp/internal/engine"
	"loopbook/interp/internal/stdio"
	"loopbook/lib/display"
)

// An Evaluator runs the cells of one notebook. It implements [cell.Evaluator].
type Evaluator struct {
	session        *engine.Session
	comments       assist.Comments
	streams        *stdio.Streams
	stdout, stderr io.Writer // lead to the current cell

	interactions interactions
	turn         chan struct{} // holds a token while a cell or an interaction runs
}

// New returns an evaluator with nothing defined. Until it is closed it has the process's os.Stdin,
// os.Stdout and os.Stderr, so only one may be open at a time.
func New() (*Evaluator, error) {
	streams, err := stdio.Capture(stdio.Console{Stdin: strings.NewReader(""), Stdout: io.Discard, Stderr: io.Discard})
	if err != nil {
		return nil, fmt.Errorf("capturing the output of cells: %w", err)
	}
	e := &Evaluator{comments: assist.Comments{}, streams: streams, stdout: stdio.Writer(os.Stdout), stderr: stdio.Writer(os.Stderr)}
	e.session, e.turn = engine.New(e.report), make(chan struct{}, 1)
	return e, nil
}

// report shows a note, or the failure of a goroutine that has outlived its cell.
func (e *Evaluator) report(failure *engine.Error) {
	fmt.Fprintln(e.stderr, strings.Join(failure.Traceback(), "\n"))
}

// Close stops the cells' goroutines, and gives the process its standard streams back.
func (e *Evaluator) Close() error {
	e.session.Reset()
	return e.streams.Close()
}

// Language describes Go as these cells run it.
func (e *Evaluator) Language() cell.Language {
	goVersion := strings.TrimPrefix(runtime.Version(), "go")
	return cell.Language{
		Name: "go", Version: goVersion, MIMEType: "text/x-go", FileExtension: ".go", Lexer: "go",
		Banner: fmt.Sprintf("loopbook %s. Type %%help to begin.", version.Describe()),
		HelpLinks: []cell.Link{
			{Text: "Go specification", URL: "https://go.dev/ref/spec"},
			{Text: "Go standard library", URL: "https://pkg.go.dev/std"},
		},
	}
}

// Execute runs a cell, and returns the display of its last expression if it has one.
func (e *Evaluator) Execute(ctx context.Context, request cell.Request, frontend cell.Frontend) (*cell.Display, error) {
	// Running a cell again replaces its outputs, and so its controls.
	e.interactions.close(func(i *interaction) bool { return request.ID != "" && i.cellID == request.ID })
	done, err := e.awaitTurn(ctx)
	if err != nil {
		return nil, cellError(ctx, err)
	}
	defer done()
	out := &console{frontend: frontend, interactive: request.Interactive, flush: e.streams.Flush}
	previous := e.streams.Connect(out.standardStreams(ctx))
	if request.Silent {
		// Goroutines that are still running go on printing under the last cell that can be seen.
		defer e.streams.Connect(previous)
	}
	defer e.streams.Flush()
	run := &execution{Evaluator: e, name: fmt.Sprintf("In[%d]", request.Count), cellID: request.ID, console: out}
	ctx, finish := display.WithSink(ctx, run)
	defer finish()

	values, err := run.cell(ctx, request.Code)
	if err != nil {
		failure := cellError(ctx, err)
		if request.Interactive && failure.Name == "CompileError" && len(e.session.Names()) == 0 {
			failure.Traceback = append(failure.Traceback, "", "New to loopbook? Run %help in a cell.")
		}
		return nil, failure
	}
	if len(values) == 0 {
		return nil, nil
	}
	result, err := e.show(ctx, values)
	if err != nil {
		return nil, err
	}
	return &result, nil
}

// Evaluate computes one of a request's user_expressions.
func (e *Evaluator) Evaluate(ctx context.Context, expression string) (cell.Display, error) {
	defer e.streams.Flush()
	values, err := e.session.Run(ctx, "expression", expression)
	if err == nil && len(values) == 0 {
		err = fmt.Errorf("%s has no value", expression)
	}
	if err != nil {
		return cell.Display{}, cellError(ctx, err)
	}
	return e.show(ctx, values)
}

// An execution is one run of one cell. It is the [display.Sink] and the [cell.Stage] of that cell.
type execution struct {
	*Evaluator
	name   string // as errors call the cell
	cellID string
	*console
}

// cell runs the steps of code, and returns the values of the last.
func (x *execution) cell(ctx context.Context, code string) (values []any, err error) {
	steps, err := x.split(code)
	if err != nil {
		return nil, err
	}
	for _, next := range steps {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if values, err = next.run(x, ctx, next); err != nil {
			return nil, err
		}
	}
	return values, nil
}

func (x *execution) goCode(ctx context.Context, s step) ([]any, error) {
	return x.runGo(ctx, x.name, s.body)
}

func (e *Evaluator) runGo(ctx context.Context, name, code string) ([]any, error) {
	values, err := e.session.Run(ctx, name, code)
	if err == nil {
		e.comments.Record(code)
	}
	return values, err
}

// show renders values. That calls the notebook's own String and Display methods, which may fail or never return.
func (e *Evaluator) show(ctx context.Context, values []any) (cell.Display, error) {
	var forms cell.Bundle
	if err := e.session.Guard(ctx, func() { forms = render(values) }); err != nil {
		return cell.Display{}, cellError(ctx, err)
	}
	return cell.Display{Data: forms}, nil
}

// render returns the forms of an expression's values: on one line if all are plain text, else stacked.
func render(values []any) cell.Bundle {
	var texts []string
	for _, value := range values {
		forms := display.Render(value)
		if len(values) == 1 {
			return bundle(forms)
		}
		if len(forms) > 1 {
			return bundle(display.Render(display.Stack(values...)))
		}
		texts = append(texts, forms["text/plain"])
	}
	return cell.Bundle{"text/plain": strings.Join(texts, " ")}
}

func bundle(forms display.Bundle) cell.Bundle {
	converted := cell.Bundle{}
	for mimeType, form := range forms {
		converted[mimeType] = form
	}
	return converted
}

// errorNames maps the engine's kinds of failure to the names that a notebook records.
var errorNames = map[string]string{
	"compile error": "CompileError", "panic": "Panic", "error": "Error", "interrupted": "Interrupted", "exit": "Exit",
}

// cellError puts a failure in the form that a notebook shows.
func cellError(ctx context.Context, err error) *cell.Error {
	if failure, ok := errors.AsType[*engine.Error](err); ok {
		return &cell.Error{Name: errorNames[failure.Kind], Value: failure.Message, Traceback: failure.Traceback()}
	}
	if ctx.Err() != nil {
		return &cell.Error{Name: "Interrupted", Value: "interrupted", Traceback: []string{"interrupted"}}
	}
	return &cell.Error{Name: "Error", Value: err.Error(), Traceback: strings.Split("error: "+err.Error(), "\n")}
}
