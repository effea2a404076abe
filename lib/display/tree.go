package display

import (
	"html"
	"strings"
)

// maxTreeDepth bounds what is shown of a tree, which may contain itself.
const maxTreeDepth = 100

// A Tree is an item with items under it, such as a loop and its body.
type Tree struct {
	Label    string // in a fixed-width font
	Note     string // in grey, after the label
	Children []Tree
}

// Display shows the tree with a line for each item. A root without a label
// is left out, which shows its children as a forest.
func (t Tree) Display() View {
	return View{
		text: func() string {
			var lines []string
			t.visit(func(branches string, item Tree) {
				lines = append(lines, strings.TrimRight(branches+item.Label+"  "+item.Note, " "))
			})
			return strings.Join(lines, "\n")
		},
		html: func() string {
			var out strings.Builder
			t.visit(func(branches string, item Tree) {
				out.WriteString(span(mutedText, branches) + html.EscapeString(item.Label))
				if item.Note != "" {
					out.WriteString("  " + span(mutedText, item.Note))
				}
				out.WriteByte('\n')
			})
			return `<pre style="margin:0;line-height:1.25;font-size:13px">` + out.String() + `</pre>`
		},
	}
}

// String returns the tree as plain text.
func (t Tree) String() string { return t.Display().String() }

// visit calls line for each item in order, with the branches drawn to its left.
func (t Tree) visit(line func(branches string, item Tree)) {
	var walk func(item Tree, branches, below string, depth int)
	walk = func(item Tree, branches, below string, depth int) {
		line(branches, item)
		if depth == maxTreeDepth && len(item.Children) > 0 {
			line(below+"└─ ", Tree{Label: "…"})
			return
		}
		for i, child := range item.Children {
			if i < len(item.Children)-1 {
				walk(child, below+"├─ ", below+"│  ", depth+1)
			} else {
				walk(child, below+"└─ ", below+"   ", depth+1)
			}
		}
	}
	roots := []Tree{t}
	if t.Label == "" && t.Note == "" {
		roots = t.Children
	}
	for _, root := range roots {
		walk(root, "", "", 0)
	}
}

// span returns text as HTML in a style.
func span(style, text string) string {
	if style == "" || text == "" {
		return html.EscapeString(text)
	}
	return `<span style="` + style + `">` + html.EscapeString(text) + `</span>`
}
