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
	"strings"
)

// suite is one kind of measurement. A suite that finds a fault returns its
// table and an error.
type suite struct {
	name, summary string
	run           func(*bench) (*table, error)
}

var suites = []suite{
	{"size", "bytes, code and brotli of the output, over wasm-opt's", sizeSuite},
	{"cost", "the optimizer's CPU time and peak memory, over wasm-opt's", costSuite},
	{"speed", "the output's run time under wazero and V8, over wasm-opt's", speedSuite},
	{"outputs", "at every level: valid under Node, no larger, same output, same bytes at any -j", outputsSuite},
	{"threads", "wall time of -j 2 over -j 1", threadsSuite},
	{"again", "what a second run gains", againSuite},
}

var defaultSuites = []string{"size", "cost", "speed"}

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
	opts, chosen, err := parseArgs(args)
	if err != nil {
		return err
	}
	b, err := newBench(opts)
	if err != nil {
		return err
	}
	defer b.close()
	for _, s := range chosen {
		t, err := s.run(b)
		if t != nil {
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
	corpus, modules      string
	level, flags         string
	against, engine      string
	seconds              float64
	live                 bool
	wopt, node           string
	timedPeer, judgePeer string
}

func parseArgs(args []string) (opts options, chosen []suite, err error) {
	flags := flag.NewFlagSet("bench", flag.ContinueOnError)
	flags.StringVar(&opts.corpus, "corpus", "../shared/corpus", "the `folder` of modules")
	flags.StringVar(&opts.modules, "m", "", "only these modules: a `list` of names, patterns, kinds and groups (go, other, shipped)")
	flags.StringVar(&opts.level, "level", "", "the `level`, such as O3 or Oz (default: the suite's own)")
	flags.StringVar(&opts.flags, "flags", "", "more `flags` for wopt")
	flags.StringVar(&opts.against, "against", "wasm-opt", "the other `side`: wasm-opt, input, self (a control), or flags for a second run of wopt")
	flags.StringVar(&opts.engine, "engine", "wazero,v8", "the `engines` that run the output")
	flags.Float64Var(&opts.seconds, "seconds", 6, "the length of one race")
	flags.BoolVar(&opts.live, "live", false, "run wasm-opt even where baseline.tsv has its figures")
	flags.StringVar(&opts.wopt, "wopt", "", "a wopt `program` to measure (default: build this tree's)")
	flags.StringVar(&opts.node, "node", "node", "the Node `program`")
	flags.StringVar(&opts.timedPeer, "wasm-opt", "wasm-opt", "the native wasm-opt `program`, for time and memory")
	flags.StringVar(&opts.judgePeer, "newest-wasm-opt", "", "the wasm-opt `program` whose output is compared (default: as -wasm-opt)")
	flags.Usage = func() { usage(flags) }

	var names []string
	for ; len(args) > 0; args = flags.Args()[min(1, flags.NArg()):] {
		if err := flags.Parse(args); err != nil {
			return opts, nil, err
		}
		if flags.NArg() > 0 {
			names = append(names, flags.Arg(0))
		}
	}
	if len(names) == 0 {
		names = defaultSuites
	}
	for _, name := range names {
		i := slices.IndexFunc(suites, func(s suite) bool { return s.name == name })
		if i < 0 {
			return opts, nil, fmt.Errorf("no suite is called %q; -help lists them", name)
		}
		chosen = append(chosen, suites[i])
	}
	return opts, chosen, nil
}

func usage(flags *flag.FlagSet) {
	fmt.Fprintf(os.Stderr, "usage: go run ./bench [suite...] [flags]\n\nSuites (default: %s):\n", strings.Join(defaultSuites, ", "))
	for _, s := range suites {
		fmt.Fprintf(os.Stderr, "  %-9s %s\n", s.name, s.summary)
	}
	fmt.Fprintln(os.Stderr, "\nFlags:")
	flags.PrintDefaults()
}
