package conformance

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"wopt"
	"wopt/check"
	"wopt/internal/testing/testenv"
	"wopt/internal/testing/wast"
	"wopt/wasm"
	"wopt/wasm/text"
)

var (
	levelsFlag = flag.String("levels", "", "levels to run in place of each test's own, such as none,O3")
	passesFlag = flag.String("passes", "", "passes to run at the level none, such as a,b")
	nodeFlag   = flag.Bool("node", false, "run every script in Node, even where wazero could")
	checkFlag  = flag.Bool("check", false, "also have the checker compare each module with its rewritten form")
	keepFlag   = flag.String("keep", "", "a folder for the text of each module, before and after rewriting")
)

// asGiven is the level at which modules are not rewritten. A failure there
// lies with the script, the engine or the reading of the module.
const asGiven = "given"

// withConstants, after a level's name, makes the arguments of the script's
// calls constants in its modules, which puts folding to the test.
const withConstants = "-const"

var (
	levelOptions = map[string]wopt.Options{
		"none": {Passes: []string{"none"}},
		"O0":   {Level: wopt.O0}, "O1": {Level: wopt.O1}, "O2": {Level: wopt.O2}, "O3": {Level: wopt.O3}, "O4": {Level: wopt.O4},
		"Os": {Level: wopt.Os}, "Oz": {Level: wopt.Oz}, "compressed": {Level: wopt.Oz, Compressed: true},
		"lowered": {Level: wopt.O2, Lower: wasm.FeatureLegacyExceptions | wasm.FeatureSignExt | wasm.FeatureSatConversion},
	}
	everyLevel = []string{asGiven, "O0", "none", "O1", "O2", "O3", "O4", "Os", "Oz", "compressed", "lowered", "O3-const", "Oz-const"}
)

// node serves all tests, to spare its start.
var node wast.Node

func TestMain(m *testing.M) {
	code := m.Run()
	if err := node.Close(); err != nil {
		fmt.Fprintln(os.Stderr, "node:", err)
		code = 1
	}
	os.Exit(code)
}

// script is one file under test.
type script struct {
	commands   []wast.Command
	name, path string
	source     []byte
	counts     map[string]int // shared by the scripts of a suite
}

// eachScript runs test on the scripts in and below dir, then logs what they counted.
func eachScript(t *testing.T, dir string, test func(*script, *testing.T)) {
	counts := map[string]int{}
	top, _ := filepath.Glob(filepath.Join(dir, "*.wast"))
	below, _ := filepath.Glob(filepath.Join(dir, "*", "*.wast"))
	if len(top)+len(below) == 0 {
		t.Fatalf("no scripts in %s", dir)
	}
	for _, path := range append(top, below...) {
		name := strings.ReplaceAll(strings.TrimSuffix(path[len(dir)+1:], ".wast"), string(filepath.Separator), ".")
		t.Run(name, func(t *testing.T) {
			counts["scripts"]++
			test(readScript(t, name, path, counts), t)
		})
	}
	for _, what := range slices.Sorted(maps.Keys(counts)) {
		if testing.Verbose() {
			t.Logf("%6d %s", counts[what], what)
		}
	}
}

func readScript(t *testing.T, name, path string, counts map[string]int) *script {
	s := &script{name: name, path: path, counts: counts}
	var err error
	if s.source, err = os.ReadFile(path); err != nil {
		t.Fatal(err)
	}
	if s.commands, err = wast.Parse(s.source); err != nil {
		t.Fatalf("%s: %v", path, err)
	}
	return s
}

// check tests the reading of the script's modules, then runs it at each level.
func (s *script) check(t *testing.T, levels ...string) {
	t.Run("read", s.checkReading)
	program, err := wast.Load(s.commands)
	if err != nil {
		t.Fatalf("%s: %v", s.path, err)
	}
	if *levelsFlag != "" {
		levels = strings.Split(*levelsFlag, ",")
	}
	for _, level := range levels {
		passed := t.Run(level, func(t *testing.T) {
			program := program
			if strings.HasSuffix(level, withConstants) {
				program = program.Specialize()
			}
			s.run(t, level, program.Rewrite(func(line int, binary []byte) []byte { return s.rewrite(t, level, line, binary) }))
		})
		if !passed && *levelsFlag == "" {
			return // the later levels would mostly repeat the failure
		}
	}
}

