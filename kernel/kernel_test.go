package kernel

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/go-zeromq/zmq4"

	"loopbook/internal/cell"
)

func fail(context.Context, cell.Frontend) error {
	return &cell.Error{Name: "Oops", Value: "it broke", Traceback: []string{"line 1"}}
}

func waitForInterrupt(ctx context.Context, front cell.Frontend) error {
	fmt.Fprint(front.Stdout(), "waiting")
	<-ctx.Done()
	return ctx.Err()
}

func TestKernelInfoOnBothChannelsWithStatus(t *testing.T) {
	c := start(t, nil).connect()
	for _, channel := range []channel{c.shell, c.control} {
		id := channel.send("kernel_info_request", nil)
		equal(t, channel.reply(id)["language_info"].(object)["name"], "fake")
		equal(t, c.next(id).content["execution_state"], "busy")
		equal(t, c.next(id).content["execution_state"], "idle")
	}
}

func TestHeartbeatEchoesWhileACellRuns(t *testing.T) {
	s := start(t, fakeEvaluator{"wait": waitForInterrupt})
	c := s.connect()
	c.waitFor(c.shell.send("execute_request", object{"code": "wait"}), "stream")
	heart := s.open(s.connection.HeartbeatPort, zmq4.Req, "")
	heart.sendFrames([][]byte{{}, []byte("beat")})
	echo, err := heart.conn.RecvMsg()
	must(t, err)
	equal(t, echo.Frames, [][]byte{{}, []byte("beat")})
}

func TestExecuteFlags(t *testing.T) {
	c := start(t, fakeEvaluator{"fail": fail}).connect()
	for _, test := range []struct {
		request         object
		status, outputs string
		count           float64
	}{
		{object{"code": "a"}, "ok", "execute_input execute_result", 1},
		{object{"code": "b", "store_history": false}, "ok", "execute_input execute_result", 1},
		{object{"code": "c", "silent": true, "store_history": true}, "ok", "", 1},
		{object{"code": "fail", "silent": true}, "error", "", 1},
		{object{"code": "fail"}, "error", "execute_input error", 2},
	} {
		reply, outputs := c.execute(test.request)
		equal(t, []any{reply["status"], kinds(outputs), reply["execution_count"]}, []any{test.status, test.outputs, test.count})
	}
	history := c.shell.call("history_request", object{"hist_access_type": "tail", "output": true})
	equalJSON(t, history["history"], `[[1, 1, ["a", "a"]], [1, 2, ["fail", null]]]`)
}

func TestUserExpressionsFailSeparately(t *testing.T) {
	c := start(t, fakeEvaluator{"fail": fail}).connect()
	reply, _ := c.execute(object{"code": "", "user_expressions": object{"good": "x", "bad": "fail"}})
	equalJSON(t, reply["user_expressions"], `{
		"good": {"status": "ok", "data": {"text/plain": "x"}, "metadata": {}},
		"bad": {"status": "error", "ename": "Oops", "evalue": "it broke", "traceback": ["line 1"]}}`)
}

func TestKernelOutlivesAnyFailure(t *testing.T) {
	c := start(t, fakeEvaluator{
		"plain":  func(context.Context, cell.Frontend) error { return errors.New("plain") },
		"panic":  func(context.Context, cell.Frontend) error { panic("boom") },
		"goexit": func(context.Context, cell.Frontend) error { runtime.Goexit(); return nil },
	}).connect()
	for code, name := range map[string]string{"plain": "Error", "panic": "InternalError", "goexit": "InternalError"} {
		reply, outputs := c.execute(object{"code": code})
		equal(t, []any{reply["ename"], outputs[1].content["ename"]}, []any{name, name})
	}
	equal(t, c.shell.call("execute_request", object{"code": 7})["ename"], "BadRequest")
	equal(t, c.shell.call("unheard_of_request", nil)["ename"], "BadRequest")
	equal(t, c.control.call("execute_request", object{"code": "x"})["ename"], "BadRequest")
	equal(t, c.shell.call("execute_request", object{"code": "x"})["status"], "ok")
}

