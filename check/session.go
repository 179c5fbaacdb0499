package check

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"sync"

	"wopt/check/internal/engine"
	"wopt/check/internal/harness"
	"wopt/check/internal/inputs"
	"wopt/check/internal/link"
	"wopt/check/internal/machine"
	"wopt/check/internal/wasi"
	"wopt/wasm"
)

// The two sides, as indices.
const (
	sideA = iota
	sideB
)

var sideNames = [...]string{"first", "second"}

// session is one comparison.
type session struct {
	Options
	ctx      context.Context
	a, b     *wasm.Module
	features wasm.Features
	code     uint64 // bytes, of the larger side
	budget   budget
	profiles bool // it runs only the first module, and counts its blocks
	pair     *link.Pair
	protocol *machine.Protocol // or nil
	world    *wasi.World

	programs   map[link.Variant]*[2]*harness.Program
	rigs       map[rigKey]*rig
	active     *rig     // no other has instances
	firstBlock []uint32 // of the second module, which is the same in every variant

	recordedExports []wasm.Export // the first module's, with those that were removed

	picksEngine bool // it was given Auto

	variants map[string]link.Variant // of the recorded instances, by what their imports were
	linkings map[link.Variant]*link.Linking
	starts   []start
	parting  string // why the first replay that did not get to its end stopped

	report       *Report
	instantiated bool     // some instantiation was compared to its end
	reached      []bool   // by block of the second module
	spent        uint64   // fuel, and other work in the same unit
	watcher      *watcher // in a deep check
	compared     []bool   // by block: it ran in a call that was compared to its end
}

type rigKey struct {
	variant  link.Variant
	compiled bool
	lean     bool // records nothing that only guides the inputs
	rawNaNs  bool
}

func (k rigKey) inCompiler() rigKey {
	k.compiled = true
	return k
}

// rig is both modules, ready to run in one engine.
type rig struct {
	rigKey
	sides [2]*machine.Machine
}

func newSession(ctx context.Context, a, b *wasm.Module, features wasm.Features, o Options) *session {
	picksEngine := o.Engine == Auto
	o.Engine = o.Engine.resolve(a, features, len(o.Recordings) > 0)
	s := &session{
		picksEngine: picksEngine, variants: map[string]link.Variant{}, linkings: map[link.Variant]*link.Linking{},
		Options: o, ctx: ctx, a: a, b: b, features: features, code: uint64(max(a.CodeSize(), b.CodeSize())),
		programs: map[link.Variant]*[2]*harness.Program{}, rigs: map[rigKey]*rig{},
		report: &Report{Version: ReportVersion, Effort: o.Effort, Engine: o.Engine, Seed: o.Seed},
	}
	// A repeat must see the same limit on memory as the run that found it, so that depends on the first module alone.
	isCommand := slices.ContainsFunc(a.Exports, func(e wasm.Export) bool { return e.Name == commandExport })
	s.budget = newBudget(o, uint64(a.CodeSize()), len(a.Exports), isCommand, o.Engine == Interpreter || o.Engine == Wazero && s.hasExceptions())
	if o.Effort == Deep {
		s.watcher = newWatcher(s)
	}
	return s
}

func (s *session) close() {
	for _, r := range s.rigs {
		r.each((*machine.Machine).Close)
	}
}

func (r *rig) each(do func(*machine.Machine)) {
	for _, m := range r.sides {
		if m != nil {
			do(m)
		}
	}
}

// leave drops all that was made for other variants than v, which are seldom come back to.
func (s *session) leave(v link.Variant) {
	maps.DeleteFunc(s.programs, func(other link.Variant, _ *[2]*harness.Program) bool { return other != v })
	for key, r := range s.rigs {
		if key.variant != v {
			r.each((*machine.Machine).Close)
			delete(s.rigs, key)
		}
	}
	s.active = nil
}

func (w WASI) world() (*wasi.World, error) {
	world := &wasi.World{Args: append([]string{"program.wasm"}, w.Args...), Env: w.Env, Stdin: w.Stdin}
	if w.Dir == nil {
		return world, nil
	}
	var err error
	if world.Root, err = wasi.Load(w.Dir); err != nil {
		return nil, fmt.Errorf("the program's folder: %w", err)
	}
	return world, nil
}

// both does something for each side, at the same time if it is long.
func both(long bool, do func(side int) error) error {
	if !long {
		return cmp.Or(do(sideA), do(sideB))
	}
	var errA error
	var broke any
	var wait sync.WaitGroup
	wait.Go(func() {
		defer func() { broke = recover() }() // the caller can recover only from its own
		errA = do(sideA)
	})
	errB := func() error {
		defer wait.Wait()
		return do(sideB)
	}()
	if broke != nil {
		panic(broke)
	}
	return cmp.Or(errA, errB)
}

// isLarge reports whether setting up a side takes longer than starting a thread.
func (s *session) isLarge() bool { return s.code >= smallCode }

func (s *session) hasExceptions() bool {
	return s.features&(wasm.FeatureTags|wasm.FeatureExceptions|wasm.FeatureLegacyExceptions) != 0
}

