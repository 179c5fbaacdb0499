// Bench measures wopt beside wasm-opt on a folder of modules.
//
//	go run ./bench                                     size, cost and speed
//	go run ./bench size -level Oz -m other,sqljs       one suite, some modules
//	go run ./bench speed -m c-lexer -against "-O3 --skip-pass=thread"
//
// It builds wopt from the tree that it is run in, and prints Markdown tables.
// docs/figures.md has the method and the current figures.
package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"slices"
)

// suite is one kind of measurement. A suite that finds a fault returns its
// table and an error.
type suite struct {
	name, summary string
	run           func(*bench, []*module) (*table, error)
	// usual chooses the modules without -m, and usable those that -m may name. Both are nil if the suite takes none.
	usual, usable func(*module) bool
}

var suites = []*suite{
	{"size", "bytes, code and brotli of the output, over wasm-opt's", sizeSuite, isGrouped, isCore},
	{"cost", "the optimizer's CPU time and peak memory, over wasm-opt's", costSuite, isBig, isCore},
	{"proof", "the share of the output that is proved, and what --require-proof costs", proofSuite, isGrouped, isCore},
	{"speed", "the output's run time under wazero and V8, over wasm-opt's", speedSuite, isRun, isRun},
	{"profile", "with a profile of another input: bytes over wasm-opt's, and run time over -O3's or, at -O3, wasm-opt's", profileSuite, isTrainable, isRun},
	{"hosted", "run time of npm packages, with and without a profile from a recording", hostedSuite, nil, nil},
	{"asyncify", "with --asyncify: size, cost and run time over wasm-opt's, and a run that pauses", asyncifySuite, hasOwnStack, isRun},
	{"gc-size", "Dart and Kotlin programs: bytes and brotli over wasm-opt's", gcSizeSuite, nil, nil},
	{"gc-speed", "their run time under V8", gcSpeedSuite, nil, nil},
	{"gc-cost", "the optimizer's CPU time on them", gcCostSuite, nil, nil},
	{"gc-outputs", "at every level they print the same, and they pass on their recordings", gcOutputsSuite, nil, nil},
	{"outputs", "at every level: valid under Node, no larger, same output, same bytes at any -j", outputsSuite, isCore, isCore},
	{"threads", "wall time of -j 2 over -j 1", threadsSuite, isLarge, isCore},
	{"again", "what a second run gains", againSuite, isGrouped, isCore},
	{"shapes", "how wopt's cost grows on awkward shapes of code", shapesSuite, nil, nil},
	{"passes", "what is lost when each pass is turned off", passesSuite, isGrouped, isGrouped},
	{"steps", "how many of each pass's steps are proved", stepsSuite, isGrouped, isCore},
	{"alarms", "the check of each module against itself and against wasm-opt's output", alarmsSuite, isCore, isCore},
	{"mutants", "how many changes of one instruction the check finds", mutantsSuite, isRun, isRun},
	{"deep", "how much of the changed code the deep check runs", deepSuite, isShipped, isCore},
	{"quick", "CPU time and memory with the default check, over those without", quickSuite, isBig, isCore},
	{"large", "the same for modules over 3 MB", largeSuite, nil, nil},
	{"record", "what recording and replaying real workloads takes", recordSuite, nil, nil},
	{"replays", "the check of each level's output and of wasm-opt's, on recordings", replaysSuite, nil, nil},
	{"changes", "how many changes of one instruction a recording finds", changesSuite, nil, nil},
	{"length", "memory to record and to replay, by the number of calls", lengthSuite, nil, nil},
	{"chart", "draws the sizes as SVG", chartSuite, isGrouped, isGrouped},
	{"faults", "plants faults in the passes, for the fuzzer to find", faultsSuite, nil, nil},
}

// defaultSuites is how many of the suites run when none is named.
const defaultSuites = 3

// helpers are what bench does in the processes that it starts of itself.
var helpers = map[string]func(args []string) error{
	measureCommand: measureMain,
	runnerCommand:  runnerMain,
}

