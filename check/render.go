package check

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// lowCoverage is the percentage of the code below which a report says how to reach more.
const lowCoverage = 50

// Summary returns the verdict and what it rests on, on one line.
func (r *Report) Summary() string { return strings.Join(r.clauses(), "; ") }

// clauses returns the verdict, and then the counts behind it.
func (r *Report) clauses() []string {
	switch r.Verdict {
	case NotChecked:
		return []string{"not checked: " + r.Reason}
	case Different:
		return []string{"the modules differ in " + r.Difference.Where}
	}
	clauses := []string{fmt.Sprintf("no difference found in %s, reaching %s of the code", r.work(), r.Reached.share()), "reached " + r.Reached.String()}
	if r.Pauses > 0 {
		clauses = append(clauses, "unwound and rewound "+count(r.Pauses, "time"))
	}
	if r.Trapped > 0 {
		clauses = append(clauses, count(r.Trapped, "call")+" trapped")
	}
	if unfinished := r.Unfinished.String(); r.Verdict == Inconclusive {
		clauses[0] = fmt.Sprintf("inconclusive: %s, after reaching %s of the code", r.Reason, r.Reached.share())
	} else if unfinished != "" {
		clauses = append(clauses, "inconclusive: "+unfinished)
	}
	return clauses
}

// share rounds down, so as to claim no more than was shown.
func (c Coverage) share() string {
	return strconv.FormatFloat(math.Floor(10*c.Percent())/10, 'f', -1, 64) + "%"
}

// advice says how to reach more of the code, if little was reached. Otherwise it is empty.
func (r *Report) advice() string {
	switch {
	case r.Verdict == NotChecked || r.Verdict == Different || r.Reached.Percent() >= lowCoverage:
		return ""
	case r.Replayed != nil && r.Effort == Deep:
		return "most of the code never ran: record a workload that uses more of it"
	case r.Replayed != nil:
		return "most of the code never ran: record a workload that uses more of it, or optimize with --check=deep"
	case r.Commands > 0 || r.Calls == 0:
		return "most of the code never ran: give it real input with --stdin or --scenario, or record its real host with 'wopt record' and give --recording"
	}
	return "most of the code never ran, and may need its real host: record that with 'wopt record FILE -- COMMAND', then give --recording"
}

func (r *Report) work() string {
	var parts []string
	generated := r.Calls - r.Commands
	if r.Replayed != nil && r.Replayed.Calls > 0 {
		parts, generated = append(parts, count(r.Replayed.Calls, "recorded call")), generated-r.Replayed.Calls
	}
	if r.Commands > 0 {
		parts = append(parts, count(r.Commands, "WASI run"))
	}
	if generated > 0 {
		parts = append(parts, count(generated, "call"))
	}
	if len(parts) == 0 {
		parts = append(parts, "instantiation")
	}
	if r.HostCalls > 0 {
		return strings.Join(parts, " and ") + " with " + count(r.HostCalls, "host call")
	}
	return strings.Join(parts, " and ")
}

// String returns the whole report as lines of text for a terminal.
func (r *Report) String() string {
	lines := r.clauses()
	if len(lines) > 1 {
		lines = []string{lines[0], strings.Join(lines[1:], "; ")}
	}
	if advice := r.advice(); advice != "" {
		lines = slices.Insert(lines, 1, advice)
	}
	if r.Changed != nil {
		lines = append(lines, "of the changed code, compared "+r.Changed.String())
	}
	if r.Difference != nil {
		lines = append(lines, r.Difference.details()...)
	}
	for _, warning := range r.Warnings {
		lines = append(lines, "warning: "+warning)
	}
	for _, note := range r.Notes {
		lines = append(lines, "note: "+note)
	}
	return strings.Join(lines, "\n")
}

