package check

import (
	"fmt"
	"strings"

	"wopt/internal/assume"
)

// breaches says what a run does that breaks each assumption.
var breaches = map[assume.Set]string{
	assume.ClosedWorld:         "the host calls a function that the module handed over",
	assume.TrapsNeverHappen:    "it traps",
	assume.IgnoreImplicitTraps: "an instruction other than unreachable traps",
	assume.LowMemoryUnused:     "it touches the first 1,024 bytes of a memory",
	assume.ZeroFilledMemory:    "an imported memory does not start with zeros",
	assume.FastMath:            "the modules differ after it has made a NaN",
	assume.ImmutableTables:     "it changes a slot that a segment filled",
}

// warnOfBreach warns that a run which the user gave, and so vouches for, breaks assumptions. It returns the warning.
func (s *session) warnOfBreach(run string, broken assume.Set) string {
	first := broken & -broken
	warning := fmt.Sprintf("%s breaks %s in the first module: %s", run, strings.Join(first.Flags(), ""), breaches[first])
	s.report.Warnings = append(s.report.Warnings, warning+". The rest of that run does not count, and the flag is wrong for this program")
	return warning
}

// breach follows the assumptions that the first module breaks in one instance.
type breach struct {
	broken  assume.Set
	madeNaN bool
}

// add notes what a machine has reported, and reports whether the run has stopped counting.
func (b *breach) add(broken assume.Set) bool {
	b.madeNaN = b.madeNaN || broken.Has(assume.FastMath)
	b.broken |= broken &^ assume.FastMath
	return b.broken != 0
}

// excuses reports whether a difference may come from a broken assumption.
func (b *breach) excuses() bool {
	if b.madeNaN && b.broken == 0 {
		b.broken = assume.FastMath
	}
	return b.broken != 0
}
