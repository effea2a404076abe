package kernel

import (
	"cmp"
	"context"
	"encoding/json"
	"io"
	"log/slog"
	"os"
	"sync"
	"time"

	"loopbook/internal/cell"
	"loopbook/kernel/internal/zmtp"
)

// Evaluator runs the cells.
type Evaluator = cell.Evaluator

// Options adjust a kernel. The zero value is ready to use.
type Options struct {
	// OutputLimit is how many bytes one cell may print; the default is DefaultOutputLimit.
	OutputLimit int
	// Log is told of messages that the kernel rejects; the default is the standard error.
	Log *slog.Logger
}

// shutdownGrace is how long a running cell has to stop at a shutdown. Jupyter waits 2.5 s for us.
const shutdownGrace = time.Second

// Kernel is the five sockets of one kernel and the state of its protocol.
type Kernel struct {
	options Options
	session *session

	shell, control, stdin *zmtp.Router
	iopub                 *zmtp.Publisher
	heartbeat             *zmtp.Echo

	// Set by Serve.
	evaluator Evaluator
	language  cell.Language
	stop      context.CancelFunc

	// Used by the shell's goroutine only.
	executionCount int
	history        history
	doomed         []*message // what was waiting behind a cell that failed

	prompter *prompter
	comms    sync.Map // the open ones, by id

	mu         sync.Mutex
	cancelWork context.CancelFunc // of the shell's latest request
	// background is for work that outlasts its request. An interrupt cancels it, and the next such work gets a new one.
	serving, background context.Context
	cancelBackground    context.CancelFunc
}

// Listen opens the kernel's sockets. Clients can connect at once, and their requests wait for Serve.
func Listen(connection Connection, options Options) (*Kernel, error) {
	if err := connection.check(); err != nil {
		return nil, err
	}
	listeners, err := connection.listenAll()
	if err != nil {
		return nil, err
	}
	options.OutputLimit = cmp.Or(options.OutputLimit, DefaultOutputLimit)
	options.Log = cmp.Or(options.Log, slog.New(slog.NewTextHandler(os.Stderr, nil)))

	k := &Kernel{options: options, session: newSession(connection), cancelWork: func() {}, cancelBackground: func() {}}
	k.shell = zmtp.NewRouter(listeners[connection.ShellPort], zmtp.DefaultLimits)
	k.control = zmtp.NewRouter(listeners[connection.ControlPort], zmtp.DefaultLimits)
	k.stdin = zmtp.NewRouter(listeners[connection.StdinPort], zmtp.DefaultLimits)
	k.iopub = zmtp.NewPublisher(listeners[connection.IOPubPort], zmtp.DefaultLimits, k.welcome)
	k.heartbeat = zmtp.NewEcho(listeners[connection.HeartbeatPort], zmtp.DefaultLimits)
	k.prompter = newPrompter(k.session, k.stdin)
	return k, nil
}

// Serve answers clients until one asks for a shutdown or ctx is cancelled, and then closes the
// sockets. A cell that ignores its cancellation is left running.
func (k *Kernel) Serve(ctx context.Context, evaluator Evaluator) {
	ctx, k.stop = context.WithCancel(ctx)
	defer k.stop()
	k.serving, k.evaluator, k.language = ctx, evaluator, evaluator.Language()
	k.publishStatus(nil, "starting")

	shellDone := make(chan struct{})
	go func() {
		defer close(shellDone)
		k.serveShell(ctx)
	}()
	go k.serveStdin(ctx)
	k.serveControl(ctx)

	select {
	case <-shellDone:
	case <-time.After(shutdownGrace):
	}
	var closing sync.WaitGroup
	for _, socket := range []io.Closer{k.shell, k.control, k.stdin, k.iopub, k.heartbeat} {
		closing.Go(func() { socket.Close() })
	}
	closing.Wait()
}

// Interrupt cancels the running cell, if there is one.
func (k *Kernel) Interrupt() {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.cancelWork()
	k.cancelBackground()
}

// untilInterrupt returns a context that the next interrupt or a shutdown cancels.
func (k *Kernel) untilInterrupt() context.Context {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.background == nil || k.background.Err() != nil {
		k.background, k.cancelBackground = context.WithCancel(k.serving)
	}
	return k.background
}

// interruptible returns the context that Interrupt cancels from now on.
func (k *Kernel) interruptible(ctx context.Context) (context.Context, context.CancelFunc) {
	k.mu.Lock()
	defer k.mu.Unlock()
	ctx, k.cancelWork = context.WithCancel(ctx)
	return ctx, k.cancelWork
}

// receive returns the socket's next authentic message, or nil once ctx is done.
func (k *Kernel) receive(ctx context.Context, socket *zmtp.Router) *message {
	for ctx.Err() == nil {
		select {
		case <-ctx.Done():
		case request := <-socket.Requests():
			m, err := k.session.decode(request)
			if err == nil {
				return m
			}
			k.options.Log.Warn("ignored a message", "because", err)
		}
	}
	return nil
}

func (k *Kernel) publish(parent *message, kind string, content json.RawMessage) {
	k.publishWith(parent, kind, noFields, content)
}

func (k *Kernel) publishWith(parent *message, kind string, metadata, content json.RawMessage) {
	topic := []byte("kernel." + k.session.id + "." + kind)
	frames, _ := k.session.encodeWith(zmtp.Frames{topic}, parent, kind, metadata, content)
	k.iopub.Publish(frames)
}

func (k *Kernel) publishStatus(parent *message, state string) {
	k.publish(parent, "status", mustMarshal(object{"execution_state": state}))
}

// welcome tells a new subscriber that it will miss nothing from here on.
func (k *Kernel) welcome(topic []byte) zmtp.Frames {
	content := mustMarshal(object{"subscription": string(topic)})
	frames, _ := k.session.encode(zmtp.Frames{topic}, nil, "iopub_welcome", content)
	return frames
}
