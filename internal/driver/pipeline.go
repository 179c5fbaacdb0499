package driver

import (
	"bytes"
	"maps"
	"slices"
	"sync"
	"time"

	"wopt/internal/asyncify"
	"wopt/internal/cost"
	"wopt/internal/limit"
	"wopt/internal/prove"
	"wopt/internal/stackcode"
	"wopt/ir"
	"wopt/lower"
	"wopt/passes"
	"wopt/passes/pass"
	"wopt/wasm"
)

// pipeline takes a module through a list of passes, and lifts and lowers it as they need.
type pipeline struct {
	*Options
	c        *pass.Context
	hot      pass.Settings // for the functions in which a profile shows hot code
	m        *wasm.Module
	guard    *limit.Guard
	prover   *prove.Prover // or nil
	toExnref bool
	asyncify *asyncify.Job // or nil
	// instruments says that the current trip is that job's.
	instruments bool
	skips       map[string]selection // by pass
	dumps       selection
	caution

	ran []string // the passes that have run
	trip

	times     passTimes
	fallbacks int
	// doubted is the first step on the module that was not proved.
	doubted string
	// unlowered lists the functions that could neither be lowered nor keep their bodies.
	unlowered     []wasm.FuncOrigin
	unloweredName string
	missed        string // a function that a requested edit could not reach

	// unproved names a pass over the module that must be undone, by another attempt.
	unproved string

	largest  int // the bytes of the largest function
	mu       sync.Mutex
	visitors []*visitor
}

// trip is the state of one round trip from stack code to SSA and back.
type trip struct {
	ssa    *ir.Module
	lifted bool // the first round is over
	last   bool // no other trip follows
	// repeats says that all its passes have run before, so only the functions that have changed since need them.
	repeats bool
	// required says that it makes an edit that the user asked for, so it must lift every function.
	required bool
	// types holds each function's type before the trip. It is nil once no body from before can be trusted to fit the module.
	types []wasm.TypeIdx
}

func (p *pipeline) run(steps []passes.Pass) (err error) {
	*pass.Kept[stackcode.Edited](p.c) = make(stackcode.Edited, len(p.m.Funcs))
	for i := range p.m.Funcs {
		p.largest = max(p.largest, len(p.m.Funcs[i].Body))
	}
	lifts := slices.ContainsFunc(steps, overSSA)
	if !lifts && p.Asyncify != nil && p.toExnref {
		if err = p.roundTrip(nil, true); err != nil {
			return err
		}
	}
	steps, err = p.withAsyncify(steps)
	for err == nil && len(steps) > 0 && !p.abandoned() {
		if !overSSA(steps[0]) {
			err, steps = p.codePass(steps[0]), steps[1:]
			continue
		}
		n := p.tripLength(steps)
		err, steps = p.roundTrip(steps[:n], !slices.ContainsFunc(steps[n:], overSSA)), steps[n:]
	}
	if err == nil && !lifts && (len(p.Passes) > 0 || p.toExnref) {
		err = p.roundTrip(nil, true)
	}
	if err != nil || p.abandoned() {
		return err
	}
	return p.provingCode(encodeStage, func() error {
		p.m.DeclareFuncRefs()
		return reencode(p.c, p.m, p.Level == pass.O0 && len(p.Passes) == 0)
	})
}

// abandoned reports whether the rest of this attempt would be in vain.
func (p *pipeline) abandoned() bool { return len(p.unlowered) > 0 || p.unproved != "" }

// reencode gives the shortest encoding to all bodies, or to those with padding, which older engines may refuse.
func reencode(c *pass.Context, m *wasm.Module, all bool) error {
	wanted := func(f wasm.FuncIdx) bool { return all || isPadded(&m.Funcs[f]) }
	return stackcode.EditSome(c, m, wanted, func(*pass.Worker, wasm.FuncIdx, *wasm.Code) bool { return true })
}

// isPadded guesses, without decoding it, whether fn has numbers that a linker padded to five bytes.
func isPadded(fn *wasm.Func) bool { return bytes.Contains(fn.Body, []byte{0x80, 0}) }

func overSSA(step passes.Pass) bool { return step.Code == nil }

// leading counts the steps at the front that satisfy want.
func leading(steps []passes.Pass, want func(passes.Pass) bool) int {
	n := 0
	for n < len(steps) && want(steps[n]) {
		n++
	}
	return n
}

// tripLength counts the steps that run before the module is lowered again. A plugin may
// change what a function does, so if callers hold summaries by then, the trip ends with it.
func (p *pipeline) tripLength(steps []passes.Pass) int {
	n, firstRound := leading(steps, overSSA), leading(steps, func(step passes.Pass) bool { return step.Func != nil })
	if newRound(steps[:firstRound]).bottomUp {
		firstRound = 0
	}
	if i := slices.IndexFunc(steps[firstRound:n], p.isPlugin); i >= 0 {
		return firstRound + i + 1
	}
	return n
}

