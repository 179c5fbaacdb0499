package command

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"os"
	"strconv"
	"strings"

	"wopt/check"
	"wopt/command/internal/atomicfile"
	"wopt/command/internal/flags"
	"wopt/internal/format/input"
)

// comparison holds the flags that say what a check runs.
type comparison struct {
	options                  check.Options
	stdin, dir, scenarioFlag string
	recordings               []string
	leastCoverage            float64 // percent
	picksEngine              bool
	module                   int
	picksModule              bool
	saveTo                   string
}

// runFlags are those that say what a module is given to do.
func (c *comparison) runFlags(scenarioHelp string) []flags.Flag {
	o := &c.options
	return []flags.Flag{
		{Names: "--recording", Value: "FILE", Help: "a real host to replay, from 'wopt record'; may be repeated", Set: flags.Append(&c.recordings)},
		{Names: "--stdin", Value: "FILE", Help: "what a WASI command reads", Set: flags.String(&c.stdin)},
		{Names: "--dir", Value: "FOLDER", Help: "a folder that it sees a private copy of", Set: flags.String(&c.dir)},
		{Names: "--env", Value: "NAME=VALUE", Help: "a variable in its environment", Set: c.addEnv},
		{Names: "--scenario", Value: "FILE", Help: scenarioHelp + "; the JSON itself will do too", Set: flags.String(&c.scenarioFlag)},
		{Names: "--engine", Value: "NAME", Help: "wazero, interpreter or node (default: node only where wazero cannot run it)", Set: andMark(&c.picksEngine, flags.Text(&o.Engine))},
		{Names: "--fuel", Value: "N", Help: "the limit on one run, in about one unit per instruction", Set: flags.Number(&o.Fuel, 1, math.MaxInt64)},
	}
}

func (c *comparison) moduleFlag(help string) flags.Flag {
	return flags.Flag{Names: "--module", Value: "N", Help: help, Set: andMark(&c.picksModule, flags.Number(&c.module, 0, math.MaxInt32))}
}

func (c *comparison) flags() []flags.Flag {
	return append(c.runFlags("calls and runs to make first"), []flags.Flag{
		{Names: "--calls", Value: "N", Help: "how many calls to generate", Set: c.setCalls},
		{Names: "--seed", Value: "N", Help: "picks the generated calls", Set: flags.Number(&c.options.Seed, 0, math.MaxUint64)},
		{Names: "--min-coverage", Value: "PERCENT", Help: "exit 3 if less of the code is reached", Set: c.setLeastCoverage},
		c.moduleFlag("check only this core module of a component"),
		{Names: "--save-scenario", Value: "FILE", Help: "on a difference, write the calls that show it", Set: flags.String(&c.saveTo)},
	}...)
}

func (c *comparison) addEnv(value string) error {
	if !strings.Contains(value, "=") {
		return fmt.Errorf("%q is not NAME=VALUE", value)
	}
	c.options.WASI.Env = append(c.options.WASI.Env, value)
	return nil
}

func (c *comparison) setCalls(value string) error {
	err := flags.Number(&c.options.Calls, 0, math.MaxInt32)(value)
	c.options.Calls = cmp.Or(c.options.Calls, -1)
	return err
}

func (c *comparison) setLeastCoverage(value string) (err error) {
	if c.leastCoverage, err = strconv.ParseFloat(strings.TrimSuffix(value, "%"), 64); err != nil || !(c.leastCoverage >= 0 && c.leastCoverage <= 100) {
		return fmt.Errorf("%q is not a percentage from 0 to 100", value)
	}
	return nil
}

// shortfall says how a report misses --min-coverage, or is empty.
func (c *comparison) shortfall(r *check.Report) string {
	if c.leastCoverage == 0 || r.Verdict == check.Different || r.Verdict != check.NotChecked && r.Reached.Percent() >= c.leastCoverage {
		return ""
	}
	return fmt.Sprintf("less of the code was reached than the %g%% that --min-coverage asks for", c.leastCoverage)
}

// inputs lists the files that the flags name.
func (c *comparison) inputs(others ...role) []role {
	roles := append(others, role{"program's input", c.stdin}, role{"scenario", c.scenarioFlag})
	for _, path := range c.recordings {
		roles = append(roles, role{"recording", path})
	}
	return roles
}

