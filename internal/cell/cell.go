// Package cell is the contract between the Jupyter protocol (package kernel) and the language that
// runs in it (package interp). It holds only types, so that neither of the two imports the other.
//
// Cursors here are byte offsets into the code. The kernel converts them from and to the code points
// that the protocol counts, and never passes one that is out of range or inside a character.
package cell

import (
	"context"
	"errors"
	"io"
)

// Evaluator runs cells and answers questions about them.
//
// The kernel calls Execute, Evaluate, Complete, Inspect and IsComplete one at a time,
// and survives a panic in any of them. Language is called once, before the others.
type Evaluator interface {
	// Language describes what the cells are written in.
	Language() Language

	// Execute runs one cell and returns the value of its last expression, or nil if it has none.
	// An interrupt or a shutdown cancels ctx, and Execute must then return soon; ctx is also
	// cancelled once Execute has returned. An *Error reaches the notebook as it is, and any other
	// error as its text.
	Execute(ctx context.Context, request Request, frontend Frontend) (*Display, error)

	// Evaluate computes one of a request's user_expressions, after the cell has run.
	Evaluate(ctx context.Context, expression string) (Display, error)

	// Complete lists what could be typed at the cursor.
	Complete(ctx context.Context, code string, cursor int) Completions

	// Inspect documents the name at the cursor, at greater length if detailed is set.
	// It returns nil when there is nothing to say.
	Inspect(ctx context.Context, code string, cursor int, detailed bool) Bundle

	// IsComplete tells a console whether to run the code or to ask for another line, and if the
	// latter, how to indent that line.
	IsComplete(code string) (state Completeness, indent string)
}

// Language is the part of kernel_info that depends on the evaluator.
type Language struct {
	Name          string // "go"
	Version       string
	MIMEType      string
	FileExtension string // with its dot
	Lexer         string // the name that Pygments knows the language by
	Banner        string // shown when a console starts
	HelpLinks     []Link // shown in JupyterLab's Help menu
}

// Link is an entry of the Help menu.
type Link struct {
	Text string `json:"text"`
	URL  string `json:"url"`
}

// Request is a cell to run.
type Request struct {
	Code   string
	Count  int    // the n of "In [n]"; a cell kept out of the history repeats the last one
	ID     string // the notebook's id for the cell, if the client sent one
	Silent bool   // the kernel discards the cell's output and result
	// Interactive says that someone is watching, as far as the kernel can tell: the client allows input.
	Interactive bool
}

// Frontend is where a running cell's output goes and its input comes from. Its methods are safe for
// concurrent use, and output keeps the order of the calls. It stays usable after Execute returns,
// for goroutines that outlive their cell: what they write appears under that cell.
type Frontend interface {
	// Stdout and Stderr need no buffering: the kernel batches writes, keeps characters that span
	// writes whole, and limits how much one cell may print. Writes never fail.
	Stdout() io.Writer
	Stderr() io.Writer

	// Display adds an output to the cell.
	Display(d Display)
	// Update replaces every output that was shown with d.ID, in whichever cell.
	Update(d Display)
	// Clear removes the cell's output: at once, or with wait when the next output arrives.
	Clear(wait bool)
	// Page shows help text in the client's pager, when the cell ends.
	Page(data Bundle)

	// OpenComm opens a comm to a target that the client has. The data and metadata must marshal to JSON objects.
	OpenComm(target string, data, metadata any, receive Receiver) Comm

	// Input asks the user for a line, which comes without its newline. It returns ErrNoInput if
	// nobody can be asked, io.EOF if the user ended the input, and ctx's error on an interrupt.
	Input(ctx context.Context, prompt string, password bool) (string, error)
}

// ErrNoInput is returned by Frontend.Input under a client such as nbconvert, and after the cell ends.
var ErrNoInput = errors.New("this client cannot ask for input")

// Bundle holds one value in several forms, by MIME type; "text/plain" should be among them.
// Values go out as JSON: a string for text and SVG, a []byte for PNG and PDF (it becomes base64),
// and anything that marshals for a JSON type.
type Bundle = map[string]any

// Display is one rich output.
type Display struct {
	Data     Bundle
	Metadata map[string]any
	ID       string // names the output for later updates; may be empty
}

// Error is a cell's failure in the form that a notebook shows.
type Error struct {
	Name  string // the kind of failure: "CompileError", "Panic", "Interrupted"
	Value string // the message
	// Traceback is all that JupyterLab shows, so it should include the message. Its lines may hold
	// ANSI colours. If it is empty, the kernel shows Name and Value.
	Traceback []string
}

func (e *Error) Error() string { return e.Name + ": " + e.Value }

// Completions are candidates to replace code[Start:End].
type Completions struct {
	Start, End int
	Matches    []Match
}

// Match is one candidate.
type Match struct {
	Text string
	// Type chooses JupyterLab's icon: "function", "variable", "constant", "type", "module",
	// "property", "keyword", "magic" or "path".
	Type      string
	Signature string // shown beside the text; may be empty
}

// Completeness is the answer to IsComplete.
type Completeness string

// The values are the protocol's own.
const (
	Complete   Completeness = "complete"   // ready to run
	Incomplete Completeness = "incomplete" // another line could finish it
	Invalid    Completeness = "invalid"    // wrong whatever follows; running it shows why
	Unknown    Completeness = "unknown"
)
