package outline

const (
	maxRounds    = 2
	maxSpills    = 3 // locals that may come back through globals
	choiceRounds = 8
)
