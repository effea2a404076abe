package display

import (
	"fmt"
	"html"
	"maps"
	"slices"
	"strconv"
	"strings"

	"loopbook/internal/files"
	"loopbook/internal/textgrid"
)

// A Source is highlighted code. Its lines are numbered if it has marks, a gutter or a FirstLine, and
// copying the code from a notebook leaves all of those behind.
type Source struct {
	Title     string
	Text      string
	Language  string // "c" (the default), "opencl", "cuda", "go", or "text" for no highlighting
	FirstLine int    // the number of Text's first line; 0 means 1
	Marks     []Mark
	Gutter    Gutter
	// Context, if positive, leaves out lines further than this from any mark or gutter figure.
	Context int
}

// A Mark points at a line of a [Source].
type Mark struct {
	Line   int
	Column int // the first byte to underline, from 1; 0 marks only the line
	Length int // bytes to underline; 0 means the word at Column
	Tone   Tone
	Note   string // shown under the line
}

// A Gutter puts a figure beside lines of a [Source], such as misses or live registers.
type Gutter struct {
	Name   string
	Values map[int]float64 // by line number
	Unit   Unit
	Heat   bool    // shade the whole line, in place of a bar
	Limit  float64 // if positive, figures above it are drawn in the Bad tone
}

// Display shows the source.
func (s Source) Display() View {
	return captioned(s.Title, View{text: s.text, html: s.html, saved: saved{listing: &s}}, "")
}

// String returns the source as plain text, with marks as a compiler prints them.
func (s Source) String() string { return s.Display().String() }

// A sourceLine is a line that is shown.
type sourceLine struct {
	index, number int
	text          string
	marks         []Mark
	figure        string
	share         float64 // of the gutter's largest figure
	overLimit     bool
	afterGap      bool
}

func (s Source) cleanText() string {
	text := strings.ReplaceAll(files.Text(s.Text), "\r\n", "\n")
	return strings.TrimSuffix(text, "\n")
}

// lines returns the lines to show, and the marks that point at no line of the text.
func (s Source) lines() (shown []sourceLine, stray []Mark) {
	texts, first := strings.Split(s.cleanText(), "\n"), max(1, s.FirstLine)
	marks := map[int][]Mark{}
	for _, mark := range s.Marks {
		if mark.Line < first || mark.Line >= first+len(texts) {
			stray = append(stray, mark)
		} else {
			marks[mark.Line] = append(marks[mark.Line], mark)
		}
	}
	largest := 0.0
	for _, value := range s.Gutter.Values {
		if isFinite(value) {
			largest = max(largest, value)
		}
	}
	interesting := slices.AppendSeq(slices.Collect(maps.Keys(marks)), maps.Keys(s.Gutter.Values))
	slices.Sort(interesting)
	for i, text := range texts {
		line := sourceLine{index: i, number: first + i, text: text, marks: marks[first+i]}
		if s.Context > 0 && len(interesting) > 0 && !isNear(interesting, line.number, s.Context) {
			continue
		}
		if value, ok := s.Gutter.Values[line.number]; ok {
			line.figure = s.Gutter.Unit.Format(value)
			line.overLimit = s.Gutter.Limit > 0 && value > s.Gutter.Limit
			if value > 0 && largest > 0 {
				line.share = min(1, value/largest)
			}
		}
		if len(shown) == 0 && len(interesting) > 0 && line.number < interesting[0] && strings.TrimSpace(text) == "" {
			continue // such as the line of a cell's magic
		}
		line.afterGap = len(shown) > 0 && shown[len(shown)-1].index != i-1
		shown = append(shown, line)
	}
	return shown, stray
}

func isNear(sorted []int, number, distance int) bool {
	i, _ := slices.BinarySearch(sorted, number-distance)
	return i < len(sorted) && sorted[i]-number <= distance
}

// extent returns the bytes of the line that the mark underlines.
func (m Mark) extent(line string) (start, end int) {
	if m.Column <= 0 {
		return 0, 0
	}
	start = min(m.Column-1, len(line))
	if m.Length > 0 {
		return start, start + min(m.Length, len(line)-start)
	}
	end = len(line) - len(strings.TrimLeftFunc(line[start:], isWordRune))
	return start, min(max(end, start+1), len(line))
}

func (m Mark) strayNote() string { return fmt.Sprintf("line %d: %s", m.Line, m.Note) }

const tabAsSpaces = "    "

func expandTabs(text string) string { return strings.ReplaceAll(text, "\t", tabAsSpaces) }

func (s Source) isNumbered() bool {
	return len(s.Marks) > 0 || len(s.Gutter.Values) > 0 || s.FirstLine > 0
}

func (s Source) text() string {
	if !s.isNumbered() {
		return s.cleanText()
	}
	lines, stray := s.lines()
	numberWidth, figureWidth := 1, 0
	for _, line := range lines {
		numberWidth = max(numberWidth, len(strconv.Itoa(line.number)))
		figureWidth = max(figureWidth, textgrid.Width(line.figure))
	}
	margin := func(line sourceLine, number string) string {
		text := textgrid.Right(number, numberWidth) + " | "
		if figureWidth == 0 {
			return text
		}
		const barColumns = 6
		return textgrid.Right(line.figure, figureWidth) + " " + textgrid.Left(textgrid.Bar(line.share, barColumns), barColumns) + " | " + text
	}
	var out []string
	if figureWidth > 0 && s.Gutter.Name != "" {
		out = append(out, s.Gutter.Name)
	}
	for _, line := range lines {
		if line.afterGap {
			out = append(out, margin(sourceLine{}, "…"))
		}
		out = append(out, margin(line, strconv.Itoa(line.number))+expandTabs(line.text))
		for _, mark := range line.marks {
			out = append(out, textgrid.Indent(mark.pointer(line.text), margin(sourceLine{}, "")))
		}
	}
	for _, mark := range stray {
		out = append(out, mark.strayNote())
	}
	for i := range out {
		out[i] = strings.TrimRight(out[i], " ")
	}
	return strings.Join(out, "\n")
}