func TestStopOnError(t *testing.T) {
	for stop, want := range map[bool]string{true: "aborted", false: "ok"} {
		allSent := make(chan struct{})
		c := start(t, fakeEvaluator{"fail": func(ctx context.Context, front cell.Frontend) error {
			<-allSent
			return fail(ctx, front)
		}}).connect()
		first := c.shell.send("execute_request", object{"code": "fail", "stop_on_error": stop})
		second := c.shell.send("execute_request", object{"code": "x"})
		info := c.shell.send("kernel_info_request", nil)
		third := c.shell.send("execute_request", object{"code": "y"})
		close(allSent)
		for i, id := range []string{first, second, info, third} {
			equal[any](t, c.shell.reply(id)["status"], []string{"error", want, "ok", want}[i])
		}
		equal(t, c.shell.call("execute_request", object{"code": "z"})["status"], "ok")
	}
}

func TestBadSignaturesAndReplaysRunNothing(t *testing.T) {
	c := start(t, nil).connect()
	genuine, id := compose(testKey, "execute_request", "", object{"code": "x"})
	c.shell.sendFrames(genuine)
	c.shell.reply(id)

	with := func(index int, frame []byte) [][]byte {
		return slices.Replace(slices.Clone(genuine), index, index+1, frame)
	}
	wrongKey, _ := compose("another key", "execute_request", "", object{"code": "x"})
	for _, frames := range [][][]byte{
		genuine,
		with(1, bytes.ToUpper(genuine[1])),
		with(1, nil),
		with(5, []byte(`{"code": "altered"}`)),
		wrongKey,
		genuine[:4],
		genuine[1:],
	} {
		c.shell.sendFrames(frames)
	}
	shutdown, _ := compose("another key", "shutdown_request", "", nil)
	c.control.sendFrames(shutdown)
	c.control.call("kernel_info_request", nil)
	equal(t, c.shell.call("execute_request", object{"code": "x"})["execution_count"], 2.0)
}

func TestInterrupt(t *testing.T) {
	c := start(t, fakeEvaluator{
		"wait":  waitForInterrupt,
		"check": func(ctx context.Context, _ cell.Frontend) error { return ctx.Err() },
	}).connect()
	id := c.shell.send("execute_request", object{"code": "wait"})
	c.waitFor(id, "stream") // which also shows that output does not wait for the cell to end
	equal(t, c.control.call("interrupt_request", nil)["status"], "ok")
	equal(t, c.shell.reply(id)["ename"], "Interrupted")

	c.control.call("interrupt_request", nil) // while idle
	equal(t, c.shell.call("execute_request", object{"code": "check"})["status"], "ok")
}

func TestShutdownEndsEvenAStuckCellAndDeliversItsIdle(t *testing.T) {
	s := start(t, fakeEvaluator{"stuck": func(context.Context, cell.Frontend) error {
		<-t.Context().Done()
		return nil
	}})
	c := s.connect()
	c.waitFor(c.shell.send("execute_request", object{"code": "stuck"}), "execute_input")
	id := c.control.send("shutdown_request", object{"restart": true})
	<-s.stopped
	equalJSON(t, c.control.reply(id), `{"status": "ok", "restart": true}`)
	c.outputs(id)

	restarted := startOn(t, s.connection, nil).connect()
	equal(t, restarted.shell.call("execute_request", object{"code": "x"})["execution_count"], 1.0)
}

