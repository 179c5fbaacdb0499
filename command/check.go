package command

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"

	"al.essio.dev/pkg/shellescape"

	"wopt/check"
	"wopt/command/internal/flags"
	"wopt/internal/display"
	"wopt/internal/format/input"
)

const checkHelp = `wopt check runs two modules on the same inputs, and compares results, traps,
output, host calls and visible state. It needs no host: imports are mocked.

Usage:
  wopt check [flags] A B [-- program arguments]

Examples:
  wopt check app.wasm app.opt.wasm
  wopt check a.wasm b.wasm --stdin input.json -- --pretty
  wopt check a.wasm b.wasm --scenario calls.json --max-brotli 200kB --markdown

Exit codes: 0 no difference found, 1 the modules differ, 2 bad usage or input,
3 no run was conclusive, 4 over a budget.
`

// format is the form of a report on stdout.
type format int

const (
	formatText format = iota
	formatJSON
	formatMarkdown
	formatHTML
)

// checkJob is what a command line of wopt check asks for.
type checkJob struct {
	comparison
	budget budget
	format format
	help   bool
}

func (j *checkJob) flags() flags.Set {
	return flags.Set{
		{Title: "What to run", Flags: append(j.comparison.flags(),
			flags.Flag{Names: "--quick", Help: "do only as much as the check after optimizing", Set: flags.To(&j.options.Effort, check.Quick)})},
		j.budget.flags("B"),
		{Title: "Report", Flags: []flags.Flag{
			{Names: "--json", Help: "print it as JSON", Set: flags.To(&j.format, formatJSON)},
			{Names: "--markdown", Help: "print it as Markdown, for a pull request", Set: flags.To(&j.format, formatMarkdown)},
			{Names: "-h --help", Help: "print this text", Set: flags.To(&j.help, true)},
		}},
	}
}

func (s *session) check(args []string) error {
	j := &checkJob{}
	paths, programArgs, err := j.flags().Parse(args)
	j.options.WASI.Args = programArgs
	switch {
	case err != nil:
	case j.help:
		return s.printHelp(checkHelp, j.flags())
	case len(paths) != 2:
		err = fmt.Errorf("check takes two modules, not %d; a program's arguments go after --", len(paths))
	default:
		err = checkPaths(j.inputs(role{"first module", paths[0]}, role{"second module", paths[1]}), []role{{"saved scenario", j.saveTo}})
	}
	if err != nil {
		return usageError("wopt check", err)
	}
	a, err := s.load(paths[0])
	if err != nil {
		return err
	}
	b, err := s.load(paths[1])
	if err != nil {
		return err
	}
	if err := s.prepare(&j.comparison); err != nil {
		return err
	}
	return s.runCheck(j, a, b)
}

func (s *session) runCheck(j *checkJob, a, b *file) error {
	if input.IsCore(a.data) != input.IsCore(b.data) || len(a.modules) != len(b.modules) {
		return errors.New("check compares two modules, or two components with the same number of core modules")
	}
	found, err := j.compareEach(len(a.modules), func(i int) (*check.Report, error) {
		return check.Compare(s.ctx, a.modules[i], b.modules[i], j.options)
	})
	if err != nil {
		return err
	}
	if !bytes.Equal(input.Shell(a.data), input.Shell(b.data)) {
		found.Notes = append(found.Notes, "the components also differ outside their core modules, and that part is not compared")
	}
	tallies, err := s.tally(&j.budget, b.data, b.features, len(a.data))
	if err != nil {
		return err
	}
	s.printFinding(j, found, tallies, j.repeatCommand(a, b, found))
	if err := s.saveScenario(&j.comparison, found); err != nil {
		return err
	}
	switch found.Verdict {
	case check.Different:
		return fail(exitDiffer, "")
	case check.NoDifference:
		return overBudget(label(b.path), tallies)
	}
	return cmp.Or(overBudget(label(b.path), tallies), fail(exitInconclusive, ""))
}

func (s *session) printFinding(j *checkJob, found finding, tallies []tally, repeat string) {
	var lines []string
	if repeat != "" {
		lines = append(lines, "to repeat it: "+repeat)
	}
	for _, t := range tallies {
		lines = append(lines, t.String())
	}
	s.progress.clear()
	switch j.format {
	case formatJSON:
		s.printf("%s", asJSON(struct {
			*check.Report
			Command string  `json:"command,omitempty"`
			Budgets []tally `json:"budgets,omitempty"`
		}{found.Report, repeat, tallies}))
	case formatMarkdown:
		s.printf("%s", found.Markdown())
		for _, line := range lines {
			s.printf("    %s\n", display.Text(line))
		}
	default:
		s.printf("%s\n", display.Lines(found.String()))
		for _, line := range lines {
			s.printf("%s\n", display.Text(line))
		}
	}
}

// asJSON returns a report as a file's contents.
func asJSON(report any) []byte {
	data, _ := json.MarshalIndent(report, "", "  ") // no field of a report can fail to marshal
	return append(data, '\n')
}

// maxInlineScenario bounds the scenario that a printed command holds.
const maxInlineScenario = 1000

// repeatCommand returns a command line that shows the difference again, or "" if there is none.
func (j *checkJob) repeatCommand(a, b *file, found finding) string {
	if found.Difference == nil {
		return ""
	}
	o := &j.options
	words := []string{"wopt", "check", a.path, b.path}
	add := func(when bool, more ...string) {
		if when {
			words = append(words, more...)
		}
	}
	switch inline, _ := json.Marshal(found.Difference.Repeat); {
	case found.Difference.Repeat != nil && j.saveTo != "":
		add(true, "--calls=0", "--scenario", j.saveTo)
	case found.Difference.Repeat != nil && j.scenarioFlag == "" && len(inline) <= maxInlineScenario:
		add(true, "--calls=0", "--scenario", string(inline))
	default: // the search is seeded, so it finds the same again
		add(j.scenarioFlag != "", "--scenario", j.scenarioFlag)
		add(o.Calls != 0, "--calls="+strconv.Itoa(max(o.Calls, 0)))
	}
	add(o.Seed != 0, fmt.Sprint("--seed=", o.Seed))
	add(o.Effort == check.Quick, "--quick")
	add(o.Engine != check.Wazero, "--engine="+o.Engine.String())
	add(o.Fuel != 0, fmt.Sprint("--fuel=", o.Fuel))
	add(len(a.modules) > 1, "--module="+strconv.Itoa(found.module))
	add(j.stdin != "", "--stdin", j.stdin)
	add(j.dir != "", "--dir", j.dir)
	for _, variable := range o.WASI.Env {
		add(true, "--env", variable)
	}
	add(len(o.WASI.Args) > 0, append([]string{"--"}, o.WASI.Args...)...)
	return shellescape.QuoteCommand(words)
}
