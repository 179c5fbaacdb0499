package pass

// Level says what to optimize for, and how hard. The zero value is the default, O2.
type Level uint8

// The levels, as on the command line.
const (
	O2 Level = iota // smaller and no slower
	O0              // re-encode only
	O1              // quick clean-up
	O3              // fastest output
	O4              // as O3
	Os              // smallest output that is no slower
	Oz              // fewest bytes
)

// String returns the level as its flag is written, such as "-Oz".
func (l Level) String() string {
	return [...]string{"-O2", "-O0", "-O1", "-O3", "-O4", "-Os", "-Oz"}[l]
}

// ForSpeed reports whether the level spends bytes to save time.
func (l Level) ForSpeed() bool { return l == O3 || l == O4 }

// ForSize reports whether bytes are the level's first aim.
func (l Level) ForSize() bool { return l == Os || l == Oz }
