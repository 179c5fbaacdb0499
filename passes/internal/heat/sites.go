package heat

import (
	"math"

	"wopt/internal/dense"
	"wopt/internal/stackcode"
	"wopt/wasm"
)

const (
	tightLoop = 64 // instructions
	// leastShare keeps a long chain of tests from making the code after it look dead.
	leastShare = 1.0 / 1024
	// A loop turns 1<<turnBits times, but those in a nest past the deepest add nothing.
	turnBits, deepest = 2, 3
)

// Site is what is guessed of one instruction from its function alone.
type Site struct {
	// Runs is how often it runs in one call. It is zero where every path traps or throws.
	Runs float32
	// InLoop says that a loop holds it, and Tight that this loop is small and holds no other.
	InLoop, Tight bool

	// From a profile; see Measure.
	hot      bool
	measured float32 // it averages one over the module
}

// heat grows more slowly than Runs, since guesses err most at the extremes.
func (s Site) heat() float32 { return float32(math.Sqrt(float64(s.Runs))) }

// Estimator describes the sites of one function after another.
type Estimator struct {
	code       *wasm.Code
	nesting    *stackcode.Nesting
	doomed     []bool
	elseDoomed []bool // of an if, for a false condition
	sites      []Site
	frames     []frame

	// share is the chance that the instruction in hand runs in one turn of its
	// innermost loop, or in one call if there is none.
	share    float32
	loops    int
	lastLoop int
}

type frame struct {
	opener           int
	isLoop           bool
	entry, otherwise float32 // the shares on entry, and for an if's second arm
	arriving         float32 // the share of the branches to its label
}

// Sites returns one site for each instruction of code, valid until the next call.
func (e *Estimator) Sites(code *wasm.Code, nesting *stackcode.Nesting) []Site {
	e.code, e.nesting = code, nesting
	e.findDoomed()
	e.sites = dense.Cleared(e.sites, len(code.Instrs))
	e.frames = append(e.frames[:0], frame{opener: stackcode.Body, entry: 1})
	e.share, e.loops, e.lastLoop = 1, 0, stackcode.Body
	for i := range code.Instrs {
		if !e.doomed[i] {
			e.sites[i] = Site{Runs: max(e.share, leastShare) * turns(e.loops), InLoop: e.loops > 0}
		}
		if in := &code.Instrs[i]; in.Op <= wasm.Delegate {
			e.step(i, in)
		}
	}
	return e.sites
}

// turns guesses how often a nest of loops runs its innermost body.
func turns(loops int) float32 { return float32(int(1) << (turnBits * min(loops, deepest))) }

func (e *Estimator) step(i int, in *wasm.Instr) {
	switch {
	case stackcode.Opens(in.Op):
		e.open(i, in.Op)
	case stackcode.Divides(in.Op):
		top := dense.Last(e.frames)
		top.arriving, e.share, top.otherwise = top.arriving+e.share, top.otherwise, 0
	case stackcode.Closes(in.Op):
		e.close(i)
	case in.Op == wasm.Br:
		e.target(in.Label()).arriving += e.share
		e.share = 0
	case in.Op == wasm.BrTable:
		targets := e.code.Targets(*in)
		for _, label := range targets {
			e.target(label).arriving += e.share / float32(len(targets))
		}
		e.share = 0
	case stackcode.Diverts(in.Op):
		e.share = 0
	case in.Op >= wasm.BrIf && in.Op <= wasm.BrOnCastFail:
		target := e.target(in.Label())
		ends := target.opener != stackcode.Body && !target.isLoop
		taken := e.divide(ends && e.doomed[e.nesting.Partner(target.opener)], e.doomed[i+1])
		target.arriving += taken
	}
}

// divide takes out of the share, and returns, the part that leaves the straight path.
func (e *Estimator) divide(leavingDoomed, stayingDoomed bool) float32 {
	leaving := e.share / 2
	switch {
	case stayingDoomed:
		leaving = e.share
	case leavingDoomed:
		leaving = 0
	}
	e.share -= leaving
	return leaving
}

func (e *Estimator) open(i int, op wasm.Op) {
	f := frame{opener: i, isLoop: op == wasm.Loop, entry: e.share}
	switch op {
	case wasm.If:
		f.otherwise = e.divide(e.elseDoomed[i], e.doomed[i+1])
	case wasm.Loop:
		e.share, e.loops, e.lastLoop = 1, e.loops+1, i
	}
	e.frames = append(e.frames, f)
}

func (e *Estimator) close(i int) {
	top := dense.Pop(&e.frames)
	if !top.isLoop {
		e.share = min(top.entry, e.share+top.arriving+top.otherwise)
		return
	}
	e.share, e.loops = top.entry, e.loops-1
	if top.opener == e.lastLoop && i-top.opener <= tightLoop {
		for j := top.opener + 1; j <= i; j++ {
			e.sites[j].Tight = !e.doomed[j]
		}
	}
}

func (e *Estimator) target(label wasm.LabelIdx) *frame { return &e.frames[len(e.frames)-1-int(label)] }
