package fuzz

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"wopt"
	"wopt/check"
	"wopt/internal/assume"
	"wopt/passes"
	"wopt/wasm"
)

// Trial is one way to optimize a module and to check the result.
type Trial struct {
	Level      wopt.Level
	Compressed bool
	Passes     []string
	Skip       []string
	Lower      wasm.Features
	Allow      wasm.Features
	Assume     assume.Set
	KeepNames  bool
	// Profiled gives the optimizer a made-up profile.
	Profiled bool
	// Parallel also optimizes on several workers, which must give the same bytes.
	Parallel bool
	// Deep asks for the deep check.
	Deep bool
	// Proved undoes the steps that are not proved, so that a difference is a fault in the prover too.
	Proved bool
	// Asyncify lets every import pause, and has the check unwind and rewind at each.
	Asyncify bool
}

// levels has a trial for each pipeline. -O4 has -O3's.
var levels = []Trial{{Level: wopt.O1}, {Level: wopt.O2}, {Level: wopt.O3}, {Level: wopt.Os}, {Level: wopt.Oz}}

// trialsFor returns a module's trials: the levels, then a random list of passes.
func (c *Config) trialsFor(seed uint64) []Trial {
	if c.Only != nil {
		return []Trial{*c.Only}
	}
	r := rand.New(rand.NewPCG(seed, 1))
	trials := slices.Clone(levels)
	if c.OneLevel {
		trials = trials[seed%uint64(len(levels)):][:1]
	}
	trials = append(trials, Trial{Level: levels[r.IntN(len(levels))].Level, Passes: randomPasses(r)})
	for i := range trials {
		t := &trials[i]
		t.Compressed = t.Level.ForSize() && r.IntN(4) == 0
		t.KeepNames, t.Parallel, t.Deep = r.IntN(2) == 0, r.IntN(50) == 0, r.IntN(50) == 0
		t.Profiled = r.IntN(10) == 0
		t.Assume = c.someAssumptions(r)
		switch r.IntN(25) {
		case 0, 1:
			t.Lower = wopt.Lowerable
		case 2, 3:
			t.Allow = c.Features
		case 4:
			t.Proved = true
		case 5, 6, 7:
			t.Asyncify = true
		}
	}
	return trials
}

// someAssumptions gives a few trials each assumption. Modules of objects often get those of their toolchains.
func (c *Config) someAssumptions(r *rand.Rand) (set assume.Set) {
	if c.Objects && r.IntN(3) > 0 {
		set |= assume.ClosedWorld
	}
	if c.Objects && r.IntN(3) == 0 {
		set |= assume.TrapsNeverHappen
	}
	for a := assume.Set(1); a&assume.All != 0; a <<= 1 {
		if r.IntN(16) == 0 {
			set |= a
		}
	}
	return set
}

// randomPasses gives passes code that the pipelines would have cleaned up first.
func randomPasses(r *rand.Rand) []string {
	all := passes.All()
	names := []string{noPasses}
	for range min(len(all), r.IntN(7)) {
		names = append(names, all[r.IntN(len(all))].Name)
	}
	return names[min(1, len(names)-1):]
}

const noPasses = "none"

func (t Trial) options(plugins []wopt.Plugin) wopt.Options {
	var pausing *wopt.Asyncify
	if t.Asyncify {
		pausing = new(wopt.Asyncify)
	}
	return wopt.Options{
		Level: t.Level, Compressed: t.Compressed, Passes: t.Passes, Skip: t.Skip, Lower: t.Lower, Allow: t.Allow, Assume: t.Assume,
		KeepNames: t.KeepNames, Plugins: plugins, Workers: 1, VerifyIR: true, RequireProof: t.Proved, Asyncify: pausing,
	}
}

func (t Trial) effort() check.Effort {
	if t.Deep {
		return check.Deep
	}
	return check.Quick
}

// String returns the flags that make wopt repeat the trial.
func (t Trial) String() string {
	flags := append([]string{t.Level.String(), "--verify-ir"}, t.Assume.Flags()...)
	add := func(when bool, format string, args ...any) {
		if when {
			flags = append(flags, fmt.Sprintf(format, args...))
		}
	}
	add(t.KeepNames, "-g")
	add(t.Compressed, "--compressed")
	add(len(t.Passes) > 0, "--passes=%s", strings.Join(t.Passes, ","))
	add(len(t.Skip) > 0, "--skip-pass=%s", strings.Join(t.Skip, ","))
	add(t.Lower != 0, "--signext-lowering --llvm-nontrapping-fptoint-lowering --llvm-memory-copy-fill-lowering --translate-to-exnref")
	add(t.Allow != 0, "--allow-feature=%s", strings.Join(t.Allow.Names(), ","))
	add(t.Profiled, "--profile=FILE")
	add(t.Parallel, "-j %d", parallelWorkers)
	add(t.Proved, "--require-proof")
	add(t.Asyncify, "--asyncify")
	add(t.Deep, "--check=deep")
	return strings.Join(flags, " ")
}
