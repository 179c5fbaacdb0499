package command

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"wopt"
	"wopt/check"
	"wopt/internal/display"
	"wopt/internal/format/section"
	"wopt/wasm"
)

// summarize tells the user what a job did.
func (s *session) summarize(j *job, out *outcome) {
	for _, note := range out.Notes {
		s.warn("%s", display.Text(note))
	}
	if j.output == "" && !j.printFunctionMap && j.symbolMap == "" {
		s.warn("no -o was given, so nothing was written")
	}
	if j.mapIn != "" && j.mapOut == "" {
		s.warn("-ism does nothing without -osm")
	}
	if j.stats {
		s.printStats(out.Result)
	}
	if j.quiet || j.output == "" {
		return
	}
	var codeBefore, codeAfter int
	for _, m := range out.Modules {
		codeBefore += section.Size(m.Input, wasm.CodeSection)
		codeAfter += section.Size(m.Output, wasm.CodeSection)
	}
	how := j.options.Level.String()
	if len(j.options.Passes) > 0 {
		how = "--passes"
	}
	output := j.output
	if output == standardStream {
		output = "stdout"
	}
	s.say("%s -> %s (%s, %s)", label(j.input), output, how, seconds(out.optimizeTime))
	s.say("  size   %s", change(len(out.input), len(out.Output)))
	s.say("  code   %s", change(codeBefore, codeAfter))
	s.say("  check  %s", strings.Join(checkLines(out), "\n         "))
}

// checkLines returns the verdict, then what it rests on, one clause a line.
func checkLines(out *outcome) []string {
	report := out.found.Report
	if report == nil {
		return []string{"not checked: --no-check was given"}
	}
	lines := strings.Split(report.String(), "\n")
	if report.Verdict == check.NotChecked {
		return lines
	}
	lines = append(strings.Split(lines[0], "; "), lines[1:]...)
	if report.Verdict == check.Inconclusive {
		lines[0] = "not checked to the end: " + report.Reason
		if report.Effort == check.Quick {
			lines = append(lines, "no difference up to there; --check=standard runs for longer")
		}
	}
	lines[0] += fmt.Sprintf(" (%v, %s)", report.Effort, seconds(out.checkTime))
	return lines
}

func change(before, after int) string {
	return display.Number(before) + " -> " + display.Count(after, "byte") + " (" + display.Change(before, after) + ")"
}

func seconds(d time.Duration) string { return fmt.Sprintf("%.2f s", d.Seconds()) }

func (s *session) printStats(result *wopt.Result) {
	times := slices.SortedStableFunc(slices.Values(result.Times), func(a, b wopt.PassTime) int { return cmp.Compare(b.Time, a.Time) })
	var total time.Duration
	for _, t := range times {
		total += t.Time
	}
	s.say("Time in each pass, over all workers:")
	for _, t := range times {
		s.say("%10.1f ms %6s  %s", t.Time.Seconds()*1000, display.Percent(int(t.Time), int(total)), t.Pass)
	}
	s.say("Rewrites:")
	for _, name := range slices.Sorted(maps.Keys(result.Counts)) {
		s.say("%13s  %s", display.Number(result.Counts[name]), name)
	}
	fallbacks := 0
	for _, m := range result.Modules {
		fallbacks += m.Fallbacks
	}
	s.say("Functions that kept their input body: %s", display.Number(fallbacks))
}
