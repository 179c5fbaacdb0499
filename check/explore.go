package check

import (
	"slices"

	"wopt/check/internal/inputs"
	"wopt/check/internal/link"
	"wopt/check/internal/machine"
	"wopt/check/internal/seeded"
)

// explorer calls what a host can call, and builds on the sequences that reach new blocks.
type explorer struct {
	*session
	*inputs.Generator
	targets
	base     trial // with no calls
	reachedA []bool
	corpus   []*sequence
	recorded *sequence               // the call that the workload made next, if it starts from a recorded state
	recent   *sequence               // which need not have reached anything new: it may be half of the way
	ended    map[*inputs.Target]bool // for each that was called: did any call finish?
	escaped  int                     // how many functions a run has handed to the host
	made     int                     // calls
}

// sequence is a trial's calls, what they call, and what the last one loaded and compared.
type sequence struct {
	calls   []call
	targets []*inputs.Target
	hits    []machine.Hit
}

func (q *sequence) prefix(n int) *sequence {
	return &sequence{calls: slices.Clone(q.calls[:n]), targets: slices.Clone(q.targets[:n])}
}

// exploreExports gives most of the budget to the plain imports, and some to the other variants.
func (s *session) exploreExports() error {
	shares := []int{16}
	if s.pair.ImportsState() && s.Effort != Quick {
		shares = []int{link.Plain: 9, link.Aliased: 4, link.Unfitting: 1, 2}
	} else if s.pair.ImportsState() && !s.isLarge() {
		shares = []int{link.Plain: 10, link.Aliased: 6}
	}
	done := 0
	for variant, share := range shares {
		e, err := s.newExplorer(trial{variant: link.Variant(variant), world: s.world}, uint64(variant))
		if err != nil {
			return err
		}
		if err := e.explore(max(1, s.budget.calls*share/16), s.budget.explore/16*uint64(share), done); err != nil {
			return err
		}
		done += e.made
	}
	s.progress("calling exports", s.budget.calls, s.budget.calls)
	return nil
}

func (s *session) newExplorer(base trial, salt uint64) (*explorer, error) {
	programs, err := s.instrumented(base.variant)
	if err != nil {
		return nil, err
	}
	return &explorer{
		session: s, Generator: inputs.New(seeded.Mix(s.Seed, salt), programs[sideA], programs[sideB]), targets: targetsOf(programs),
		base: base, reachedA: make([]bool, programs[sideA].NumBlocks()), ended: map[*inputs.Target]bool{},
	}, nil
}

func (e *explorer) explore(calls int, fuel uint64, done int) error {
	if len(e.exports)+len(e.slots) == 0 && e.instantiated && e.base.variant == link.Plain {
		return nil
	}
	g, err := e.attempt(e.base, nil)
	if err != nil || g.unfinished != 0 || g.results[sideA].End != machine.Returned {
		if err == nil && g.unfinished == 0 && e.base.variant == link.Plain {
			e.note("both modules fail to instantiate with the mock imports, so nothing in them could be called: each " + g.sides[sideA].Describe(g.results[sideA].Outcome))
		}
		return err
	}
	e.escaped = g.sides[sideA].NumEscaped()
	if len(e.exports)+len(e.slots)+e.escaped == 0 {
		return nil
	}
	if step := g.sides[sideA].Sequel; step != nil && e.base.stored != nil {
		if err := e.follow(*step); err != nil {
			return err
		}
	}
	for until, round := e.spent+fuel, 0; e.made < calls && e.spent < until && !e.isHopeless(); round++ {
		if round%64 == 0 {
			e.progress("calling exports", done+max(e.made, calls-int(uint64(calls)*(until-e.spent)/fuel)), e.budget.calls)
		}
		if err := e.try(e.next(round, calls-e.made)); err != nil {
			return err
		}
	}
	return e.waitForSlow()
}

// follow makes a recorded call, with the mock host, for others to be made from.
func (e *explorer) follow(step machine.Step) error {
	all := slices.Concat(e.exports, e.slots)
	i := slices.IndexFunc(all, func(t *inputs.Target) bool { return t.Target == step.Target && len(t.Params) == len(step.Args) })
	if i < 0 {
		return nil
	}
	e.Learn(step.Args)
	e.recorded = &sequence{calls: []call{{Step: step, fuel: e.budget.retry}}, targets: all[i : i+1]}
	_, err := e.attempt(e.base.with(e.recorded.calls...), func(g *game) {
		var blocks []uint32
		g.takeCoverage(func(block uint32, _ bool) { blocks = append(blocks, block) })
		e.recorded.hits = sampleHits(&e.Rand, g.sides[sideB], blocks, 256)
	})
	return err
}

// isHopeless reports whether many calls have been made, and none has ended.
func (e *explorer) isHopeless() bool {
	const triesEach = 200
	return e.recent == nil && e.made > triesEach*(len(e.exports)+len(e.slots)+e.escaped)
}