func TestInput(t *testing.T) {
	s := start(t, fakeEvaluator{"ask": func(ctx context.Context, front cell.Frontend) error {
		line, err := front.Input(ctx, "name? ", true)
		fmt.Fprint(front.Stdout(), line)
		return err
	}})
	c := s.connect()
	s.connect() // a newer client, who is not the one to ask
	request := object{"code": "ask", "allow_stdin": true}

	id := c.shell.send("execute_request", request)
	abandoned := c.stdin.receive()
	equalJSON(t, abandoned.content, `{"prompt": "name? ", "password": true}`)
	c.control.call("interrupt_request", nil)
	equal(t, c.shell.reply(id)["ename"], "Interrupted")

	id = c.shell.send("execute_request", request)
	question := c.stdin.receive()
	for _, answer := range [][3]string{{testKey, abandoned.id, "late"}, {"another key", question.id, "forged"}, {testKey, question.id, "张三"}} {
		frames, _ := compose(answer[0], "input_reply", answer[1], object{"value": answer[2]})
		c.stdin.sendFrames(frames)
	}
	equal(t, printed(c.outputs(id), "stdout"), "张三")
	c.shell.reply(id)

	id = c.shell.send("execute_request", request)
	c.stdin.receive()
	c.stdin.send("input_reply", object{"value": "\x04"})
	equal[any](t, c.shell.reply(id)["evalue"], io.EOF.Error())

	equal[any](t, c.shell.call("execute_request", object{"code": "ask"})["evalue"], cell.ErrNoInput.Error())
}

func TestQueries(t *testing.T) {
	c := start(t, nil).connect()
	for _, test := range []struct {
		kind    string
		request object
		want    string
	}{
		{"complete_request", object{"code": "𝄞é 变量 rest", "cursor_pos": 5}, `{"matches": ["变量!"], "cursor_start": 3, "cursor_end": 5,
			"metadata": {"_jupyter_types_experimental": [{"text": "变量!", "type": "function", "signature": "", "start": 3, "end": 5}]}}`},
		{"inspect_request", object{"code": "ab", "cursor_pos": 99, "detail_level": 1}, `{"found": true, "data": {"text/plain": "ab"}, "metadata": {}}`},
		{"inspect_request", object{"code": "ab", "cursor_pos": -1, "detail_level": 1}, `{"found": true, "data": {"text/plain": ""}, "metadata": {}}`},
		{"inspect_request", object{"code": "ab"}, `{"found": false, "data": {}, "metadata": {}}`},
		{"comm_info_request", nil, `{"comms": {}}`},
	} {
		reply := c.shell.call(test.kind, test.request)
		equal(t, reply["status"], "ok")
		delete(reply, "status")
		equalJSON(t, reply, test.want)
	}
	equalJSON(t, c.shell.call("is_complete_request", object{"code": "incomplete"}), `{"status": "incomplete", "indent": "\t"}`)
	equalJSON(t, c.shell.call("is_complete_request", object{"code": "invalid"}), `{"status": "invalid"}`)

	closed := c.waitFor(c.shell.send("comm_open", object{"comm_id": "c1", "target_name": "widgets"}), "comm_close")
	equal(t, closed.content["comm_id"], "c1")
}

func TestHistory(t *testing.T) {
	c := start(t, nil).connect()
	for _, code := range []string{"a[1]", "b\nc", "a[1]", "a2"} {
		c.execute(object{"code": code})
	}
	for _, test := range []struct {
		request object
		want    string
	}{
		{object{"hist_access_type": "tail", "n": 1}, `[[1, 4, "a2"]]`},
		{object{"hist_access_type": "tail", "n": -1}, `[]`},
		{object{"hist_access_type": "range", "start": 2, "stop": 3}, `[[1, 2, "b\nc"]]`},
		{object{"hist_access_type": "range", "session": -1}, `[]`},
		{object{"hist_access_type": "search", "pattern": "a[?]"}, `[[1, 1, "a[1]"], [1, 3, "a[1]"]]`},
		{object{"hist_access_type": "search", "pattern": "a*", "unique": true}, `[[1, 3, "a[1]"], [1, 4, "a2"]]`},
		{object{"hist_access_type": "search", "pattern": "b*", "n": 5}, `[[1, 2, "b\nc"]]`},
	} {
		equalJSON(t, c.shell.call("history_request", test.request)["history"], test.want)
	}
}

