package check

import (
	"bytes"
	"slices"

	"wopt/check/internal/inputs"
	"wopt/check/internal/link"
	"wopt/check/internal/machine"
	"wopt/check/internal/seeded"
	"wopt/wasm"
)

// changed reports whether a function of the second module is new or differs from its original.
func (s *session) changed(f wasm.FuncIdx) bool {
	fn := &s.b.Funcs[f]
	if !fn.Origin.Known || fn.Origin.Reshaped || int(fn.Origin.Index) >= len(s.a.Funcs) {
		return true
	}
	old := &s.a.Funcs[fn.Origin.Index]
	return !bytes.Equal(fn.Body, old.Body) || !slices.Equal(fn.Locals, old.Locals)
}

// comparable reports whether a function of the second module can be called beside its original.
func (s *session) comparable(f wasm.FuncIdx) bool {
	origin := &s.b.Funcs[f].Origin
	if s.b.Funcs[f].Import != nil || !origin.Known || int(origin.Index) >= len(s.a.Funcs) {
		return false
	}
	before, after := s.a.FuncType(origin.Index), s.b.FuncType(f)
	for _, fact := range origin.Assumed {
		if int(fact.Param) >= len(before.Params) || before.Params[fact.Param].IsRef() && fact.Value.Op != wasm.RefNull || fact.Value.Op == wasm.GlobalGet {
			return false
		}
	}
	if !origin.Reshaped {
		return slices.EqualFunc(before.Params, after.Params, sameKind) && slices.EqualFunc(before.Results, after.Results, sameKind)
	}
	return selects(before.Params, origin.Params, after.Params) && selects(before.Results, origin.Results, after.Results)
}

// sameKind compares the types of two modules, which number their own types differently.
func sameKind(a, b wasm.ValType) bool {
	zero := func(wasm.Space, uint32) uint32 { return 0 }
	return a.MapIndices(zero) == b.MapIndices(zero)
}

func selects[I ~uint32](before []wasm.ValType, places []I, after []wasm.ValType) bool {
	return slices.EqualFunc(places, after, func(place I, t wasm.ValType) bool {
		return int(place) < len(before) && sameKind(before[place], t)
	})
}

// prober runs single functions against their originals.
type prober struct {
	*session
	*inputs.Generator
}

func (s *session) exploreFunctions() error {
	programs, err := s.instrumented(link.Plain)
	if err != nil {
		return err
	}
	p := &prober{s, inputs.New(seeded.Mix(s.Seed, 1<<32), programs[sideA], programs[sideB])}
	defer func() { s.report.Changed = new(s.coverage(p.compared, s.changed)) }()
	g, err := s.attempt(trial{world: s.world}, nil)
	if err != nil || g.unfinished != 0 || g.results[sideA].End != machine.Returned {
		return err
	}
	for f := range wasm.FuncIdx(len(s.b.Funcs)) {
		s.progress("running changed functions", int(f), len(s.b.Funcs))
		if s.changed(f) && s.comparable(f) {
			if err := p.probe(f); err != nil {
				return err
			}
		}
	}
	s.progress("running changed functions", len(s.b.Funcs), len(s.b.Funcs))
	return nil
}

// probing is the search for inputs to one function.
type probing struct {
	*prober
	target     *inputs.Target
	first, end uint32 // its blocks
	seen       []bool // from first: reached by a direct call
	corpus     []probe
}

// probe is a call that reached something new.
type probe struct {
	step   machine.Step
	blocks []uint32
	hits   []inputs.Hit
}

func (p *prober) probe(f wasm.FuncIdx) error {
	origin, blocks := &p.b.Funcs[f].Origin, p.programs[link.Plain][sideB].FirstBlock
	q := &probing{prober: p, first: blocks[f], end: blocks[f+1], seen: make([]bool, blocks[f+1]-blocks[f])}
	q.target = &inputs.Target{
		Target: machine.Target{Kind: machine.Function, Func: f, Origin: origin},
		Params: p.a.FuncType(origin.Index).Params, A: []wasm.FuncIdx{origin.Index}, B: []wasm.FuncIdx{f},
	}
	for _, step := range p.watcher.captured[origin.Index] {
		if step.Target = q.target.Target; inputs.Holds(origin, step.Args) {
			if _, err := q.try(step, p.budget.retry); err != nil {
				return err
			}
		}
	}
	least, patience := p.budget.probes, p.budget.probes*(8+len(q.seen))/8
	until := p.spent + uint64(patience)*p.budget.short/4
	for made, stale := 0, 0; made < least || stale < patience && p.spent < until && slices.Contains(p.compared[q.first:q.end], false); made++ {
		isNew, err := q.try(q.next(), p.budget.short/2)
		if err != nil {
			return err
		}
		if stale++; isNew {
			stale = 0
		}
	}
	return nil
}

func (q *probing) next() machine.Step {
	if len(q.corpus) == 0 || q.OneIn(8) {
		return q.Fresh(q.target)
	}
	old := &q.corpus[max(q.Below(len(q.corpus)), q.Below(len(q.corpus)))]
	hits := old.hits
	// Aim at a branch that has only gone one way, through the loads just before it.
	for range 8 {
		at := q.Below(len(old.blocks))
		if q.isFrontier(old.blocks[at]) {
			hits = hitsIn(old.hits, old.blocks[max(0, at-q.Below(1+q.Below(4)))], old.blocks[at])
			break
		}
	}
	if len(hits) == 0 && q.OneIn(2) || q.OneIn(4) {
		hits = old.hits
	}
	return q.Mutate(q.target, old.step, hits)
}

func (q *probing) isFrontier(block uint32) bool {
	return slices.ContainsFunc(q.programs[link.Plain][sideB].Successors[block], func(next uint32) bool { return !q.seen[next-q.first] })
}

func hitsIn(hits []inputs.Hit, first, last uint32) (in []inputs.Hit) {
	for _, hit := range hits {
		if hit.Load.Block >= first && hit.Load.Block <= last {
			in = append(in, hit)
		}
	}
	return in
}

// try makes one call on both sides, and keeps it if it reaches something new.
func (q *probing) try(step machine.Step, fuel uint64) (isNew bool, err error) {
	_, err = q.attempt(trial{world: q.world, calls: []call{{Step: step, fuel: fuel}}}, func(g *game) {
		var own, others []uint32
		g.takeCoverage(func(block uint32, isFirst bool) {
			if block < q.first || block >= q.end {
				others = append(others, block)
				return
			}
			own = append(own, block)
			isNew = isNew || g.at != instantiation && (!q.seen[block-q.first] || isFirst && g.unfinished == 0)
		})
		if !isNew {
			return
		}
		for _, block := range own {
			q.seen[block-q.first] = true
		}
		b := g.sides[sideB]
		q.corpus = append(q.corpus, probe{step, own, append(sampleHits(&q.Rand, b, own, len(own)), sampleHits(&q.Rand, b, others, 12)...)})
	})
	return isNew, err
}
