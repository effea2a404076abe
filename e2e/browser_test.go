package e2e

import (
	"fmt"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

// The cells of the notebook that TestJupyterLab works through.
const (
	cellDeclare = iota
	cellTable
	cellPlot
	cellRecall
	cellSpin
	cellTick
	cellAsk
	cellFlood
	cellComplete
	cellInspect
	cellSlider
)

var labCells = []code{
	cellDeclare:  {source: "import (\"fmt\"; \"strings\"; \"time\")\nanswer := 6 * 7\nfmt.Println(\"declared\")"},
	cellTable:    {source: "type row struct { Array string; Misses int }\n[]row{{\"<script>A</script>\", 1200}, {\"B\", 34}}"},
	cellPlot:     {source: "display.Line([]float64{1, 2, 3}, []float64{1, 4, 9})"},
	cellRecall:   {source: "answer"},
	cellSpin:     {source: "fmt.Println(\"spinning\")\nfor {}"},
	cellTick:     {source: "for i := 0; ; i++ { fmt.Println(\"tick\", i); time.Sleep(300 * time.Millisecond) }"},
	cellAsk:      {source: "var name string\nfmt.Scanln(&name)\nfmt.Println(\"hello,\", name)"},
	cellFlood:    {source: "for range 40 { fmt.Print(strings.Repeat(\"\\r\"+strings.Repeat(\"x\", 999), 100)) }\nfmt.Println(\"\\nflooded\")"},
	cellComplete: {source: "strings.Trim"},
	cellInspect:  {source: "strings.Fields"},
	cellSlider: {source: `display.Interact(func(n int, unit string, twice bool) any {
		for n == 4 { time.Sleep(time.Hour) }
		if twice { n *= 2 }
		return display.Stack(fmt.Sprint(n*n, " ", unit), display.Line([]float64{0, 1}, []float64{0, float64(n)}))
	}, display.Range("n", 1, 9, 1).At(3), display.Choice("unit", "<b>lines", "bytes"), display.Switch("twice"))`},
}

// TestJupyterLab is one sitting at a notebook: each step relies on those before it.
func TestJupyterLab(t *testing.T) {
	t.Parallel()
	l := startLab(t)
	l.writeNotebook("sitting.ipynb", labCells...)
	l.open("sitting.ipynb")
	l.awaitIdle()

	for _, cell := range []int{cellDeclare, cellTable, cellPlot} {
		l.runCell(cell)
	}
	l.awaitOutput(cellDeclare, "declared")
	l.seeTableAndPlot()
	l.completeAndInspect()
	l.answerAPrompt()
	l.workTheControls()
	l.floodPastTheServersRateLimit()
	l.interruptAndGoOn()
	l.reloadDuringOutput()
	l.restart()

	// A notebook that was run elsewhere is untrusted, and JupyterLab sanitizes its HTML.
	l.writeNotebook("untrusted.ipynb", labCells[:cellPlot+1]...)
	l.execute("untrusted.ipynb")
	l.open("untrusted.ipynb")
	l.await("panel.model.cells.get(%d).trusted === false", cellPlot)
	l.seeTableAndPlot()

	l.runTheTour()
}

// runTheTour uses "Run All Cells", which has to go on past the cell that shows a refusal.
func (l *lab) runTheTour() {
	l.run(programPath(), "examples", ".")
	l.open("tour.ipynb")
	l.awaitIdle()
	script[chromedp.Void](l, `await app.commands.execute("notebook:clear-all-cell-outputs");
		await app.commands.execute("notebook:run-all-cells")`)
	l.await(`["fewer misses", "is illegal", "is in scratch", "Compulsory"].every(text =>
		panel.content.widgets.some(cell => cell.outputArea?.node.innerText.includes(text)))`)
}

func (l *lab) seeTableAndPlot() {
	l.await(`output(%d).querySelector("table")?.innerText.includes("<script>A</script>")`, cellTable)
	l.await(`output(%d).querySelector("img")?.naturalWidth > 200`, cellPlot)
}

func (l *lab) completeAndInspect() {
	l.edit(cellComplete)
	l.do(chromedp.KeyEvent(kb.Tab))
	l.await(`[...document.querySelectorAll(".jp-Completer-item")].some(item => /TrimSpace\s*function/.test(item.innerText))`)
	l.do(chromedp.KeyEvent(kb.Escape))

	l.edit(cellInspect)
	l.do(chromedp.KeyEvent(kb.Tab, chromedp.KeyModifiers(kb.ModifierShift)))
	l.await(`document.querySelector(".jp-Tooltip")?.innerText.includes("Fields(s string) []string")`)
	l.do(chromedp.KeyEvent(kb.Escape))
}

func (l *lab) workTheControls() {
	l.runCell(cellSlider)
	l.await(`output(%d).querySelector(".noUi-handle")`, cellSlider)
	l.awaitOutput(cellSlider, "9 <b>lines")
	l.slideRight()
	l.await(`output(%d).querySelector(".widget-html [style*=opacity]")`, cellSlider) // it would take an hour
	l.slideRight()
	l.awaitOutput(cellSlider, "25 <b>lines")
	l.await(`!output(%d).innerText.includes("9 <b>lines") && output(%[1]d).querySelector(".widget-html img").naturalWidth > 200`, cellSlider)
	l.do(chromedp.Click(chromedp.CSS(".widget-checkbox input")), chromedp.SendKeys(chromedp.CSS(".widget-dropdown select"), "b"))
	l.awaitOutput(cellSlider, "100 bytes")
}

func (l *lab) slideRight() {
	l.do(chromedp.SendKeys(chromedp.CSS(".noUi-handle"), kb.ArrowRight))
}

func (l *lab) answerAPrompt() {
	l.runCell(cellAsk)
	l.await(`document.querySelector(".jp-Stdin-input")`)
	l.do(chromedp.SendKeys(chromedp.CSS(".jp-Stdin-input"), "Ada"+kb.Enter))
	l.awaitOutput(cellAsk, "hello, Ada")
}

func (l *lab) floodPastTheServersRateLimit() {
	l.runCell(cellFlood)
	l.awaitOutput(cellFlood, "flooded")
	l.await(`!output(%d).innerText.includes("rate exceeded")`, cellFlood)
}

func (l *lab) interruptAndGoOn() {
	l.runCell(cellSpin)
	l.awaitOutput(cellSpin, "spinning")
	l.interrupt()
	l.await(`/interrupted/i.test(output(%d).innerText)`, cellSpin)
	l.runCell(cellRecall)
	l.awaitOutput(cellRecall, "42")
}

// interrupt returns when the cell has ended, which is when the shell channel answers again.
func (l *lab) interrupt() {
	script[chromedp.Void](l, `await app.commands.execute("notebook:interrupt-kernel");
		await panel.sessionContext.session.kernel.requestKernelInfo()`)
}

func (l *lab) reloadDuringOutput() {
	script[chromedp.Void](l, fmt.Sprintf("panel.model.cells.get(%d).outputs.clear(); await panel.context.save()", cellRecall))
	l.runCell(cellTick)
	l.awaitOutput(cellTick, "tick 3")
	l.open("sitting.ipynb")
	l.interrupt()
	l.runCell(cellRecall)
	l.awaitOutput(cellRecall, "42")
	l.awaitOutput(cellSlider, "100 bytes") // the controls outlive a reload
	l.slideRight()
	l.awaitOutput(cellSlider, "144 bytes")
}

func (l *lab) restart() {
	script[chromedp.Void](l, "await panel.sessionContext.restartKernel()")
	l.awaitIdle()
	l.runCell(cellRecall)
	l.awaitOutput(cellRecall, "undefined: answer")
	l.open("sitting.ipynb")
	l.awaitOutput(cellSlider, "9 <b>lines") // the first result outlives the kernel
}