// rewrite returns its input after reporting a failure, so that the script can go on.
func (s *script) rewrite(t *testing.T, level string, line int, input []byte) []byte {
	output := input
	if level != asGiven {
		var err error
		if output, err = optimize(t.Context(), level, input); err != nil {
			output = input
		}
		s.judge(t, line, level+": modules rewritten and validated", nil, err)
	}
	if *keepFlag != "" {
		path := filepath.Join(*keepFlag, fmt.Sprintf("%s.%d.%s.wat", s.name, line, level))
		if err := errors.Join(os.MkdirAll(*keepFlag, 0o777), os.WriteFile(path, printed(t, output), 0o666)); err != nil {
			t.Fatal(err)
		}
	}
	return output
}

func optimize(ctx context.Context, level string, input []byte) ([]byte, error) {
	options, ok := levelOptions[strings.TrimSuffix(level, withConstants)]
	if !ok {
		return nil, fmt.Errorf("unknown level %q; use some of %v", level, everyLevel)
	}
	if options.Passes != nil && *passesFlag != "" {
		options.Passes = strings.Split(*passesFlag, ",")
	}
	options.VerifyIR, options.Workers, options.KeepNames = true, 1, *keepFlag != ""
	result, err := wopt.Optimize(ctx, input, options)
	if err != nil {
		return nil, err
	}
	if _, _, err = (&wast.Module{Source: result.Output, Binary: true}).Load(); err == nil && *checkFlag {
		err = compare(ctx, input, result.Output)
	}
	return result.Output, err
}

func compare(ctx context.Context, input, output []byte) error {
	options := check.Options{Effort: check.Quick, Optimized: true}
	if *nodeFlag {
		options.Engine = check.Node
	}
	report, err := check.Compare(ctx, input, output, options)
	if err == nil && report.Verdict == check.Different {
		return errors.New(report.String())
	}
	return err
}

func printed(t *testing.T, binary []byte) []byte {
	var out bytes.Buffer
	if err := text.Print(&out, load(t, binary)); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

// execute uses wazero where it can, and Node otherwise.
func (s *script) execute(t *testing.T, program *wast.Program) (wast.Engine, []wast.Result, error) {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute) // ends a loop that should have ended
	defer cancel()
	if !*nodeFlag && wast.WazeroFeatures.Has(program.Features) && beyondWazero[s.name] == "" {
		if results, err := program.Run(ctx, wast.Wazero{}); !errors.Is(err, wast.ErrRefused) {
			return wast.Wazero{}, results, err
		}
	}
	node.Path = testenv.Node(t)
	results, err := program.Run(ctx, &node)
	return &node, results, err
}

func (s *script) run(t *testing.T, level string, program *wast.Program) {
	engine, results, err := s.execute(t, program)
	if err != nil {
		t.Fatalf("%s: %v: %v", s.path, engine, err)
	}
	for _, r := range results {
		var failure error
		if r.Failure != "" {
			failure = fmt.Errorf("in %v, %s", engine, r.Failure)
		}
		s.judge(t, r.Line, fmt.Sprintf("%s: commands passed in %v", level, engine), notRunnable, failure)
	}
}

// judge counts one case as passed or excused, or reports its failure.
func (s *script) judge(t *testing.T, line int, passed string, excuses []excuse, failure error) {
	const mostShown = 3
	t.Helper()
	if failure == nil {
		s.counts[passed]++
		return
	}
	for _, e := range excuses {
		if e.covers(s.name, line, failure) {
			level := t.Name()[strings.LastIndexByte(t.Name(), '/')+1:]
			s.counts[fmt.Sprintf("%s: excused in %s: %s", level, s.name, e.reason)]++
			return
		}
	}
	t.Fail()
	failed := "FAILED in " + t.Name()
	if s.counts[failed]++; s.counts[failed] <= mostShown {
		t.Logf("%s:%d: %v", filepath.Base(s.path), line, failure)
	}
}
