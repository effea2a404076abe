package kernel

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"sync"

	"loopbook/internal/cell"
)

// frontend is the client as one cell sees it.
type frontend struct {
	*output
	cellCtx context.Context // done when the cell has ended
	// ask puts a question to the user. It is nil if the client cannot.
	ask func(ctx context.Context, prompt string, password bool) (string, error)

	openComm func(target string, data, metadata any, receive cell.Receiver) cell.Comm

	pagesMu sync.Mutex
	pages   []json.RawMessage
}

func (k *Kernel) newFrontend(cellCtx context.Context, request *message, content executeRequest) *frontend {
	publish := func(kind string, content json.RawMessage) { k.publish(request, kind, content) }
	if content.Silent {
		publish = func(string, json.RawMessage) {}
	}
	front := &frontend{cellCtx: cellCtx}
	front.openComm = func(target string, data, metadata any, receive cell.Receiver) cell.Comm {
		return k.openComm(request, target, data, metadata, receive)
	}
	if content.AllowStdin {
		front.ask = func(ctx context.Context, prompt string, password bool) (string, error) {
			return k.prompter.ask(ctx, request, prompt, password)
		}
	}
	// A client that takes no input is a batch job, with no Jupyter server between it and the kernel.
	if content.AllowStdin && !content.Silent {
		publish = paced(cellCtx, publish)
	}
	front.output = newOutput(publish, k.options.OutputLimit)
	return front
}

func (f *frontend) Stdout() io.Writer { return &f.stdout }
func (f *frontend) Stderr() io.Writer { return &f.stderr }

func (f *frontend) Display(d cell.Display) {
	content, err := marshalDisplay(d, object{})
	if err == nil {
		f.display(content)
	}
	f.report(err)
}

func (f *frontend) Update(d cell.Display) {
	content, err := marshalDisplay(d, object{})
	if err == nil {
		f.update(d.ID, content)
	}
	f.report(err)
}

func (f *frontend) Clear(wait bool) { f.clear(wait) }

func (f *frontend) OpenComm(target string, data, metadata any, receive cell.Receiver) cell.Comm {
	return f.openComm(target, data, metadata, receive)
}

func (f *frontend) Page(data cell.Bundle) {
	page, err := marshalDisplay(cell.Display{Data: data}, object{"source": "page", "start": 0})
	if err == nil {
		f.pagesMu.Lock()
		defer f.pagesMu.Unlock()
		f.pages = append(f.pages, page)
	}
	f.report(err)
}

// report shows the error, if any, of a call that has no way to return it.
func (f *frontend) report(err error) {
	if err != nil {
		fmt.Fprintln(f.Stderr(), "loopbook:", err)
	}
}

// payload returns the pages, for the execute_reply.
func (f *frontend) payload() []json.RawMessage {
	f.pagesMu.Lock()
	defer f.pagesMu.Unlock()
	return append([]json.RawMessage{}, f.pages...)
}

func (f *frontend) Input(ctx context.Context, prompt string, password bool) (string, error) {
	if err := ctx.Err(); err != nil {
		return "", err
	}
	if f.ask == nil || f.cellCtx.Err() != nil {
		return "", cell.ErrNoInput
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(f.cellCtx, cancel)()
	f.flush() // what the cell printed may be the question
	return f.ask(ctx, prompt, password)
}

func (f *frontend) showResult(result cell.Display, count int) error {
	content, err := marshalDisplay(result, object{"execution_count": count})
	if err == nil {
		f.publish("execute_result", content)
	}
	return err
}

// marshalDisplay adds a display to the content of a message, and marshals that.
func marshalDisplay(d cell.Display, content object) (json.RawMessage, error) {
	content["data"], content["metadata"] = orEmpty(d.Data), orEmpty(d.Metadata)
	if d.ID != "" {
		content["transient"] = object{"display_id": d.ID}
	}
	text, err := marshal(content)
	if err != nil {
		return nil, fmt.Errorf("this output cannot be shown: %w", err)
	}
	if len(text) > maxDisplayBytes {
		return nil, fmt.Errorf("this output is %s, and the limit is %s; write it to a file instead",
			mebibytes(len(text)), mebibytes(maxDisplayBytes))
	}
	return text, nil
}

// orEmpty keeps a nil map from going out as null, which clients reject.
func orEmpty(fields object) object {
	if fields == nil {
		return object{}
	}
	return fields
}