func main() {
	if err := run(os.Args[1:], os.Stdout); err != nil && !errors.Is(err, flag.ErrHelp) {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(args []string, out io.Writer) error {
	if len(args) > 0 && helpers[args[0]] != nil {
		return helpers[args[0]](args[1:])
	}
	opts := defaults
	chosen, err := opts.parse(args)
	if err != nil {
		return err
	}
	b, err := newBench(opts)
	if err != nil {
		return err
	}
	defer b.close()
	if opts.page != "" {
		return b.refresh(chosen, out)
	}
	if len(chosen) == 0 {
		chosen = suites[:defaultSuites]
	}
	return b.runSuites(chosen, out)
}

func (b *bench) runSuites(chosen []*suite, out io.Writer) error {
	for _, s := range chosen {
		modules, err := b.pick(s.usual, s.usable)
		if err != nil {
			return fmt.Errorf("%s: %w", s.name, err)
		}
		t, err := s.run(b, modules)
		if t != nil {
			if b.brief {
				t.rows = t.rows[t.details:]
			}
			_, printErr := fmt.Fprintln(out, t)
			err = errors.Join(err, printErr)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", s.name, err)
		}
	}
	return nil
}

// options are the command line's flags.
type options struct {
	corpus, gc, modules  string
	level, flags         string
	against              string
	engines              []engine
	seconds              float64
	live, brief          bool
	wopt, node           string
	timedPeer, judgePeer string
	chart, page, work    string
}

var defaults = options{
	corpus: "../shared/corpus", against: "wasm-opt", engines: []engine{engineWazero, engineV8}, seconds: 6,
	node: "node", timedPeer: "wasm-opt", chart: "docs/size.svg",
}

// parse changes the options that args give, and returns the suites that they name.
func (o *options) parse(args []string) (chosen []*suite, err error) {
	flags := flag.NewFlagSet("bench", flag.ContinueOnError)
	word := func(p *string, name, help string) { flags.StringVar(p, name, *p, help) }
	word(&o.corpus, "corpus", "the `folder` of modules")
	word(&o.gc, "gc", "the `folder` of Dart and Kotlin programs (default: gc, beside the corpus)")
	word(&o.modules, "m", "only these modules: a `list` of names, patterns, kinds and groups (go, other, shipped)")
	word(&o.level, "level", "the `level`, such as O3 or Oz (default: the suite's own)")
	word(&o.flags, "flags", "more `flags` for wopt")
	word(&o.against, "against", "the other `side`: wasm-opt, input, self (a control), or flags for a second run of wopt")
	flags.Func("engine", "the `engines` that run the output, or none (default: wazero,v8)", o.setEngines)
	word(&o.wopt, "wopt", "a wopt `program` to measure (default: build this tree's)")
	word(&o.node, "node", "the Node `program`")
	word(&o.timedPeer, "wasm-opt", "the native wasm-opt `program`, for time and memory")
	word(&o.judgePeer, "newest-wasm-opt", "the wasm-opt `program` whose output is compared (default: as -wasm-opt)")
	word(&o.chart, "chart", "the `file` that the chart goes to")
	word(&o.work, "work", "a `folder` in which to keep the files that are made (default: remove them)")
	word(&o.page, "refresh", "run the commands in this `page` again and rewrite its tables; suites choose among them")
	flags.Float64Var(&o.seconds, "seconds", o.seconds, "the length of one race")
	flags.BoolVar(&o.live, "live", o.live, "run wasm-opt even where the corpus has its figures or its output")
	flags.BoolVar(&o.brief, "brief", o.brief, "print only the rows that sum up")
	flags.Usage = func() { usage(flags) }

	for ; len(args) > 0; args = flags.Args()[min(1, flags.NArg()):] {
		if err := flags.Parse(args); err != nil {
			return nil, err
		}
		if i := slices.IndexFunc(suites, func(s *suite) bool { return s.name == flags.Arg(0) }); i >= 0 {
			chosen = append(chosen, suites[i])
		} else if flags.NArg() > 0 {
			return nil, fmt.Errorf("no suite is called %q; -help lists them", flags.Arg(0))
		}
	}
	return chosen, nil
}

func usage(flags *flag.FlagSet) {
	fmt.Fprintf(os.Stderr, "usage: go run ./bench [suite...] [flags]\n\nSuites (default: the first %d):\n", defaultSuites)
	for _, s := range suites {
		fmt.Fprintf(os.Stderr, "  %-10s %s\n", s.name, s.summary)
	}
	fmt.Fprintln(os.Stderr, "\nFlags:")
	flags.PrintDefaults()
}
