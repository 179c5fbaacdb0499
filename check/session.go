package check

import (
	"cmp"
	"context"
	"fmt"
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

// session is one comparison.
type session struct {
	Options
	ctx      context.Context
	a, b     *wasm.Module
	features wasm.Features
	code     uint64 // bytes, of the larger side
	budget   budget
	pair     *link.Pair
	world    *wasi.World

	programs map[link.Variant]*[2]*harness.Program
	rigs     map[rigKey]*rig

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
}

// rig is both modules, ready to run in one engine.
type rig struct {
	rigKey
	sides [2]*machine.Machine
}

func newSession(ctx context.Context, a, b *wasm.Module, features wasm.Features, o Options) *session {
	s := &session{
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
		for _, m := range r.sides {
			if m != nil {
				m.Close()
			}
		}
	}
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
	programs, err := s.instrument(v, false)
	if err != nil {
		return nil, err
	}
	if s.programs[v] = programs; s.reached == nil {
		blocks := programs[sideB].NumBlocks()
		s.reached, s.compared = make([]bool, blocks), make([]bool, blocks)
	}
	return programs, nil
}

func (s *session) instrument(v link.Variant, lean bool) (*[2]*harness.Program, error) {
	a, b, err := s.pair.Close(v, s.Effort == Deep)
	if err != nil {
		return nil, cannotRun{err}
	}
	programs, compact := new([2]*harness.Program), s.Effort == Quick && s.isLarge()
	guided := !lean && !compact && (s.Effort == Deep || !isPlainCommand(a))
	return programs, both(s.isLarge(), func(side int) (err error) {
		programs[side], err = harness.Build(s.ctx, [...]*link.Side{a, b}[side], harness.Config{
			Growth: s.budget.growth, Compact: compact, Exceptions: s.hasExceptions(), ForWazero: s.Engine != Node,
			Coverage: guided || side == sideB && !lean, Operands: guided && side == sideB, Capture: s.Effort == Deep,
		})
		return err
	})
}

// mayCompile reports whether wazero's compiler can be trusted with the modules.
// It loses locals at a catch, and gives one function many references.
func (s *session) mayCompile(v link.Variant) bool {
	p := s.programs[v]
	return s.Engine == Wazero && !s.hasExceptions() && !p[sideA].SeesFuncRefs && !p[sideB].SeesFuncRefs
}

func (s *session) rig(key rigKey) (*rig, error) {
	if r, ok := s.rigs[key]; ok {
		return r, nil
	}
	programs, err := s.instrumented(key.variant)
	if err == nil && key.lean {
		programs, err = s.instrument(key.variant, true)
	}
	if err != nil {
		return nil, err
	}
	r, constants := &rig{rigKey: key}, inputs.Constants(s.a)
	s.rigs[key] = r
	return r, both(s.isLarge() || s.Engine == Node, func(side int) error {
		compiled, err := s.compile(programs[side].Binary, key.compiled)
		if err != nil {
			return cannotRun{fmt.Errorf("the engine refused the %s module: %w", [...]string{"first", "second"}[side], err)}
		}
		config := machine.Config{Second: side == sideB, Exceptions: s.hasExceptions(), Constants: constants}
		r.sides[side] = machine.New(s.ctx, programs[side], compiled, config)
		return nil
	})
}

func (s *session) compile(binary []byte, compiled bool) (engine.Program, error) {
	if s.Engine == Node {
		return engine.CompileNode(s.ctx, binary)
	}
	return engine.CompileWazero(s.ctx, binary, !compiled)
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
	var first []uint32
	for _, programs := range s.programs {
		first = programs[sideB].FirstBlock // the same in every variant
	}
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
