package display

import (
	"fmt"
	"html"
	"strings"

	"loopbook/internal/lists"
	"loopbook/internal/textgrid"
)

// A Tone says how a piece of news should be taken.
type Tone int

// The tones. The zero Tone is neutral.
const (
	Info Tone = iota
	Good
	Warning
	Bad
)

// Colours for HTML. Untrusted notebooks lose style sheets and with them the
// theme, so each is either translucent or a mid-tone legible on white and black.
const (
	mutedText = "color:#808080"
	monospace = "font-family:Menlo,Consolas,'DejaVu Sans Mono',monospace"
)

// tint returns the tone's colour at an opacity.
func (t Tone) tint(opacity float64) string {
	channels := "59,130,214"
	switch t {
	case Good:
		channels = "0,158,115"
	case Warning:
		channels = "230,159,0"
	case Bad:
		channels = "226,74,51"
	case Info:
	}
	return fmt.Sprintf("rgba(%s,%.2f)", channels, opacity)
}

// Title is a heading.
func Title(text string) View {
	return HTML(`<div style="font-weight:bold">`+html.EscapeString(text)+`</div>`, text)
}

// Note is a remark in small grey type, such as how a figure was obtained.
func Note(text string) View { return prose("font-size:90%;"+mutedText, text) }

// Paragraph is ordinary prose.
func Paragraph(text string) View { return prose("", text) }

// Status is a verdict on a coloured ground. It also serves as a table cell.
// The text should carry the meaning without the colour.
func Status(tone Tone, text string) View {
	return HTML(fmt.Sprintf(`<span style="background-color:%s;padding:1px 6px;border-radius:3px;%s">%s</span>`,
		tone.tint(0.22), wrapping(text), html.EscapeString(text)), text)
}

// Code is a short piece of code, for a table cell or a line of its own.
func Code(text string) View {
	return HTML(`<span style="`+wrapping(text)+";"+monospace+`">`+html.EscapeString(text)+`</span>`, text)
}

// wrapping keeps a short label whole, where a long cell beside it would squeeze it.
func wrapping(text string) string {
	const shortLabel = 40
	if len(text) <= shortLabel {
		return "white-space:pre"
	}
	return "white-space:pre-wrap"
}

func prose(style, text string) View {
	if text == "" {
		return View{}
	}
	return HTML(`<div style="white-space:pre-wrap;`+style+`">`+html.EscapeString(text)+`</div>`, text)
}

// failure stands in for something that cannot be drawn.
func failure(err error) View { return Status(Bad, err.Error()) }

// Stack shows values one above another. It leaves out nil and the zero [View],
// and shows a string as a [Paragraph].
func Stack(parts ...any) View {
	views := viewsOf(parts)
	if len(views) == 0 {
		return View{}
	}
	if len(views) == 1 {
		return views[0]
	}
	return View{
		text: func() string {
			var out strings.Builder
			previousIsTall := false
			for i, view := range views {
				text := view.String()
				if i > 0 {
					out.WriteByte('\n')
				}
				if previousIsTall {
					out.WriteByte('\n')
				}
				out.WriteString(text)
				previousIsTall = strings.Contains(text, "\n")
			}
			return out.String()
		},
		html:     func() string { return wrapEach(views, "margin:0 0 6px 0") },
		drawings: drawingsOf(views...),
		saved:    firstParts(views...),
	}
}

// rowColumns is the widest that a Row's text may be before it is stacked instead.
const rowColumns = 120

// Row shows values side by side, wrapping when they do not fit.
// It treats its parts as [Stack] does.
func Row(parts ...any) View {
	views := viewsOf(parts)
	if len(views) == 0 {
		return View{}
	}
	return View{
		text: func() string {
			blocks := lists.Map(views, View.String)
			if joined := textgrid.SideBySide(blocks, 4); textgrid.Width(joined) <= rowColumns {
				return joined
			}
			return strings.Join(blocks, "\n\n")
		},
		html: func() string {
			return wrapEach(views, "display:inline-block;vertical-align:top;max-width:100%;margin:0 24px 6px 0")
		},
		drawings: drawingsOf(views...),
		saved:    firstParts(views...),
	}
}

// Details shows a summary that unfolds to the parts when clicked.
// The text form is always unfolded.
func Details(summary string, parts ...any) View {
	body := Stack(parts...)
	return View{
		text: func() string { return summary + "\n" + textgrid.Indent(body.String(), "  ") },
		html: func() string {
			return `<details><summary style="cursor:pointer">` + html.EscapeString(summary) +
				`</summary><div style="margin:6px 0 0 16px">` + body.HTML() + `</div></details>`
		},
		drawings: drawingsOf(Text(summary), body),
		saved:    body.saved,
	}
}

func viewsOf(parts []any) []View {
	var views []View
	for _, part := range parts {
		var view View
		if text, ok := part.(string); ok {
			view = Paragraph(text)
		} else if !isNil(part) {
			view = Of(part)
		}
		if !view.isZero() {
			views = append(views, view)
		}
	}
	return views
}

func wrapEach(views []View, style string) string {
	var out strings.Builder
	for _, view := range views {
		fmt.Fprintf(&out, `<div style="%s">%s</div>`, style, view.HTML())
	}
	return out.String()
}

// captioned puts a title above a view and a note below it, where they are not empty.
func captioned(title string, body View, note string) View {
	var heading View
	if title != "" {
		heading = Title(title)
	}
	return Stack(heading, body, Note(note))
}
