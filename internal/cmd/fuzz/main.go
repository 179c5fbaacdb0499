// Fuzz optimizes generated modules and checks the results.
//
//	go run ./internal/cmd/fuzz -n 100000
//	go run ./internal/cmd/fuzz -for 5m -level O3 -passes inline,simplify
//
// It shrinks each failure and writes it as a .wat file, with the flags that
// repeat it in a comment. It exits with status 1 if any module failed.
package main

import (
	"context"
	"flag"
	"fmt"
	"maps"
	"math"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"wopt"
	"wopt/check"
	"wopt/internal/assume"
	"wopt/internal/testing/fuzz"
	"wopt/internal/testing/gen"
	"wopt/wasm"
)

var (
	modules  = flag.Uint64("n", 1000, "how many modules to try")
	duration = flag.Duration("for", 0, "try modules for this long, in place of -n")
	seed     = flag.Uint64("seed", 0, "the first module's seed")
	workers  = flag.Int("j", runtime.GOMAXPROCS(0), "workers")
	level    = flag.String("level", "", "only this `level`, such as O3 (default: every level, and a random list of passes)")
	passList = flag.String("passes", "", "only this `list` of passes")
	oneLevel = flag.Bool("one-level", false, "give each module one level in turn, and a random list of passes")
	deep     = flag.Bool("deep", false, "with -level or -passes, use the deep check")
	all      = flag.Bool("all-features", false, "also use GC and the rest that only -engine node can run")
	objects  = flag.Bool("gc", false, "use modules in the manner of GC languages, and run them under Node")
	assumed  = flag.String("assume", "", "with -level or -passes, this `list` of assumptions, such as closed-world")
	asyncify = flag.Bool("asyncify", false, "use --asyncify in every trial, and not just in some")
	profiled = flag.Bool("profile", false, "with -level or -passes, give the optimizer a made-up profile")
	calls    = flag.Int("calls", fuzz.DefaultCalls, "calls that the check makes into each output")
	limit    = flag.Int("failures", 5, "stop after this many unlike failures")
	folder   = flag.String("o", "fuzz-failures", "the `folder` for failures")
	proved   = flag.Bool("proved", false, "give every trial --require-proof, so that a miscompile is a fault in the prover too")
	proofs   = flag.Int("proofs", 0, "go on until this many miscompiles, and count those that --require-proof does not undo")
	counts   = flag.Bool("counts", false, "print how often each rule and rewrite fired")
	engine   check.Engine
)

func main() {
	flag.TextVar(&engine, "engine", check.Interpreter, "the check's `engine`: interpreter, wazero or node")
	flag.Parse()
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "fuzz:", err)
		os.Exit(1)
	}
}

func run() error {
	config, err := configure()
	if err != nil {
		return err
	}
	defer config.Nodes.Close()
	// Little stays alive from one module to the next, so collecting often is waste.
	debug.SetGCPercent(1600)
	interruptible, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	ctx := interruptible
	if *duration > 0 {
		ctx, stop = context.WithTimeout(ctx, *duration)
		defer stop()
	}

	var stats fuzz.Stats
	go func() {
		for range time.Tick(time.Minute) {
			t := stats.Totals()
			fmt.Fprintf(os.Stderr, "%d modules, %d failed\n", t.Modules, t.Failed)
		}
	}()
	seen, wrong, kept := map[string]int{}, 0, 0
	config.Run(ctx, &stats, func(f *fuzz.Failure) bool {
		if *proofs > 0 && f.Kind == fuzz.Miscompile {
			if wrong++; config.SurvivesProof(interruptible, f) {
				kept++
			}
		}
		if len(seen) >= *limit {
			return wrong < *proofs
		}
		f = config.Narrow(interruptible, f)
		if seen[f.Signature()]++; seen[f.Signature()] == 1 {
			err = save(config.Shrink(interruptible, f))
		}
		return err == nil && (len(seen) < *limit || wrong < *proofs)
	})

	totals := stats.Totals()
	if *counts {
		printCounts(totals.Fired)
	}
	printCounts(seen)
	fmt.Println(totals)
	if *proofs > 0 {
		fmt.Printf("%d miscompiles, of which %d were proved\n", wrong, kept)
	}
	if err == nil && len(seen) > 0 {
		err = fmt.Errorf("the failures are in %s", *folder)
	}
	return err
}

func configure() (*fuzz.Config, error) {
	if flag.NArg() > 0 {
		return nil, fmt.Errorf("%q is not a flag; -help lists them", flag.Arg(0))
	}
	config := &fuzz.Config{
		FirstSeed: *seed, Modules: *modules, Workers: *workers,
		Features: gen.Runnable, Engine: engine, Calls: *calls, OneLevel: *oneLevel, Proved: *proved, Asyncify: *asyncify, Nodes: new(check.NodePool),
	}
	if *duration > 0 {
		config.Modules = math.MaxUint64
	}
	if *all {
		config.Features = wasm.AllFeatures
	}
	if *objects {
		config.Objects, config.Engine, config.Features = true, check.Node, wasm.AllFeatures&^wasm.FeatureWideArithmetic
	}
	if *level == "" && *passList == "" {
		return config, nil
	}
	config.Only = &fuzz.Trial{Deep: *deep, Profiled: *profiled, Passes: strings.FieldsFunc(*passList, isComma)}
	for name := range strings.FieldsFuncSeq(*assumed, isComma) {
		a, ok := assume.ByName(name)
		if !ok {
			return nil, fmt.Errorf("%q is not one of %v", name, assume.All)
		}
		config.Only.Assume |= a
	}
	for *level != "" && config.Only.Level.String() != "-"+strings.TrimPrefix(*level, "-") {
		if config.Only.Level++; config.Only.Level > wopt.Oz {
			return nil, fmt.Errorf("there is no level %q", *level)
		}
	}
	_, err := wopt.Optimize(context.Background(), []byte("(module)"), wopt.Options{Passes: config.Only.Passes})
	return config, err
}

func isComma(r rune) bool { return r == ',' }

func save(f *fuzz.Failure) error {
	path := filepath.Join(*folder, fmt.Sprintf("%d.wat", f.Seed))
	fmt.Printf("%s: %s\n", path, f.Signature())
	if err := os.MkdirAll(*folder, 0o777); err != nil {
		return err
	}
	return os.WriteFile(path, []byte(f.Text()), 0o666)
}

func printCounts(counts map[string]int) {
	for _, name := range slices.Sorted(maps.Keys(counts)) {
		fmt.Printf("%9d %s\n", counts[name], name)
	}
}