func TestFiveClientsAtOnce(t *testing.T) {
	const cells = 50
	s := start(t, nil)
	clients := []*client{s.connect(), s.connect(), s.connect(), s.connect(), s.connect()}
	requests := map[*client][]string{}
	for range cells {
		for _, c := range clients {
			requests[c] = append(requests[c], c.shell.send("execute_request", object{"code": "x"}))
		}
	}
	counts := map[any]bool{}
	for _, c := range clients {
		for _, id := range requests[c] {
			counts[c.shell.reply(id)["execution_count"]] = true
		}
		for results := 0; results < cells*len(clients); { // each sees the output of all
			if c.iopub.receive().kind == "execute_result" {
				results++
			}
		}
	}
	equal(t, len(counts), cells*len(clients))
}

func TestClientThatLeavesMidCellHarmsNobody(t *testing.T) {
	s := start(t, fakeEvaluator{"wait": waitForInterrupt})
	leaver, stayer := s.connect(), s.connect()
	id := leaver.shell.send("execute_request", object{"code": "wait", "stop_on_error": false})
	stayer.waitFor(id, "stream")
	leaver.shell.conn.Close()
	leaver.iopub.conn.Close()
	stayer.control.call("interrupt_request", nil)
	equal(t, stayer.shell.call("execute_request", object{"code": "x"})["status"], "ok")
}

func TestManyCellsLeaveNoGoroutines(t *testing.T) {
	c := start(t, nil).connect()
	c.execute(object{"code": "warm"})
	before := runtime.NumGoroutine()
	for i := range 500 {
		c.execute(object{"code": strconv.Itoa(i), "allow_stdin": true})
	}
	for deadline := time.Now().Add(patience); runtime.NumGoroutine() > before; time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("%d goroutines grew to %d", before, runtime.NumGoroutine())
		}
	}
}

func TestHistoryIsBounded(t *testing.T) {
	var h history
	for line := range 2 * maxHistoryCells {
		h.add(line, "x", nil)
	}
	equal(t, len(h.entries), maxHistoryCells)
	h.add(0, strings.Repeat("x", maxHistoryBytes), nil)
	equal(t, len(h.entries), 1)
}

func TestCommsOutliveTheirCell(t *testing.T) {
	contexts := make(chan context.Context, 2)
	c := start(t, fakeEvaluator{"open": func(_ context.Context, front cell.Frontend) error {
		opened := make(chan cell.Comm, 1)
		opened <- front.OpenComm("echo", object{"a": 1}, object{"version": "2"}, func(ctx context.Context, data json.RawMessage) {
			comm := <-opened
			comm.Send(data)
			opened <- comm
			contexts <- ctx
		})
		return nil
	}}).connect()
	id := c.waitFor(c.shell.send("execute_request", object{"code": "open"}), "comm_open").content["comm_id"].(string)
	c.shell.receive()
	equalJSON(t, c.shell.call("comm_info_request", object{"target_name": "echo"})["comms"], `{"`+id+`": {"target_name": "echo"}}`)
	equalJSON(t, c.shell.call("comm_info_request", object{"target_name": "other"})["comms"], `{}`)

	for range 2 { // the message after an interrupt gets a live context again
		equalJSON(t, c.waitFor(c.shell.send("comm_msg", object{"comm_id": id, "data": object{"b": 2}}), "comm_msg").content["data"], `{"b": 2}`)
		ctx := <-contexts
		c.shell.call("kernel_info_request", nil)
		must(t, ctx.Err())
		c.control.call("interrupt_request", nil)
		<-ctx.Done()
	}

	c.shell.send("comm_close", object{"comm_id": id})
	equal(t, kinds(c.outputs(c.shell.send("comm_msg", object{"comm_id": id}))), "")
	equalJSON(t, c.shell.call("comm_info_request", nil)["comms"], `{}`)
}
