package check

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"
)

// Summary returns the verdict and what it rests on, on one line.
func (r *Report) Summary() string {
	switch r.Verdict {
	case NotChecked:
		return "not checked: " + r.Reason
	case Different:
		return "the modules differ in " + r.Difference.Where
	case Inconclusive:
		return "inconclusive: " + r.Reason + "; reached " + r.Reached.String()
	}
	text := fmt.Sprintf("no difference found in %s; reached %s", r.work(), r.Reached)
	if unfinished := r.Unfinished.String(); unfinished != "" {
		text += "; inconclusive: " + unfinished
	}
	return text
}

func (r *Report) work() string {
	var parts []string
	if r.Commands > 0 {
		parts = append(parts, count(r.Commands, "WASI run"))
	}
	if calls := r.Calls - r.Commands; calls > 0 {
		parts = append(parts, count(calls, "call"))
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
	lines := []string{r.Summary()}
	if r.Changed != nil {
		lines = append(lines, "of the changed code, compared "+r.Changed.String())
	}
	if r.Difference != nil {
		lines = append(lines, r.Difference.details()...)
	}
	for _, note := range r.Notes {
		lines = append(lines, "note: "+note)
	}
	return strings.Join(lines, "\n")
}

// Markdown returns the report as a section of a pull request comment.
func (r *Report) Markdown() string {
	var b strings.Builder
	fmt.Fprintf(&b, "### wopt check: %s\n\n", r.Verdict)
	if r.Verdict != NotChecked {
		b.WriteString("| Calls compared | Host calls | Inconclusive | Functions reached | Blocks reached |\n")
		b.WriteString("| ---: | ---: | ---: | ---: | ---: |\n")
		fmt.Fprintf(&b, "| %d | %d | %d | %s | %s |\n\n", r.Calls, r.HostCalls, r.Unfinished.OutOfFuel+r.Unfinished.StackOverflow,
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
	lines = append(lines, "on a fresh instance:")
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
