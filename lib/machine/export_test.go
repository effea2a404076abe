package machine

// FigureNames lists the rows of a machine's table.
func FigureNames(m Machine) (names []string) {
	for _, row := range m.figures() {
		names = append(names, row.name)
	}
	return names
}