// pointer returns the carets and the note that go under a line in plain text.
func (m Mark) pointer(line string) string {
	start, end := m.extent(line)
	if m.Column <= 0 {
		start = len(line) - len(strings.TrimLeft(line, " \t"))
		end = start
	}
	carets := strings.Repeat(" ", textgrid.Width(expandTabs(line[:start]))) +
		strings.Repeat("^", max(1, textgrid.Width(expandTabs(line[start:end]))))
	return textgrid.SideBySide([]string{carets, m.Note}, 1)
}

// unselected keeps what is not code out of a selection.
const unselected = "-webkit-user-select:none;user-select:none;"

func (s Source) html() string {
	lines, stray := s.lines()
	tokens := highlight(s.cleanText(), s.Language)
	numberWidth, figureWidth := 1, 0
	for _, line := range lines {
		numberWidth = max(numberWidth, len(strconv.Itoa(line.number)))
		if line.figure != "" {
			figureWidth = max(figureWidth, 10, textgrid.Width(line.figure))
		}
	}
	blankMargin := strings.Repeat(" ", figureWidth+numberWidth+3)
	if figureWidth > 0 {
		blankMargin += "  "
	}
	var out strings.Builder
	// Outside a pre, nbconvert shrinks each run of spaces between two tags to one.
	out.WriteString(`<pre style="margin:0;padding:0;background:none;overflow:auto;white-space:pre;line-height:1.4;font-size:13px;` + monospace + `">`)
	if figureWidth > 0 && s.Gutter.Name != "" {
		out.WriteString("<div>" + span(unselected+mutedText, s.Gutter.Name) + "</div>")
	}
	for _, line := range lines {
		if line.afterGap {
			out.WriteString("<div>" + span(unselected+mutedText, blankMargin+"…") + "</div>")
		}
		s.writeMargin(&out, line, figureWidth, numberWidth)
		if writeTokens(&out, tokens[line.index], line); line.text == "" {
			out.WriteString("<br>")
		}
		out.WriteString("</div>")
		for _, mark := range line.marks {
			if mark.Note != "" {
				indent := expandTabs(line.text[:len(line.text)-len(strings.TrimLeft(line.text, " \t"))])
				fmt.Fprintf(&out, `<div style="`+unselected+`">%s<span style="display:inline-block;white-space:pre-wrap;word-break:normal;max-width:70%%;margin:2px 0;padding:0 6px;border-left:3px solid %s">%s</span></div>`,
					blankMargin+indent, mark.Tone.tint(1), html.EscapeString(mark.Note))
			}
		}
	}
	for _, mark := range stray {
		out.WriteString("<div>" + Status(mark.Tone, mark.strayNote()).HTML() + "</div>")
	}
	return out.String() + "</pre>"
}

// writeMargin opens the line's element, and writes its figure and its number.
func (s Source) writeMargin(out *strings.Builder, line sourceLine, figureWidth, numberWidth int) {
	tone := Info
	if line.overLimit {
		tone = Bad
	} else if s.Gutter.Heat {
		tone = Warning
	}
	switch {
	case s.Gutter.Heat && line.share > 0:
		out.WriteString(`<div style="background-color:` + tone.tint(0.04+0.26*line.share) + `">`)
	case len(line.marks) > 0:
		worst := slices.MaxFunc(line.marks, func(a, b Mark) int { return int(a.Tone - b.Tone) })
		out.WriteString(`<div style="background-color:` + worst.Tone.tint(0.14) + `">`)
	default:
		out.WriteString("<div>")
	}
	if !s.isNumbered() {
		return
	}
	bar := ""
	if !s.Gutter.Heat {
		bar = barBackground(line.share, tone)
	}
	rule := " "
	if figureWidth > 0 {
		out.WriteString(span(unselected+bar, textgrid.Right(line.figure, figureWidth)))
		rule = " │ "
	}
	out.WriteString(span(unselected+mutedText, rule+textgrid.Right(strconv.Itoa(line.number), numberWidth)+"  "))
}

// writeTokens writes a line's code, splitting tokens where an underline starts or ends.
func writeTokens(out *strings.Builder, tokens []token, line sourceLine) {
	offset := 0
	for _, t := range tokens {
		for rest := t.text; rest != ""; {
			length, style := len(rest), t.style
			for _, mark := range line.marks {
				switch start, end := mark.extent(line.text); {
				case offset < start:
					length = min(length, start-offset)
				case offset < end:
					length = min(length, end-offset)
					style = strings.TrimPrefix(t.style+";border-bottom:2px solid "+mark.Tone.tint(1), ";")
				}
			}
			out.WriteString(span(style, expandTabs(rest[:length])))
			rest, offset = rest[length:], offset+length
		}
	}
}
