package ir

// Spelling ties a tree to the text that it was read from. It knows nodes by identity, so a copy or a
// generated node has no entry.
type Spelling struct {
	// Extents has the text of statements and expressions. An expression's includes the parentheses
	// around it, and a constant's is what was folded, such as N - 1, RED or sizeof(real). A node has
	// none if it is implied, as an implicit Cast is, or if it is only a part of what a macro's body
	// makes. The declarators of int a, b; each have the whole declaration.
	Extents map[Node]Extent
	// TypeTexts has the specifiers that a variable was declared with, less storage classes and
	// qualifiers: DATA_TYPE for static const DATA_TYPE *p[4].
	TypeTexts map[*Var]string
	// Pragmas lists every pragma in the bodies of the functions, whether or not a Loop's Marks hold it.
	Pragmas []Pragma
}

// Extent is the text Unit.Sources[File][Start:End].
type Extent struct {
	File       string
	Start, End int
	// InMacro says that the text is within an argument of a macro, which may use it any number of times.
	InMacro bool
}

// Pragma is a #pragma or a _Pragma.
type Pragma struct {
	Pos
	Extent Extent
	Text   string // without the word pragma, such as "omp parallel for private(j)"
	Before Stmt   // the statement that follows in the same block, or nil
}

// TextOf returns the source text of n, if it has any.
func (u *Unit) TextOf(n Node) (string, bool) {
	extent, ok := u.Extents[n]
	if !ok {
		return "", false
	}
	return u.Sources[extent.File][extent.Start:extent.End], true
}

// Padding names the one field of a class that has no data, which C++ gives a size of 1.
const Padding = "padding_"
