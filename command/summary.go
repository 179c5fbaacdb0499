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
	"wopt/internal/compressed"
	"wopt/internal/display"
)

// summarize tells the user what a job did.
func (s *session) summarize(j *job, out *outcome, r *jobReport) {
	for _, note := range out.Notes {
		s.warn("%s", display.Text(note))
	}
	if j.output == "" && !j.printFunctionMap && j.symbolMap == "" && j.namesPath() == "" {
		s.warn("no -o was given, so nothing was written")
	}
	if j.mapIn != "" && j.mapOut == "" {
		s.warn("-ism does nothing without -osm")
	}
	if j.stats {
		s.printStats(out.Result)
	}
	switch found := r.Check; {
	case found == nil || !j.quiet:
	case found.Verdict == check.NotChecked:
		s.warn("no check ran: %s", found.Reason)
	case len(found.Warnings) > 0:
		for _, warning := range found.Warnings {
			s.warn("%s", display.Text(warning))
		}
	case found.Replayed != nil && found.Replayed.Unfinished > 0:
		s.warn("the check was inconclusive: %s", found.Reason)
	}
	if j.quiet || j.output == "" {
		return
	}
	output := j.output
	if output == standardStream {
		output = "stdout"
	}
	s.say("%s -> %s (%s, %s)", label(j.input), output, r.Level, seconds(out.optimizeTime))
	s.say("  size   %s", change(r.Size))
	s.say("  code   %s", change(r.Code))
	if r.Brotli != nil {
		s.say("  brotli %s, at quality %d", change(*r.Brotli), compressed.QuickBrotli)
		if r.Brotli.After > r.Brotli.Before && j.options.Level.ForSize() && !j.options.Compressed && j.options.Asyncify == nil {
			s.say("         the download is larger than before; --compressed makes it smallest")
		}
	}
	if r.Edits != nil {
		s.say("  edits  %s; the check compares with the input so edited", strings.Join(r.Edits, ", "))
		if j.last != nil {
			s.say("         but for %s, which follows the check", lowerMemory64)
		}
	}
	if r.Assumptions != nil {
		s.say("  assume %s", strings.Join(r.Assumptions, ", "))
	}
	if r.Proof != nil {
		s.say("  proof  %s", r.Proof.line(r.Check))
	}
	s.say("  check  %s", strings.Join(checkLines(out), "\n         "))
}

// checkLines returns the verdict, then what it rests on.
func checkLines(out *outcome) []string {
	report := out.found.Report
	if report == nil {
		return []string{"not checked: --no-check was given"}
	}
	lines := strings.Split(report.String(), "\n")
	if report.Verdict == check.NotChecked {
		return lines
	}
	if report.Verdict == check.Inconclusive {
		lines[0] = "not checked to the end" + strings.TrimPrefix(lines[0], report.Verdict.String())
		if report.Effort == check.Quick && report.Replayed == nil {
			lines = slices.Insert(lines, 1, "no difference up to there; --check=standard runs for longer")
		}
	}
	lines[0] += fmt.Sprintf(" (%v, %s)", report.Effort, seconds(out.checkTime))
	return lines
}

func change(s sizePair) string {
	return display.Number(s.Before) + " -> " + display.Count(s.After, "byte") + " (" + display.Change(s.Before, s.After) + ")"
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
