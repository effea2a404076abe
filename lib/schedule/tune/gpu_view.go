package tune

import (
	"fmt"
	"slices"
	"strings"

	"loopbook/lib/display"
)

// Table returns a row for each candidate, with the reason that it lost.
func (c *Candidates) Table() *display.Table {
	best := c.Ranked[0]
	staged := "Depth"
	if best.sizes.steps > 0 {
		staged = "Time steps"
	}
	columns := []string{"Block", "Per thread", staged, "Registers", "Shared,bytes", "Waves", "Blocks", "L2 traffic,bytes", "Cost,times,bar", "Measured,seconds", "Verdict"}
	const measured = 9
	if best.Seconds == 0 {
		columns = slices.Delete(columns, measured, measured+1)
	}
	table := display.NewTable(columns...)
	table.Title, table.Note = "Sizes for "+c.Kernel, c.Method
	for i, candidate := range c.Ranked {
		s := candidate.sizes
		row := []any{
			pair(s.block), pair(s.perThread), known(max(s.depth, s.steps)), known(candidate.Registers), known(candidate.SharedBytes), known(candidate.Occupancy),
			known(candidate.Blocks), known(candidate.L2Bytes), known(candidate.Cycles / best.Cycles), known(candidate.Seconds), c.verdict(i),
		}
		if best.Seconds == 0 {
			row = slices.Delete(row, measured, measured+1)
		}
		table.Add(row...)
	}
	return table
}

func (c *Candidates) verdict(i int) any {
	best, candidate := c.Ranked[0], c.Ranked[i]
	switch {
	case i == 0:
		return display.Status(display.Good, "chosen")
	case candidate.Dropped != "":
		return display.Status(display.Bad, strings.TrimPrefix(candidate.Dropped, c.Kernel+" "))
	case candidate.Seconds > 0:
		return "measured slower"
	case candidate.Blocks < min(best.Blocks, c.cores):
		return "too few blocks for the cores"
	case float64(candidate.L2Bytes) > 1.1*float64(best.L2Bytes):
		return "more traffic"
	case candidate.Occupancy < best.Occupancy:
		return "fewer waves"
	}
	return "predicted to be slower"
}

func pair(sizes [2]int) string {
	if sizes[1] == 0 {
		return fmt.Sprint(sizes[0])
	}
	return fmt.Sprintf("%d×%d", sizes[0], sizes[1])
}

// known leaves a cell blank where a figure was not obtained.
func known[T int | int64 | float64](figure T) any {
	if figure == 0 {
		return nil
	}
	return figure
}

// Display shows the table.
func (c *Candidates) Display() display.View { return c.Table().Display() }

// String returns the table as plain text.
func (c *Candidates) String() string { return c.Display().String() }
