package cachesim

// CurveOf gives the tests the plot that a Reuse shows second.
var CurveOf = (*Reuse).curve
