package kernel

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net"
	"os"
	"slices"
	"strconv"
	"strings"

	"loopbook/internal/files"
)

// Connection says where a kernel listens and how its messages are signed.
type Connection struct {
	Transport       string `json:"transport"` // "tcp" or "ipc"
	IP              string `json:"ip"`        // for ipc, the start of the sockets' paths
	ShellPort       int    `json:"shell_port"`
	ControlPort     int    `json:"control_port"`
	StdinPort       int    `json:"stdin_port"`
	IOPubPort       int    `json:"iopub_port"`
	HeartbeatPort   int    `json:"hb_port"`
	SignatureScheme string `json:"signature_scheme"`
	Key             string `json:"key"` // if empty, messages are not signed
}

// ReadConnection reads and checks the connection file that Jupyter writes for a kernel.
func ReadConnection(path string) (Connection, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return Connection{}, fmt.Errorf("connection file: %w", err)
	}
	connection, err := parseConnection([]byte(files.Text(text)))
	if err != nil {
		return Connection{}, fmt.Errorf("connection file %s: %w", path, err)
	}
	return connection, nil
}

func parseConnection(text []byte) (Connection, error) {
	file := struct {
		Connection
		Key      *string `json:"key"`
		CurveKey string  `json:"curve_secretkey"`
	}{Connection: Connection{Transport: "tcp", IP: "127.0.0.1", SignatureScheme: "hmac-sha256"}}

	err := json.Unmarshal(text, &file)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		line := 1 + bytes.Count(text[:max(syntax.Offset-1, 0)], []byte("\n"))
		return Connection{}, fmt.Errorf("line %d: %w", line, err)
	}
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		if mismatch.Field == "" {
			return Connection{}, fmt.Errorf("want a JSON object, found a JSON %s", mismatch.Value)
		}
		field := strings.TrimPrefix(mismatch.Field, "Connection.")
		return Connection{}, fmt.Errorf("%s: want a JSON %s, found a JSON %s", field, mismatch.Type, mismatch.Value)
	}
	switch {
	case err != nil:
		return Connection{}, err
	case file.CurveKey != "":
		return Connection{}, errors.New("curve_secretkey: CURVE encryption is not supported; use the ipc transport or an SSH tunnel")
	case file.Key == nil: // a misspelt field must not turn signing off
		return Connection{}, errors.New("key is missing")
	}
	file.Connection.Key = *file.Key
	return file.Connection, file.check()
}

// port is a field of the connection file.
type port struct {
	field  string
	number int
}

func (c Connection) ports() []port {
	return []port{
		{"shell_port", c.ShellPort},
		{"control_port", c.ControlPort},
		{"stdin_port", c.StdinPort},
		{"iopub_port", c.IOPubPort},
		{"hb_port", c.HeartbeatPort},
	}
}

func (c Connection) check() error {
	if c.Transport != "tcp" && c.Transport != "ipc" {
		return fmt.Errorf("transport is %q; want tcp or ipc", c.Transport)
	}
	if c.IP == "" {
		return errors.New("ip is empty; 127.0.0.1 serves this machine only")
	}
	if signatureSchemes[c.SignatureScheme] == nil {
		known := strings.Join(slices.Sorted(maps.Keys(signatureSchemes)), ", ")
		return fmt.Errorf("signature_scheme is %q; want one of %s", c.SignatureScheme, known)
	}
	fieldOf := map[int]string{}
	for _, p := range c.ports() {
		if p.number < 1 || p.number > 65535 {
			return fmt.Errorf("%s is missing or not between 1 and 65535", p.field)
		}
		if other, taken := fieldOf[p.number]; taken {
			return fmt.Errorf("%s and %s are both %d", other, p.field, p.number)
		}
		fieldOf[p.number] = p.field
	}
	return nil
}

// listenAll opens every port, by number, or none.
func (c Connection) listenAll() (map[int]net.Listener, error) {
	listeners := map[int]net.Listener{}
	for _, p := range c.ports() {
		listener, err := c.listen(p.number)
		if err != nil {
			for _, opened := range listeners {
				opened.Close()
			}
			return nil, fmt.Errorf("%s: %w", p.field, err)
		}
		listeners[p.number] = listener
	}
	return listeners, nil
}

func (c Connection) listen(port int) (net.Listener, error) {
	network, address := c.endpoint(port)
	if network == "unix" {
		// A kernel that was killed leaves its sockets behind, and a restart reuses their names.
		if info, err := os.Lstat(address); err == nil && info.Mode().Type() == fs.ModeSocket {
			os.Remove(address)
		}
	}
	return net.Listen(network, address)
}

func (c Connection) endpoint(port int) (network, address string) {
	if c.Transport == "ipc" {
		return "unix", c.IP + "-" + strconv.Itoa(port)
	}
	host := strings.Trim(c.IP, "[]")
	if host == "*" { // ZeroMQ's name for every interface
		host = ""
	}
	return "tcp", net.JoinHostPort(host, strconv.Itoa(port))
}
