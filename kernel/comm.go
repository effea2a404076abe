package kernel

import (
	"context"
	"encoding/json"
	"sync"

	"github.com/google/uuid"

	"loopbook/internal/cell"
)

// A comm is a [cell.Comm]. Only cells open them.
type comm struct {
	kernel     *Kernel
	id, target string
	receive    cell.Receiver

	mu     sync.Mutex
	parent *message // the latest request that concerned the comm
}

func (k *Kernel) openComm(parent *message, target string, data, metadata any, receive cell.Receiver) *comm {
	c := &comm{kernel: k, id: uuid.NewString(), target: target, receive: receive, parent: parent}
	k.comms.Store(c.id, c)
	k.publishWith(parent, "comm_open", mustMarshal(metadata), mustMarshal(object{"comm_id": c.id, "target_name": target, "data": data}))
	return c
}

func (c *comm) ID() string { return c.id }

func (c *comm) Send(data any) {
	if _, open := c.kernel.comms.Load(c.id); open {
		c.publish("comm_msg", data)
	}
}

func (c *comm) Close() {
	if _, open := c.kernel.comms.LoadAndDelete(c.id); open {
		c.publish("comm_close", object{})
	}
}

func (c *comm) publish(kind string, data any) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.kernel.publish(c.parent, kind, mustMarshal(object{"comm_id": c.id, "data": data}))
}

type commRequest struct {
	ID     string          `json:"comm_id"`
	Target string          `json:"target_name"`
	Data   json.RawMessage `json:"data"`
}

func (k *Kernel) commInfo(_ context.Context, _ *message, content commRequest) (object, error) {
	open := object{}
	for _, c := range k.comms.Range {
		if c := c.(*comm); content.Target == "" || content.Target == c.target {
			open[c.id] = object{"target_name": c.target}
		}
	}
	return object{"comms": open}, nil
}

// refuseComm closes a client's comm at once, as the protocol asks of a kernel that lacks its target.
func (k *Kernel) refuseComm(_ context.Context, request *message, content commRequest) (object, error) {
	k.publish(request, "comm_close", mustMarshal(object{"comm_id": content.ID, "data": object{}}))
	return object{}, nil
}

func (k *Kernel) commMessage(_ context.Context, request *message, content commRequest) (object, error) {
	if found, open := k.comms.Load(content.ID); open {
		c := found.(*comm)
		c.mu.Lock()
		c.parent = request
		c.mu.Unlock()
		c.receive(k.untilInterrupt(), content.Data)
	}
	return object{}, nil
}

func (k *Kernel) commClose(_ context.Context, _ *message, content commRequest) (object, error) {
	k.comms.Delete(content.ID)
	return object{}, nil
}
