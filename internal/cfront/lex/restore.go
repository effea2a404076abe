package lex

import (
	"slices"
	"strconv"
	"strings"

	"modernc.org/cc/v4"

	"loopbook/internal/diag"
)

// locate returns where a token stands, or where the macro that made it was used.
func (p *preprocessor) locate(token *cc.Token) (*File, int32) {
	position := token.Position()
	f := p.served[position.Filename]
	if f == nil {
		return nil, 0
	}
	return f.File, int32(min(max(position.Offset-f.shift, 0), len(f.Text)))
}

// restore appends cc's output to tokens, as the tokens and pragmas that the stand-ins stood for.
func (p *preprocessor) restore(tokens []Token, expanded []cc.Token, main *File) []Token {
	placed := p.place(expanded, main)
	keywords := p.keywords()
	var pragmas []*Pragma
	var packing packing
	for i := 0; i < len(placed); i++ {
		t := placed[i]
		if pragma, length := p.pragmaAt(placed[i:], keywords); pragma != nil {
			if i += length - 1; pragma.Text == "pack" {
				packing.apply(pragma.Operand)
			} else {
				pragmas = append(pragmas, pragma)
			}
			continue
		}
		if n := p.noteOf(t.Text); n != nil && n.kind == errorNote {
			// What a missing header would have defined is often just what an #error tests.
			if len(p.Missing) == 0 {
				diag.Raise(n.file.errorAt(int(n.start), strings.TrimSpace("#error "+n.text)))
			}
			continue
		} else if n != nil {
			t.Text = n.text
		}
		if last := len(tokens) - 1; t.Inner && (last < 0 || tokens[last].File != t.File || tokens[last].Start != t.Start) {
			t.Inner = false // only pragmas came before it
		}
		for _, pragma := range slices.Backward(pragmas) {
			pragma.Next, t.Pragmas = t.Pragmas, pragma
		}
		if pragmas, t.Pack = pragmas[:0], packing.now; t.Text == "" {
			return append(tokens, t)
		}
		tokens = appendToken(tokens, t, keywords)
	}
	return tokens
}

// place gives cc's tokens their text and bounds, and ends them with an empty one.
func (p *preprocessor) place(expanded []cc.Token, main *File) []Token {
	placed := make([]Token, 0, len(expanded)+1)
	for i := range expanded {
		f, start := p.locate(&expanded[i])
		if f == nil {
			f = main
		}
		t, source := Token{File: f, Start: start}, expanded[i].Src()
		if stop := int(start) + len(source); stop <= len(f.Text) && f.Text[start:stop] == string(source) && len(source) > 0 &&
			(stop == len(f.Text) || !isWordByte(f.Text[stop]) || !isWordByte(source[0])) {
			t.Text, t.Stop = f.Text[start:stop], int32(stop)
			placed = append(placed, t)
			continue
		}
		text := strings.ReplaceAll(strings.ReplaceAll(string(source), colons, "::"), trueSpelling, "\x00")
		if text == "\x00" || text != "" && !isDigit(text[0]) && text[0] != '.' && text[0] != '"' {
			text = strings.ReplaceAll(text, "\x00", "true")
		}
		text = strings.ReplaceAll(text, "\x00", trueSpelling)
		if text != "" && tokenLength(text) == len(text) {
			t.Text = text
			placed = append(placed, t)
			continue
		}
		for _, word := range scan(text) { // ## may have joined what is not one token
			t.Text = text[word.start:word.stop]
			placed = append(placed, t)
		}
	}
	last := int32(len(strings.TrimRight(main.Text, " \t\n")))
	placed = append(placed, Token{File: main, Start: last, Stop: last})
	for i := 0; i < len(placed)-1; {
		end := i + 1
		for end < len(placed)-1 && placed[end].File == placed[i].File && placed[end].Start == placed[i].Start {
			end++
		}
		if end > i+1 || placed[i].Stop == 0 {
			stop := useEnd(&placed[i], &placed[end])
			for j := i; j < end; j++ {
				placed[j].Stop, placed[j].Inner = stop, j > i
			}
		}
		i = end
	}
	return placed
}

// useEnd returns where the use of a macro ends, given its first token and the one after its last.
func useEnd(first, next *Token) int32 {
	f := first.File
	i := f.wordAt(first.Start)
	if i == len(f.words) {
		return first.Start
	}
	for f.word(i+1) == "(" && (next.File != f || next.Start != f.words[i+1].start) {
		i = f.closing(i + 1)
	}
	return f.words[i].stop
}

func (p *preprocessor) noteOf(text string) *note {
	if number, ok := strings.CutPrefix(text, notePrefix); ok {
		if i, err := strconv.ParseUint(number, 36, 31); err == nil && int(i) < len(p.notes) {
			return &p.notes[i]
		}
	}
	return nil
}

// pragmaAt returns the pragma that tokens start with, if any, and how many of them it takes.
func (p *preprocessor) pragmaAt(tokens []Token, keywords map[string]string) (*Pragma, int) {
	t := tokens[0]
	if t.Text == "" || t.Text[0] != '$' {
		return nil, 0
	}
	if t.Text == pragmaOperator && len(tokens) > 4 && tokens[1].Text == "(" && tokens[3].Text == ")" {
		text := strings.NewReplacer(`\"`, `"`, `\\`, `\`).Replace(strings.TrimSuffix(strings.TrimPrefix(tokens[2].Text, `"`), `"`))
		name, operand := splitOperand(strings.Join(strings.Fields(text), " "))
		return &Pragma{Text: name, Operand: p.Words(operand, t), File: t.File, Start: t.Start, Stop: tokens[3].Stop}, 4
	}
	n := p.noteOf(t.Text)
	if n == nil || n.kind < pragmaNote {
		return nil, 0
	}
	pragma, length := &Pragma{Text: n.text, File: n.file, Start: n.start, Stop: n.stop}, 1
	for depth := 0; n.kind == countedPragmaNote && length < len(tokens)-1; {
		word := tokens[length]
		length++
		if depth += strings.Count(word.Text, "(") - strings.Count(word.Text, ")"); depth == 0 {
			break
		} else if length > 2 {
			word.File, word.Start, word.Stop, word.Inner = n.file, n.start, n.stop, true
			pragma.Operand = appendToken(pragma.Operand, word, keywords)
		}
	}
	return pragma, length
}

// packing is the state of #pragma pack.
type packing struct {
	now   uint8
	saved []uint8
}

func (p *packing) apply(operand []Token) {
	if len(operand) == len("()") {
		p.now = 0
	}
	for _, word := range operand {
		if n, err := strconv.ParseUint(word.Text, 0, 8); err == nil && n&(n-1) == 0 {
			p.now = uint8(n)
		} else if word.Text == "push" {
			p.saved = append(p.saved, p.now)
		} else if last := len(p.saved) - 1; word.Text == "pop" && last >= 0 {
			p.now, p.saved = p.saved[last], p.saved[:last]
		}
	}
}
