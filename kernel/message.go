package kernel

import (
	"bytes"
	"crypto/hmac"
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"hash"
	"slices"
	"sync"
	"time"

	"github.com/google/uuid"

	"loopbook/kernel/internal/zmtp"
)

const (
	protocolVersion = "5.4"
	// delimiter parts a message's routing frames from its signature and its signed frames.
	delimiter = "<IDS|MSG>"
	// signedFrames counts the header, the parent's header, the metadata and the content.
	signedFrames = 4
)

var signatureSchemes = map[string]func() hash.Hash{
	"hmac-md5":    md5.New,
	"hmac-sha1":   sha1.New,
	"hmac-sha224": sha256.New224,
	"hmac-sha256": sha256.New,
	"hmac-sha384": sha512.New384,
	"hmac-sha512": sha512.New,
}

// object is the content of a message that the kernel sends.
type object = map[string]any

type header struct {
	ID       string `json:"msg_id"`
	Type     string `json:"msg_type"`
	Session  string `json:"session"`
	Username string `json:"username"`
	Date     string `json:"date"`
	Version  string `json:"version"`
}

// message is a message from a client whose signature has been checked.
type message struct {
	kind string // its msg_type
	from zmtp.Address
	// route holds the frames before the delimiter, which a reply must repeat.
	route                             zmtp.Frames
	header, parent, metadata, content json.RawMessage
}

// session signs the kernel's messages and checks those of its clients.
type session struct {
	id      string
	key     []byte
	newHash func() hash.Hash

	mu sync.Mutex
	// seen holds the start of every signature accepted. Forgetting one would let it be replayed.
	seen map[[md5.Size]byte]struct{}
}

func newSession(c Connection) *session {
	return &session{
		id:      uuid.NewString(),
		key:     []byte(c.Key),
		newHash: signatureSchemes[c.SignatureScheme],
		seen:    map[[md5.Size]byte]struct{}{},
	}
}

// sign returns nil if there is no key.
func (s *session) sign(frames zmtp.Frames) []byte {
	if len(s.key) == 0 {
		return nil
	}
	mac := hmac.New(s.newHash, s.key)
	for _, frame := range frames {
		mac.Write(frame)
	}
	return mac.Sum(nil)
}

func (s *session) verify(signature []byte, frames zmtp.Frames) error {
	want := s.sign(frames)
	if want == nil {
		return nil
	}
	if got, err := hex.AppendDecode(nil, signature); err != nil || !hmac.Equal(got, want) {
		return errors.New("its signature is wrong")
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if _, replayed := s.seen[[md5.Size]byte(want)]; replayed {
		return errors.New("it is a replay of an earlier one")
	}
	s.seen[[md5.Size]byte(want)] = struct{}{}
	return nil
}

// decode parses nothing until the signature has passed.
func (s *session) decode(request zmtp.Request) (*message, error) {
	frames := request.Frames
	at := slices.IndexFunc(frames, func(frame []byte) bool { return string(frame) == delimiter })
	if at < 0 || len(frames) < at+2+signedFrames {
		return nil, errors.New("it lacks some of a Jupyter message's frames")
	}
	signature, signed := frames[at+1], frames[at+2:][:signedFrames]
	if err := s.verify(signature, signed); err != nil {
		return nil, err
	}
	var h struct {
		Type string `json:"msg_type"`
	}
	if err := json.Unmarshal(signed[0], &h); err != nil {
		return nil, fmt.Errorf("its header is malformed: %w", err)
	}
	return &message{
		kind: h.Type, from: request.From, route: frames[:at],
		header: signed[0], parent: signed[1], metadata: signed[2], content: signed[3],
	}, nil
}

// encode frames a message, and returns its id too. The parent is nil if no request caused it.
func (s *session) encode(route zmtp.Frames, parent *message, kind string, content json.RawMessage) (zmtp.Frames, string) {
	return s.encodeWith(route, parent, kind, noFields, content)
}

var noFields = json.RawMessage("{}")

func (s *session) encodeWith(route zmtp.Frames, parent *message, kind string, metadata, content json.RawMessage) (zmtp.Frames, string) {
	h := header{
		ID:       uuid.NewString(),
		Type:     kind,
		Session:  s.id,
		Username: "kernel",
		Date:     time.Now().UTC().Format("2006-01-02T15:04:05.000000Z"),
		Version:  protocolVersion,
	}
	signed := zmtp.Frames{mustMarshal(h), noFields, metadata, content}
	if parent != nil {
		signed[1] = parent.header
	}
	signature := hex.AppendEncode(nil, s.sign(signed))
	return slices.Concat(route, zmtp.Frames{[]byte(delimiter), signature}, signed), h.ID
}

// marshal leaves HTML as it is, where json.Marshal would make each < six bytes.
func marshal(value any) (json.RawMessage, error) {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return bytes.TrimSuffix(text.Bytes(), []byte("\n")), err
}

// mustMarshal is for content that the kernel made itself. What comes from the evaluator may not
// marshal, and goes through marshal first.
func mustMarshal(value any) json.RawMessage {
	text, err := marshal(value)
	if err != nil {
		panic(err)
	}
	return text
}
