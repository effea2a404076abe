package predict_test

import (
	"cmp"
	"encoding/csv"
	"encoding/json"
	"flag"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"loopbook/internal/args"
	"loopbook/lib/display"
	"loopbook/lib/loop"
	"loopbook/lib/machine"
	"loopbook/lib/predict"
)

var (
	measure = flag.String("measure", "", "time this set of nests on this computer, and rewrite its table; or with host, rewrite the machine file")
	report  = flag.String("report", "", "list each case of this set")
	plots   = flag.Bool("plots", false, "redraw the manual's plots")
)

// A trial is a measured case and its prediction.
type trial struct {
	label                         string
	measured, predicted, roofline float64
}

func readTable(t testing.TB, set string) (rows []map[string]string) {
	file, err := os.ReadFile(filepath.Join("testdata", set+".tsv"))
	check(t, err)
	reader := csv.NewReader(strings.NewReader(string(file)))
	reader.Comma = '\t'
	records, err := reader.ReadAll()
	check(t, err)
	for _, record := range records[1:] {
		row := map[string]string{}
		for i, name := range records[0] {
			row[name] = record[i]
		}
		rows = append(rows, row)
	}
	return rows
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// caseOf returns a row's program, with its launch if it has one.
func caseOf(t testing.TB, file *loop.Program, row map[string]string) (*loop.Program, loop.Args) {
	given, err := args.ParseFlags(strings.Fields(row["arguments"]))
	check(t, err)
	p, err := file.Func(row["function"] + row["kernel"])
	check(t, err)
	if row["kernel"] != "" {
		var l loop.Launch
		_, _ = fmt.Sscanf(row["grid"], "%d,%d,%d", &l.Grid, &l.GridY, &l.GridZ)
		_, _ = fmt.Sscanf(row["block"], "%d,%d,%d", &l.Block, &l.BlockY, &l.BlockZ)
		p = must(p.Launched(l))
	}
	return p, given
}

func readSet(t testing.TB, set string) (machine.Machine, *loop.Program, []map[string]string) {
	m, source, rows := machine.H100, set+".cu", readTable(t, set)
	if strings.HasSuffix(set, "nests") {
		m, source = must(machine.Load("testdata/host.json")), set+".c"
	}
	file, err := loop.ReadFile(t.Context(), filepath.Join("testdata", source), loop.Entry(rows[0]["function"]+rows[0]["kernel"]))
	check(t, err)
	return m, file, rows
}

func trials(t testing.TB, set string) (all []trial) {
	m, file, rows := readSet(t, set)
	for _, row := range rows {
		p, given := caseOf(t, file, row)
		label, start := strings.Join(strings.Fields(p.Name()+" "+row["grid"]+" "+row["block"]+" "+row["arguments"]), " "), time.Now()
		prediction, err := predict.Time(t.Context(), m, given, p)
		if err != nil {
			t.Errorf("%s: %v", label, err)
			continue
		}
		one := trial{label, must(strconv.ParseFloat(row["seconds"], 64)), prediction.Seconds, plainRoofline(m, prediction)}
		if all = append(all, one); *report == set {
			var parts []string
			slices.SortStableFunc(prediction.Parts, func(a, b predict.Part) int { return cmp.Compare(b.Alone, a.Alone) })
			for _, part := range prediction.Parts[:min(len(prediction.Parts), 4)] {
				parts = append(parts, fmt.Sprintf("%s %.2f", part.Bound, part.Alone/one.measured))
			}
			fmt.Printf("%5.2f %9.1f us %-56.56s %s (%.1f s)\n", one.predicted/one.measured, one.measured*1e6, label, strings.Join(parts, ", "), time.Since(start).Seconds())
		}
	}
	return all
}

// plainRoofline is the longer of the flops at the peak for floats and of the data, read once, at memory's bandwidth.
func plainRoofline(m machine.Machine, p *predict.Prediction) float64 {
	cores, bandwidth := float64(m.Cores), m.Memory.Bandwidth
	if m.GPU == nil && p.Threads == 1 {
		cores, bandwidth = 1, m.Costs["core_memory_bytes"]*m.ClockGHz
	}
	return max(p.Flops/(2*m.FlopsPerCycle*cores*m.ClockGHz), p.Footprint/bandwidth) / 1e9
}

// score returns the median error, the share within a factor of two, and the share of the pairs that
// differ by 1.5 to 10 times which are put in the right order.
func score(all []trial, estimate func(trial) float64) (median, close, ordered float64) {
	var errors []float64
	var pairs float64
	for _, a := range all {
		ratio := estimate(a) / a.measured
		if errors = append(errors, math.Abs(ratio-1)); ratio >= 0.5 && ratio <= 2 {
			close++
		}
		for _, b := range all {
			if apart := b.measured / a.measured; apart >= 1.5 && apart <= 10 {
				if pairs++; estimate(b) > estimate(a) {
					ordered++
				}
			}
		}
	}
	slices.Sort(errors)
	return (errors[len(errors)/2] + errors[(len(errors)-1)/2]) / 2, close / float64(len(all)), ordered / pairs
}

func TestPredictionsAgainstMeasurements(t *testing.T) {
	sets := map[string]float64{"aside": 0.2, "aside_nests": 0.3}
	if *report != "" {
		sets = map[string]float64{*report: 0.3}
	}
	for set, limit := range sets {
		all := trials(t, set)
		median, close, ordered := score(all, func(a trial) float64 { return a.predicted })
		plainMedian, plainClose, plainOrdered := score(all, func(a trial) float64 { return a.roofline })
		const figures = "median error %.1f%%, %.1f%% within a factor of two, %.1f%% of pairs in order"
		t.Logf("%s, %d cases: "+figures+"; a plain roofline: "+figures, set, len(all), 100*median, 100*close, 100*ordered, 100*plainMedian, 100*plainClose, 100*plainOrdered)
		if median > limit || close < 0.9 || ordered < 0.9 {
			t.Errorf("%s: "+figures, set, 100*median, 100*close, 100*ordered)
		}
		if *plots {
			check(t, display.Save("../../docs/predict-"+map[string]string{"aside": "gpu", "aside_nests": "cpu"}[set]+".svg", plot(set, all)))
		}
	}
}

func plot(set string, all []trial) display.Plot {
	model, roof := display.Series{Name: "predict.Time", Points: true}, display.Series{Name: "plain roofline", Points: true}
	const least, most = 1e-6, 1.0
	for _, a := range all {
		model.X, model.Y = append(model.X, a.measured), append(model.Y, a.predicted)
		roof.X, roof.Y = append(roof.X, a.measured), append(roof.Y, max(a.roofline, least))
	}
	axis := func(label string) display.Axis {
		return display.Axis{Label: label, Unit: display.Seconds, Log: 10, Min: least, Max: most}
	}
	return display.Plot{
		Title: map[string]string{"aside": "Kernels on an H100", "aside_nests": "Nests on a calibrated Zen 5"}[set],
		X:     axis("measured"), Y: axis("predicted"), Width: 440, Height: 420,
		Series: []display.Series{model, roof, {Name: "exact", X: []float64{least, most}, Y: []float64{least, most}, Dashed: true}},
	}
}

// With -measure, this records what the test above compares with. A time that is in the table stays if it is shorter.
func TestMeasure(t *testing.T) {
	switch *measure {
	case "":
		t.Skip("it only runs with -measure")
	case "host":
		check(t, os.WriteFile("testdata/host.json", must(json.MarshalIndent(must(predict.Calibrate(t.Context())), "", " ")), 0o600))
		return
	}
	_, file, rows := readSet(t, *measure)
	table := "function\targuments\tseconds\n"
	for _, row := range rows {
		p, given := caseOf(t, file, row)
		benchmark, err := loop.Bench(t.Context(), given, p)
		if err != nil {
			t.Errorf("%s: %v", p.Name(), err)
			continue
		}
		seconds := benchmark.Programs[0].Seconds
		if before, err := strconv.ParseFloat(row["seconds"], 64); err == nil {
			seconds = min(seconds, before)
		}
		table += fmt.Sprintf("%s\t%s\t%.4g\n", row["function"], row["arguments"], seconds)
	}
	check(t, os.WriteFile(filepath.Join("testdata", *measure+".tsv"), []byte(table), 0o600))
}
