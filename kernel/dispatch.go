package kernel

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"runtime/debug"
	"strings"

	"loopbook/internal/cell"
	"loopbook/internal/version"
	"loopbook/kernel/internal/zmtp"
)

// handler returns the content of the reply to a request. Its status is "ok" unless it sets one.
type handler func(k *Kernel, ctx context.Context, request *message) (object, error)

var shellHandlers = map[string]handler{
	"kernel_info_request": (*Kernel).kernelInfo,
	"execute_request":     withContent((*Kernel).execute),
	"complete_request":    withContent((*Kernel).complete),
	"inspect_request":     withContent((*Kernel).inspect),
	"is_complete_request": withContent((*Kernel).isComplete),
	"history_request":     withContent((*Kernel).recall),
	"comm_info_request":   withContent((*Kernel).commInfo),
	"comm_open":           withContent((*Kernel).refuseComm),
	"comm_msg":            withContent((*Kernel).commMessage),
	"comm_close":          withContent((*Kernel).commClose),
	"shutdown_request":    withContent((*Kernel).shutdown), // where older clients send it
}

var controlHandlers = map[string]handler{
	"kernel_info_request": (*Kernel).kernelInfo,
	"interrupt_request":   func(*Kernel, context.Context, *message) (object, error) { return object{}, nil },
	"shutdown_request":    withContent((*Kernel).shutdown),
}

// withContent makes a handler of a method that takes the request's content decoded.
func withContent[Content any](handle func(*Kernel, context.Context, *message, Content) (object, error)) handler {
	return func(k *Kernel, ctx context.Context, request *message) (object, error) {
		var content Content
		if err := json.Unmarshal(request.content, &content); err != nil {
			return nil, &cell.Error{Name: "BadRequest", Value: fmt.Sprintf("%s: %v", request.kind, err)}
		}
		return handle(k, ctx, request, content)
	}
}

func (k *Kernel) serveShell(ctx context.Context) {
	for ctx.Err() == nil {
		request, handle := k.nextShellRequest(ctx)
		if request == nil {
			return
		}
		work, done := k.interruptible(ctx)
		k.answer(work, k.shell, request, handle)
		done()
	}
}

func (k *Kernel) nextShellRequest(ctx context.Context) (*message, handler) {
	if len(k.doomed) == 0 {
		request := k.receive(ctx, k.shell)
		if request == nil {
			return nil, nil
		}
		return request, shellHandlers[request.kind]
	}
	request := k.doomed[0]
	k.doomed = k.doomed[1:]
	if request.kind == "execute_request" {
		return request, (*Kernel).abort
	}
	return request, shellHandlers[request.kind]
}

func (k *Kernel) serveControl(ctx context.Context) {
	for {
		request := k.receive(ctx, k.control)
		if request == nil {
			return
		}
		if request.kind == "interrupt_request" {
			k.Interrupt() // before the busy status, which may have to wait behind the cell's output
		}
		k.answer(ctx, k.control, request, controlHandlers[request.kind])
	}
}

// answer handles one message between a busy and an idle status. Whatever happens, a request gets a
// reply, because its client may be waiting for one.
func (k *Kernel) answer(ctx context.Context, socket *zmtp.Router, request *message, handle handler) {
	k.publishStatus(request, "busy")
	defer k.publishStatus(request, "idle")

	content, err := contain(func() (object, error) {
		if handle == nil {
			return nil, &cell.Error{Name: "BadRequest", Value: request.kind + " is not supported on this channel"}
		}
		return handle(k, ctx, request)
	})
	name, wantsReply := strings.CutSuffix(request.kind, "_request")
	if !wantsReply {
		return
	}
	if err != nil {
		content = errorReply(err)
	} else if content["status"] == nil {
		content["status"] = "ok"
	}
	frames, _ := k.session.encode(request.route, request, name+"_reply", mustMarshal(content))
	socket.Send(request.from, frames) // a client that has left needs no reply
}

// contain runs work so that neither a panic nor runtime.Goexit in it takes the kernel down.
func contain[Result any](work func() (Result, error)) (result Result, err error) {
	err = &cell.Error{Name: "InternalError", Value: "the cell's goroutine exited"}
	done := make(chan struct{})
	go func() {
		defer close(done)
		defer func() {
			if cause := recover(); cause != nil {
				value := fmt.Sprint(cause)
				stack := strings.Split(strings.TrimSpace(string(debug.Stack())), "\n")
				traceback := append([]string{"internal error in loopbook: " + value}, stack...)
				err = &cell.Error{Name: "InternalError", Value: value, Traceback: traceback}
			}
		}()
		result, err = work()
	}()
	<-done
	return result, err
}

// errorContent is the content of an error message.
func errorContent(err error) object {
	failure, ok := errors.AsType[*cell.Error](err)
	switch {
	case ok:
	case errors.Is(err, context.Canceled):
		failure = &cell.Error{Name: "Interrupted", Value: "the cell was interrupted"}
	default:
		failure = &cell.Error{Name: "Error", Value: err.Error()}
	}
	traceback := failure.Traceback
	if len(traceback) == 0 {
		traceback = []string{failure.Error()}
	}
	return object{"ename": failure.Name, "evalue": failure.Value, "traceback": traceback}
}

func errorReply(err error) object {
	content := errorContent(err)
	content["status"] = "error"
	return content
}

func (k *Kernel) kernelInfo(context.Context, *message) (object, error) {
	return object{
		"protocol_version":       protocolVersion,
		"implementation":         "loopbook",
		"implementation_version": version.Number,
		"language_info": object{
			"name":           k.language.Name,
			"version":        k.language.Version,
			"mimetype":       k.language.MIMEType,
			"file_extension": k.language.FileExtension,
			"pygments_lexer": k.language.Lexer,
		},
		"banner":             k.language.Banner,
		"help_links":         append([]cell.Link{}, k.language.HelpLinks...),
		"debugger":           false,
		"supported_features": []string{},
	}, nil
}

type shutdownRequest struct {
	Restart bool `json:"restart"`
}

// shutdown serves a restart too: the client starts the new process.
func (k *Kernel) shutdown(_ context.Context, _ *message, content shutdownRequest) (object, error) {
	k.stop()
	return object{"restart": content.Restart}, nil
}