// openRecording keeps the file open until the command ends.
func (s *session) openRecording(path string) (*check.Recording, error) {
	if path == standardStream {
		return nil, errors.New("a recording is read more than once, so it must be a file")
	}
	info, err := os.Stat(path)
	if err == nil && !info.Mode().IsRegular() {
		err = errors.New("a recording must be a regular file")
	}
	if err != nil {
		return nil, err
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	s.opened = append(s.opened, file)
	return check.OpenRecording(path, file, info.Size())
}

// recordingsFit refuses a recording of another module before any work is done.
func (c *comparison) recordingsFit(data []byte) error {
	if len(c.recordings) == 0 {
		return nil
	}
	// The optimizer says better what is wrong with a file that has no modules to give.
	binary, _ := input.Binary(data)
	modules, _, _ := input.Modules(binary)
	if c.module >= len(modules) || len(modules) > 1 && !c.picksModule {
		return nil
	}
	for _, r := range c.options.Recordings {
		if err := r.Fits(modules[c.module]); err != nil {
			return err
		}
	}
	return nil
}

func (c *comparison) scenarioIsInline() bool { return strings.HasPrefix(c.scenarioFlag, "{") }

// prepare reads the files that the flags name.
func (s *session) prepare(c *comparison) (err error) {
	o := &c.options
	if o.Progress = s.progress.show; !c.picksEngine {
		o.Engine = check.Auto
	}
	for _, path := range c.recordings {
		recording, err := s.openRecording(path)
		if err != nil {
			return inFile(path, err)
		}
		o.Recordings = append(o.Recordings, recording)
	}
	if c.stdin != "" {
		if o.WASI.Stdin, err = s.read(c.stdin); err != nil {
			return err
		}
	}
	if c.dir != "" {
		if _, err := os.ReadDir(c.dir); err != nil {
			return inFile(c.dir, err)
		}
		o.WASI.Dir = os.DirFS(c.dir)
	}
	if c.scenarioIsInline() {
		if o.Scenario, err = check.ParseScenario([]byte(c.scenarioFlag)); err != nil {
			return fmt.Errorf("--scenario: %w", err)
		}
	} else if c.scenarioFlag != "" {
		o.Scenario, err = check.LoadScenario(c.scenarioFlag)
	}
	return err
}

// finding is the report on all of a file's core modules.
type finding struct {
	*check.Report
	module int // the one that differs, if any does
}

func errNoModule(index, n int) error {
	return fmt.Errorf("--module: there is no core module %d; there are %d", index, n)
}

// compareEach calls compare for each of a file's n core modules, up to the first that differs.
func (c *comparison) compareEach(n int, compare func(module int) (*check.Report, error)) (finding, error) {
	switch {
	case c.picksModule && c.module >= n:
		return finding{}, errNoModule(c.module, n)
	case c.picksModule || n == 1:
		report, err := compare(c.module)
		return finding{report, c.module}, err
	case c.options.Scenario != nil || len(c.recordings) > 0:
		return finding{}, errors.New("a scenario or a recording is for one core module of a component; say which with --module")
	}
	o := &c.options
	sum := &check.Report{Version: check.ReportVersion, Effort: o.Effort, Seed: o.Seed, Reason: "the component has no core module"}
	for i := range n {
		report, err := compare(i)
		if err != nil {
			return finding{}, err
		}
		if addReport(sum, report, i); report.Verdict == check.Different {
			sum.Difference.Where += fmt.Sprintf(", in core module %d", i)
			return finding{sum, i}, nil
		}
	}
	return finding{Report: sum}, nil
}

// addReport adds the report on one core module to that on its component.
func addReport(sum, r *check.Report, module int) {
	if r.Verdict >= sum.Verdict {
		sum.Verdict, sum.Reason, sum.Difference = r.Verdict, r.Reason, r.Difference
	}
	sum.Engine = max(sum.Engine, r.Engine)
	sum.Calls += r.Calls
	sum.Trapped += r.Trapped
	sum.Commands += r.Commands
	sum.HostCalls += r.HostCalls
	sum.Unfinished.OutOfFuel += r.Unfinished.OutOfFuel
	sum.Unfinished.StackOverflow += r.Unfinished.StackOverflow
	sum.Unfinished.BrokeAssumption += r.Unfinished.BrokeAssumption
	sum.Warnings = append(sum.Warnings, r.Warnings...)
	addCoverage(&sum.Reached, r.Reached)
	if r.Changed != nil {
		sum.Changed = cmp.Or(sum.Changed, &check.Coverage{})
		addCoverage(sum.Changed, *r.Changed)
	}
	notes := r.Notes
	if r.Verdict < check.NoDifference {
		notes = append([]string{r.Summary()}, notes...)
	}
	for _, note := range notes {
		sum.Notes = append(sum.Notes, fmt.Sprintf("core module %d: %s", module, note))
	}
}

func addCoverage(sum *check.Coverage, c check.Coverage) {
	sum.Functions += c.Functions
	sum.TotalFunctions += c.TotalFunctions
	sum.Blocks += c.Blocks
	sum.TotalBlocks += c.TotalBlocks
}

// saveScenario writes the calls that show a difference, if the user asked for them.
func (s *session) saveScenario(c *comparison, f finding) error {
	if c.saveTo == "" || f.Difference == nil || f.Difference.Repeat == nil {
		return nil
	}
	return s.write(atomicfile.File{Path: c.saveTo, Data: f.Difference.Repeat.Encode()})
}
