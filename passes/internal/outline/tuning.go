package outline

const (
	maxRounds    = 2
	maxSpills    = 3 // locals that may come back through globals
	choiceRounds = 8
	// The toll at a place of average heat, in bytes.
	tollOz = 7
	tollOs = 60
)