// Markdown returns the report as a section of a pull request comment.
func (r *Report) Markdown() string {
	var b strings.Builder
	fmt.Fprintf(&b, "### wopt check: %s", r.Verdict)
	if r.Verdict == NoDifference {
		fmt.Fprintf(&b, ", reaching %s of the code", r.Reached.share())
	}
	if b.WriteString("\n\n"); r.Verdict != NotChecked {
		b.WriteString("| Calls compared | Trapped | Host calls | Inconclusive | Functions reached | Blocks reached |\n")
		b.WriteString("| ---: | ---: | ---: | ---: | ---: | ---: |\n")
		fmt.Fprintf(&b, "| %d | %d | %d | %d | %s | %s |\n\n", r.Calls, r.Trapped, r.HostCalls, r.Unfinished.OutOfFuel+r.Unfinished.StackOverflow+r.Unfinished.BrokeAssumption+r.Unfinished.AtPause,
			share(r.Reached.Functions, r.Reached.TotalFunctions), share(r.Reached.Blocks, r.Reached.TotalBlocks))
	}
	// An indented block has no end marker that a name in a module could spell.
	for line := range strings.SplitSeq(r.String(), "\n") {
		b.WriteString("    " + line + "\n")
	}
	return b.String()
}

func (c Coverage) String() string {
	return fmt.Sprintf("%d of %s and %d of %s", c.Functions, count(c.TotalFunctions, "function"), c.Blocks, count(c.TotalBlocks, "block"))
}

// String says what was inconclusive. It is empty if nothing was.
func (u Unfinished) String() string {
	var parts []string
	if u.OutOfFuel > 0 {
		parts = append(parts, count(u.OutOfFuel, "call")+" ran out of fuel")
	}
	if u.StackOverflow > 0 {
		parts = append(parts, count(u.StackOverflow, "call")+" ran out of stack")
	}
	if u.AtPause > 0 {
		parts = append(parts, count(u.AtPause, "call")+" came to a pause that cannot be followed")
	}
	if u.BrokeAssumption > 0 {
		parts = append(parts, count(u.BrokeAssumption, "call")+" broke an assumption")
	}
	return strings.Join(parts, ", ")
}

// String returns the difference as lines of text.
func (d *Difference) String() string {
	return strings.Join(append([]string{d.Where}, d.details()...), "\n")
}

func (d *Difference) details() []string {
	lines := []string{"  a: " + d.A, "  b: " + d.B}
	if d.Repeat == nil || len(d.Repeat.Runs) == 0 || len(d.Repeat.Runs[0].Calls) == 0 {
		return lines
	}
	if from := d.Repeat.Runs[0].From; from != nil {
		lines = append(lines, fmt.Sprintf("after %s of instance %d of recording %d:", count(from.Calls, "call"), from.Instance, from.Recording))
	} else {
		lines = append(lines, "on a fresh instance:")
	}
	for _, call := range d.Repeat.Runs[0].Calls {
		lines = append(lines, "  "+call.String()+call.setUp())
	}
	if d.OutcomeA != d.A || d.OutcomeB != d.B {
		lines = append(lines, "  a: "+d.OutcomeA, "  b: "+d.OutcomeB)
	}
	return lines
}

// setUp describes what surrounds the call.
func (c Call) setUp() string {
	var parts []string
	if len(c.Writes) > 0 {
		parts = append(parts, count(len(c.Writes), "write")+" to memory")
	}
	for _, global := range c.Globals {
		parts = append(parts, printable(global.Name)+" = "+printable(string(global.Value)))
	}
	if c.Host != 0 {
		parts = append(parts, fmt.Sprintf("mock host %d", c.Host))
	}
	if len(parts) == 0 {
		return ""
	}
	return " with " + strings.Join(parts, ", ")
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

func share(part, whole int) string {
	if whole == 0 {
		return "0 of 0"
	}
	return fmt.Sprintf("%d of %d (%d%%)", part, whole, part*100/whole)
}

// printable quotes a name from a module unless it is harmless as it is.
func printable(name string) string {
	if name == "" || !utf8.ValidString(name) || strings.ContainsFunc(name, func(r rune) bool { return r == ' ' || !strconv.IsPrint(r) }) {
		return strconv.Quote(name)
	}
	return name
}