func (p *pipeline) codePass(step passes.Pass) error {
	run := func() error { return p.timed(step.Name, func() error { return step.Code(p.c, p.m) }) }
	if err := p.provingCode(step.Name, run); err != nil {
		return err
	}
	if p.isPlugin(step) {
		p.ran = nil // it may have changed any function
	} else if step.Name == "sweep" && !slices.Contains(p.ran, step.Name) {
		// What dead code needed of a host, or took of the file, must not shape the output.
		p.ran = append(p.ran, step.Name)
		p.c.MaxSize = min(p.c.MaxSize, p.guard.Tighten(p.m)[pass.ModuleSize])
		maps.Copy(p.c.Limits, p.told())
	}
	return nil
}

// roundTrip lifts the module, runs steps and lowers it. Each round of function
// passes loads a function once, and the first and last also lift and lower it.
func (p *pipeline) roundTrip(steps []passes.Pass, last bool) error {
	before, hasPlugin := len(p.ran), slices.ContainsFunc(steps, p.isPlugin)
	p.ran = appendNames(p.ran, steps...)
	p.trip = trip{ssa: ir.NewModule(p.m, p.c.Features), last: last, required: hasPlugin || p.toExnref || p.instruments}
	p.repeats = len(p.ran) == before && len(p.Passes) == 0 && !p.required && !slices.ContainsFunc(steps, func(step passes.Pass) bool { return step.Whole })
	p.ssa.Legacy, p.ssa.Untaken = p.ssa.Legacy && !p.toExnref, cost.Untaken(p.Assume)
	p.ssa.FixedSlots = p.Assume.Has(pass.ImmutableTables)
	for i := range p.m.Funcs {
		p.types = append(p.types, p.m.Funcs[i].Type)
	}
	if p.prover != nil {
		p.prover.BeginTrip(p.ssa)
	}
	defer func() { p.trip, p.toExnref = trip{}, false }()
	for len(steps) > 0 {
		n := leading(steps, func(step passes.Pass) bool { return step.Func != nil })
		r := newRound(steps[:n])
		if !p.lifted && (n == 0 || r.bottomUp) {
			if err := p.visitAll(round{}); err != nil {
				return err
			}
		}
		if n == len(steps) && (p.ssa.Legacy || len(p.m.Tags) == 0) {
			r.lowers = true
			return p.visitAll(r)
		}
		var err error
		if n > 0 {
			err = p.visitAll(r)
		} else {
			n, err = 1, p.modulePass(steps[0])
		}
		if err != nil || p.abandoned() {
			return err
		}
		steps = steps[n:]
	}
	if !p.lifted && !p.ssa.Legacy {
		if err := p.visitAll(round{}); err != nil {
			return err
		}
	}
	lower.AddHandlerTypes(p.ssa)
	return p.visitAll(round{lowers: true})
}

// lifts reports whether the trip takes f into SSA. If not, f keeps its body, and its callees keep their signatures.
func (p *pipeline) lifts(f wasm.FuncIdx) bool {
	fn := &p.m.Funcs[f]
	if p.instruments {
		return p.asyncify.Wants(f)
	}
	if p.toExnref || p.required && !p.skips[SSAStage].has(fn.Origin) {
		return true
	}
	return !p.held.has(fn.Origin) && !p.skips[SSAStage].has(fn.Origin) && (!p.repeats || pass.Kept[stackcode.Edited](p.c).Has(fn))
}

func (p *pipeline) modulePass(step passes.Pass) error {
	if p.isPlugin(step) {
		p.types = nil // it may change any item that a body names
	}
	run := func() error { return p.timed(step.Name, func() error { return step.Module(p.c, p.ssa) }) }
	if err := p.provingModule(step.Name, run); err != nil {
		return err
	}
	if p.ssa.CountCalls(); !p.verifies() && p.dumps == nil {
		return nil
	}
	// A pass that does nothing gets the verifier and the dump.
	return p.visitAll(round{steps: []passes.Pass{{Name: step.Name, Func: func(*pass.Worker, *ir.Func) {}}}, inspects: true})
}

func (p *pipeline) verifies() bool { return p.VerifyIR || len(p.Plugins) > 0 }

// timed runs a pass over the whole module.
func (p *pipeline) timed(name string, run func() error) error {
	if err := p.c.Err(); err != nil {
		return err
	}
	if p.Progress != nil {
		p.Progress(name, 0, 1)
	}
	start := time.Now()
	err := blame(name, run)
	p.times.add(PassTime{name, time.Since(start)})
	for _, v := range p.visitors {
		v.releaseAfter(p.largest)
	}
	writeLines(p.Log, name, p.c.Serial().TakeReasons())
	return err
}

// PassTime mirrors wopt.PassTime.
type PassTime struct {
	Pass string
	Time time.Duration
}

// passTimes lists each pass once, in the order that they first ran.
type passTimes []PassTime

func (times *passTimes) add(more ...PassTime) {
	for _, t := range more {
		if i := slices.IndexFunc(*times, func(old PassTime) bool { return old.Pass == t.Pass }); i >= 0 {
			(*times)[i].Time += t.Time
		} else {
			*times = append(*times, t)
		}
	}
}
