package display

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"html"
	"image"
	"reflect"
	"slices"
	"strings"

	"loopbook/lib/display/internal/canvas"
)

// A Displayer is a value that knows how to show itself.
type Displayer interface {
	Display() View
}

// A View is something ready to be shown. Each of its forms is rendered only
// when asked for, so printing a result never draws its plots.
// The zero View shows nothing.
type View struct {
	text  func() string
	html  func() string // nil: the text, preformatted
	media func() Bundle // nil, or further forms such as SVG or PNG

	drawings func() []*canvas.Canvas // nil, or the printed form of a view with a figure

	saved

	// mediaSuffices says that, shown alone, the view needs no HTML.
	mediaSuffices bool
}

// saved holds the first part of each kind in a view, for [Save].
type saved struct {
	table   *Table
	figure  func() *canvas.Canvas
	listing *Source
}

func firstParts(views ...View) (first saved) {
	for _, view := range slices.Backward(views) {
		first.table, first.listing = cmp.Or(view.table, first.table), cmp.Or(view.listing, first.listing)
		if view.figure != nil {
			first.figure = view.figure
		}
	}
	return first
}

// A Bundle holds the forms of one value by MIME type, as Jupyter sends them.
// Binary forms are in base64.
type Bundle map[string]string

// Display returns v, which makes a View a [Displayer].
func (v View) Display() View { return v }

// String returns the plain-text form, with no final newline.
func (v View) String() string {
	if v.text == nil {
		return ""
	}
	return v.text()
}

// HTML returns the HTML form, a self-contained fragment.
func (v View) HTML() string {
	switch {
	case v.html != nil:
		return v.html()
	case v.text != nil:
		return preformatted(v.text())
	}
	return ""
}

func (v View) isZero() bool { return v.text == nil }

// Render returns every form of a value. The bundle always has "text/plain".
// A panic in one of the value's methods is reported there.
func Render(value any) (bundle Bundle) {
	defer func() {
		if cause := recover(); cause != nil {
			bundle = Bundle{"text/plain": fmt.Sprintf("cannot show this %T: panic: %v", value, cause)}
		}
	}()
	view := Of(value)
	bundle = Bundle{}
	if view.media != nil {
		bundle = view.media()
	}
	bundle["text/plain"] = view.String()
	if view.html != nil && !view.mediaSuffices {
		// The classes keep MathJax from reading two dollar signs as a formula.
		bundle["text/html"] = `<div class="tex2jax_ignore mathjax_ignore">` + view.html() + `</div>`
	}
	if view.drawings != nil {
		// Export through LaTeX takes this form; if it is missing, it takes the text.
		if pdf, err := canvas.PDF(view.drawings()...); err == nil {
			bundle["application/pdf"] = base64.StdEncoding.EncodeToString(pdf)
		}
	}
	return bundle
}

// Of returns the view of any value. The first rule that fits applies:
//
//   - a [Displayer] shows itself;
//   - an [image.Image] is shown inline;
//   - an error or a [fmt.Stringer] is shown as its text;
//   - a map, or a slice of structs, is shown as a [Table];
//   - anything else is printed as by %v, shortened if it is very long.
func Of(value any) View {
	if isNil(value) {
		return Text("<nil>")
	}
	switch v := value.(type) {
	case Displayer:
		return v.Display()
	case image.Image:
		return imageView(v)
	case error, fmt.Stringer:
		return Text(fmt.Sprint(v))
	}
	if v := reflect.ValueOf(value); isTabular(v) {
		if table, err := TableOf(value); err == nil {
			return table.Display()
		}
	}
	return Text(plain(value))
}

func isNil(value any) bool {
	v := reflect.ValueOf(value)
	return !v.IsValid() || v.Kind() == reflect.Pointer && v.IsNil()
}

// Text shows text as it is, in a fixed-width font.
func Text(text string) View {
	return View{text: func() string { return strings.TrimSuffix(text, "\n") }}
}

// HTML shows markup, which it does not escape, or text where HTML cannot be shown.
func HTML(markup, text string) View {
	return View{text: Text(text).text, html: func() string { return markup }}
}

// Markdown shows formatted prose. Inside a [Stack] or a [Row] it is shown as its source.
func Markdown(source string) View {
	view := Text(source)
	view.media = func() Bundle { return Bundle{"text/markdown": source} }
	return view
}

// SVG shows a drawing, or text where pictures cannot be shown.
func SVG(document, text string) View {
	view := HTML(imageTag("image/svg+xml", []byte(document), text), text)
	view.media = func() Bundle { return Bundle{"image/svg+xml": document} }
	return view
}

// imageTag embeds a picture in the one way that untrusted notebooks render.
func imageTag(mime string, data []byte, description string) string {
	firstLine, _, _ := strings.Cut(description, "\n")
	return fmt.Sprintf(`<img src="data:%s;base64,%s" alt="%s">`,
		mime, base64.StdEncoding.EncodeToString(data), html.EscapeString(firstLine))
}

func preformatted(text string) string {
	return `<pre style="margin:0;font-size:13px">` + html.EscapeString(text) + `</pre>`
}
