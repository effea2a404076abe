package ir

// FirstFunction is the value of a pointer to the first function whose address a file takes. The tree has
// no pointers to functions, so the others count on from it. No program's own constant is likely to lie there.
const FirstFunction = 1<<62 + 0x5f_0000_0000

// IsFunction reports whether i stands for a function's address, and so means nothing in the user's file.
func (i *Int) IsFunction() bool { return FirstFunction <= i.Value && i.Value < FirstFunction+1<<32 }
