package heat

const (
	tightLoop = 64 // instructions
	// longestOdds keeps a long chain of tests from making the code after it look dead.
	longestOdds = 1024
	turnBits    = 2
	deepest     = 3
	// The toll on a call at a place of average heat, in bytes.
	tollOz = 20
	tollOs = 60
)
