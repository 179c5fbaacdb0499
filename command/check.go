package command

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"al.essio.dev/pkg/shellescape"

	"wopt/check"
	"wopt/command/internal/flags"
	"wopt/internal/display"
	"wopt/internal/format/input"
)

const checkHelp = `wopt check runs two modules on the same inputs, and compares results, traps,
output, host calls and visible state. It replays recordings of A's real host, which
'wopt record' makes, and also calls the modules with mocked imports.

Usage:
  wopt check [flags] A B [-- program arguments]

Examples:
  wopt check app.wasm app.opt.wasm
  wopt check app.wasm app.opt.wasm --recording app.recording --min-coverage 20
  wopt check a.wasm b.wasm --stdin input.json -- --pretty
  wopt check a.wasm b.wasm --scenario calls.json --max-brotli 200kB --markdown

Exit codes: 0 no difference found, 1 the modules differ, 2 bad usage or input,
3 inconclusive or under --min-coverage, 4 over a budget.
`

// checkJob is what a command line of wopt check asks for.
type checkJob struct {
	comparison
	interfaceFlags
	budget budget
	format format
	help   bool

	asyncified string // the flag's value
}

func (j *checkJob) flags() flags.Set {
	return flags.Set{
		{Title: "What to run", Flags: append(j.comparison.flags(),
			flags.Flag{Names: "--quick", Help: "do only as much as the check after optimizing", Set: flags.To(&j.options.Effort, check.Quick)},
			flags.Flag{Names: "--asyncified", Value: "IMPORTS", Help: "B has been through Asyncify: also pause it at these, such as 'env.*', or at none", Set: j.setAsyncified})},
		j.interfaceGroup(),
		assumptionFlags("What B may assume; a run stops counting where A breaks one", &j.options.Assume),
		j.budget.flags("B"),
		{Title: "Report", Flags: append(j.format.flags(), flags.Flag{Names: "-h --help", Help: "print this text", Set: flags.To(&j.help, true)})},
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
		err = checkPaths(j.inputs(role{"first module", paths[0]}, role{"second module", paths[1]}, role{"map of names", j.nameMap}), []role{{"saved scenario", j.saveTo}})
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
	if j.options.Changes, err = s.readChanges(j.interfaceFlags, a, b); err != nil {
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
	switch {
	case found.Verdict == check.Different:
		return fail(exitDiffer, "")
	case found.Verdict == check.NoDifference && j.shortfall(found.Report) == "":
		return overBudget(label(b.path), tallies)
	}
	return cmp.Or(overBudget(label(b.path), tallies), fail(exitInconclusive, ""))
}

func (s *session) printFinding(j *checkJob, found finding, tallies []tally, repeat string) {
	g := gates{Budgets: tallies, Shortfall: j.shortfall(found.Report)}
	lines := g.lines()
	if repeat != "" {
		lines = slices.Insert(lines, 0, "to repeat it: "+repeat)
	}
	s.progress.clear()
	switch j.format {
	case formatJSON:
		s.printf("%s", asJSON(struct {
			*check.Report
			Command string `json:"command,omitempty"`
			gates
		}{found.Report, repeat, g}))
	case formatMarkdown:
		heading, body := splitMarkdown(found.Report)
		s.printf("%s%s\n\n%s%s", heading, g.broken(), body, indented(lines))
	default:
		s.printf("%s\n", display.Lines(found.String()))
		for _, line := range lines {
			s.printf("%s\n", display.Text(line))
		}
	}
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
	case found.Difference.Repeat != nil && len(found.Difference.Repeat.Runs) == 0 && len(j.recordings) > 0:
		add(true, "--calls=0")
	case found.Difference.Repeat != nil && j.saveTo != "":
		add(true, "--calls=0", "--scenario", j.saveTo)
	case found.Difference.Repeat != nil && j.scenarioFlag == "" && len(inline) <= maxInlineScenario:
		add(true, "--calls=0", "--scenario", string(inline))
	default: // the search is seeded, so it finds the same again
		add(j.scenarioFlag != "", "--scenario", j.scenarioFlag)
		add(o.Calls != 0, "--calls="+strconv.Itoa(max(o.Calls, 0)))
	}
	for _, path := range j.recordings {
		add(true, "--recording", path)
	}
	add(j.nameMap != "", "--name-map", j.nameMap)
	add(j.mayLoseExports, "--allow-removed-exports")
	add(true, o.Assume.Flags()...)
	add(o.Seed != 0, fmt.Sprint("--seed=", o.Seed))
	add(o.Effort == check.Quick, "--quick")
	add(j.picksEngine && o.Engine != check.Wazero, "--engine="+o.Engine.String())
	add(o.Asyncify != nil, "--asyncified="+j.asyncified)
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