// instrumented returns both modules as the engines run them.
func (s *session) instrumented(v link.Variant) (*[2]*harness.Program, error) {
	if programs, ok := s.programs[v]; ok {
		return programs, nil
	}
	s.leave(v)
	programs, err := s.instrument(rigKey{variant: v})
	if err != nil {
		return nil, err
	}
	if s.programs[v] = programs; s.reached == nil {
		blocks := programs[sideB].NumBlocks()
		s.firstBlock, s.reached, s.compared = programs[sideB].FirstBlock, make([]bool, blocks), make([]bool, blocks)
	}
	return programs, nil
}

func (s *session) instrument(key rigKey) (*[2]*harness.Program, error) {
	a, b, err := s.pair.Close(key.variant, s.linkings[key.variant], s.Effort == Deep)
	if err != nil {
		return nil, cannotRun{err}
	}
	config := harness.Config{
		Growth: s.budget.growth, Compact: s.Effort == Quick && s.isLarge(), Exceptions: s.hasExceptions(),
		ForWazero: s.Engine != Node, Capture: s.Effort == Deep, RawNaNs: key.rawNaNs, Counts: s.profiles,
	}
	guided := !key.lean && !config.Compact && s.Calls >= 0 && (s.Effort == Deep || !isPlainCommand(a))
	if a.Recorded {
		// A recording is replayed whole, whatever the effort.
		config.Growth, config.Compact = math.MaxUint32, false
	}
	programs := new([2]*harness.Program)
	if s.profiles {
		programs[sideA], err = harness.Build(s.ctx, a, config)
		programs[sideB] = programs[sideA]
		return programs, err
	}
	return programs, both(s.isLarge(), func(side int) (err error) {
		config := config
		config.Coverage, config.Operands = guided || side == sideB && !key.lean, guided && side == sideB
		if side == sideA {
			config.Watch = s.Assume
		}
		programs[side], err = harness.Build(s.ctx, [...]*link.Side{a, b}[side], config)
		return err
	})
}

// mayCompile reports whether wazero's compiler can be trusted with the modules.
// It loses locals at a catch, and gives one function many references.
func (s *session) mayCompile(v link.Variant) bool {
	p := s.programs[v]
	return s.Engine == Wazero && !s.hasExceptions() && !p[sideA].SeesFuncRefs && !p[sideB].SeesFuncRefs
}

// rig returns the modules ready to run. Those of any other rig lose their instances, and so their memories.
func (s *session) rig(key rigKey) (*rig, error) {
	programs, err := s.instrumented(key.variant)
	if s.active != nil && s.active.rigKey != key {
		s.active.each((*machine.Machine).Release)
	}
	if s.active = s.rigs[key]; s.active != nil {
		return s.active, nil
	}
	if err == nil && (key.lean || key.rawNaNs) {
		programs, err = s.instrument(key)
	}
	if err != nil {
		return nil, err
	}
	r := &rig{rigKey: key}
	s.rigs[key], s.active = r, r
	config := machine.Config{Exceptions: s.hasExceptions(), Constants: inputs.Constants(s.a), Nests: s.Engine == Node, Assume: s.Assume, CrossingCost: s.crossingCost()}
	config.Protocol = s.protocol
	return r, both(s.isLarge() || s.Engine == Node, func(side int) error {
		if s.profiles && side == sideB {
			return nil
		}
		compiled, err := s.compile(programs[side], key.compiled)
		if err != nil {
			return cannotRun{fmt.Errorf("the engine refused the %s module: %w", sideNames[side], err)}
		}
		config := config
		config.Second = side == sideB
		r.sides[side] = machine.New(s.ctx, programs[side], compiled, config)
		return nil
	})
}

const nodeCrossingCost = 2000

// crossingCost is about how much of the interpreter's fuel burns in the time of a recorded crossing.
func (s *session) crossingCost() uint64 {
	if s.Engine == Node {
		return nodeCrossingCost
	}
	return 200
}

func (s *session) compile(p *harness.Program, compiled bool) (engine.Program, error) {
	if s.Engine == Node {
		return engine.CompileNode(s.ctx, s.Nodes, p.Copy, machine.Windows(p))
	}
	// Calls between functions that were compiled apart are slower, which a long WASI run would feel.
	lazy := !compiled || s.Effort == Quick || p.Side.Recorded && s.Effort != Deep
	return engine.CompileWazero(s.ctx, p.Copy, !compiled, lazy)
}

func (s *session) progress(stage string, done, total int) {
	if s.Progress != nil {
		s.Progress(stage, done, total)
	}
}

func (s *session) note(text string) {
	if !slices.Contains(s.report.Notes, text) {
		s.report.Notes = append(s.report.Notes, text)
	}
}

// coverage counts the marked blocks in the second module's functions, or in those that pass only.
func (s *session) coverage(marked []bool, only func(wasm.FuncIdx) bool) (c Coverage) {
	first := s.firstBlock
	for f := s.b.NumImports(wasm.FuncSpace); f < len(s.b.Funcs); f++ {
		if only != nil && !only(wasm.FuncIdx(f)) {
			continue
		}
		if c.TotalFunctions++; first == nil {
			continue
		}
		for i, ran := range marked[first[f]:first[f+1]] {
			if c.TotalBlocks++; ran {
				c.Blocks++
			}
			if ran && i == 0 {
				c.Functions++
			}
		}
	}
	return c
}