// next calls each export once, then mixes new sequences with changes to old ones.
func (e *explorer) next(round, left int) *sequence {
	const longest, repeats = 12, 300
	if e.recorded != nil && e.OneIn(4) {
		return e.change(e.recorded)
	}
	if round >= len(e.exports) && len(e.corpus) > 0 && e.OneIn(2) {
		if e.recent != nil && e.OneIn(5) {
			return e.change(e.recent)
		}
		return e.change(e.corpus[max(e.Below(len(e.corpus)), e.Below(len(e.corpus)))])
	}
	q := new(sequence)
	if e.initializer != nil && !e.OneIn(8) {
		e.add(q, e.initializer)
	}
	switch {
	case round < len(e.exports):
		e.add(q, e.exports[round])
	case e.OneIn(8):
		// Private state shows only in later calls, perhaps much later.
		t, count := e.pick(), 2+e.Below(longest)
		if e.OneIn(16) && left > 3*repeats {
			count = repeats
		}
		same := e.OneIn(2)
		for e.add(q, t); count > 0 && !e.isCommand(t); count-- {
			if e.add(q, t); same {
				q.calls[len(q.calls)-1] = q.calls[len(q.calls)-2]
			}
		}
	default:
		for range 1 + e.Below(1+e.Below(longest)) {
			e.add(q, e.pick())
		}
	}
	return q
}

func (e *explorer) pick() *inputs.Target {
	others := len(e.exports) + len(e.slots)
	switch {
	case e.escaped > 0 && (others == 0 || e.OneIn(6)):
		return rawTarget(machine.Target{Kind: machine.Escaped, Slot: uint32(e.Below(e.escaped))})
	case len(e.slots) > 0 && (len(e.exports) == 0 || e.Below(others) >= len(e.exports) && e.OneIn(2)):
		return seeded.Pick(&e.Rand, e.slots)
	}
	return seeded.Pick(&e.Rand, e.exports)
}

func (e *explorer) isCommand(t *inputs.Target) bool {
	return t.Kind == machine.Export && e.programs[e.base.variant][sideA].Side.Funcs[t.Item].Name == commandExport
}

// add appends a new call. A command starts at most once in an instance.
func (e *explorer) add(q *sequence, t *inputs.Target) {
	if e.isCommand(t) && slices.Contains(q.targets, t) {
		return
	}
	fuel := e.budget.short
	if t == e.initializer {
		fuel = e.budget.retry
	}
	q.calls, q.targets = append(q.calls, call{Step: e.Fresh(t), fuel: fuel}), append(q.targets, t)
}

func (e *explorer) change(old *sequence) *sequence {
	const longest = 32
	q, last := old.prefix(len(old.calls)), len(old.calls)-1
	switch choice := e.Below(8); {
	case choice < 5:
		q.calls[last].Step = e.Mutate(q.targets[last], q.calls[last].Step, old.hits, old.hits)
	case choice == 5 || len(q.calls) >= longest:
		i := e.Below(len(q.calls))
		q.calls[i].Step = e.Mutate(q.targets[i], q.calls[i].Step, nil, nil)
	default:
		e.add(q, e.pick())
	}
	if e.OneIn(4) {
		e.add(q, e.pick()) // to show what the change did to private state
	}
	return q
}

// try plays a sequence. If it runs out of fuel where it was getting somewhere, it gets more.
func (e *explorer) try(q *sequence) error {
	promising := false
	g, err := e.attempt(e.base.with(q.calls...), func(g *game) {
		var blocks []uint32
		promising = false
		g.takeCoverage(func(block uint32, isNew bool) { blocks, promising = append(blocks, block), promising || isNew })
		if a := g.sides[sideA]; a.HasCoverage {
			a.TakeCoverage(func(block uint32) { promising, e.reachedA[block] = promising || !e.reachedA[block], true })
		}
		if g.at == instantiation {
			return
		}
		e.made++
		e.Learn(g.results[sideB].Values)
		e.escaped = max(e.escaped, g.sides[sideA].NumEscaped())
		e.ended[q.targets[g.at]] = e.ended[q.targets[g.at]] || g.unfinished == 0 || g.broken != 0
		if g.unfinished == 0 && (promising || g.at < 4 && e.OneIn(8)) {
			e.recent = q.prefix(g.at + 1)
			e.recent.hits = sampleHits(&e.Rand, g.sides[sideB], blocks, 48)
		}
		if g.unfinished == 0 && promising {
			e.corpus = append(e.corpus, e.recent)
		}
	})
	if err != nil || g.unfinished != machine.OutOfFuel || g.at == instantiation {
		return err
	}
	if last := &q.calls[g.at]; last.fuel < e.budget.retry && (promising || e.OneIn(32)) {
		e.report.Unfinished.OutOfFuel--
		last.fuel = e.budget.retry
		return e.try(q)
	}
	return nil
}

// sampleHits returns some of the loads and comparisons in blocks that have just run.
func sampleHits(r *seeded.Rand, m *machine.Machine, blocks []uint32, mostBlocks int) (hits []machine.Hit) {
	for i, block := range blocks {
		if len(blocks) > mostBlocks && i < len(blocks)-1 && r.Below(len(blocks)) >= mostBlocks {
			continue
		}
		hits = m.Hits(hits, block)
	}
	return hits
}

// waitForSlow gives much more fuel to a few exports whose calls never ended.
func (e *explorer) waitForSlow() error {
	const most = 3
	waited := 0
	for _, t := range e.exports {
		ended, called := e.ended[t]
		if ended || !called || waited == most || e.budget.patient <= e.budget.retry || e.base.variant != link.Plain {
			continue
		}
		waited++
		q := new(sequence)
		if e.initializer != nil && t != e.initializer {
			e.add(q, e.initializer)
		}
		e.add(q, t)
		last := &q.calls[len(q.calls)-1]
		last.Step, last.fuel = machine.Step{Target: t.Target, Args: make([]seeded.Value, len(t.Params))}, e.budget.patient
		if _, err := e.attempt(e.base.with(q.calls...), nil); err != nil {
			return err
		}
	}
	return nil
}
