package check

import (
	"slices"

	"wopt/check/internal/inputs"
	"wopt/check/internal/machine"
	"wopt/check/internal/seeded"
	"wopt/wasm"
)

const (
	keptProbes = 6 // for each block
	mostWrites = 640
)

// probing is the search for inputs to one function.
type probing struct {
	*prober
	target     *inputs.Target
	first, end uint32     // its blocks
	reaching   [][]*probe // from first: the latest calls that ran each block
	frontier   []uint32   // blocks that ran, and lead to one that has not
}

// probe is a call that reached something new.
type probe struct {
	step     machine.Step
	blocks   []uint32      // of the function itself
	own      []machine.Hit // in those
	callees  []machine.Hit
	entered  []wasm.FuncIdx // callees that some input is known to get through
	returned bool
	drifted  bool // it reached nothing new
}

func (p *prober) probe(f wasm.FuncIdx) error {
	origin := &p.b.Funcs[f].Origin
	q := &probing{prober: p, first: p.firstBlock[f], end: p.firstBlock[f+1]}
	q.reaching = make([][]*probe, q.end-q.first)
	q.target = &inputs.Target{
		Target: machine.Target{Kind: machine.Function, Func: f, Origin: origin},
		Params: p.a.FuncType(origin.Index).Params, A: []wasm.FuncIdx{origin.Index}, B: []wasm.FuncIdx{f},
	}
	for _, step := range slices.Concat(p.Following(q.target, p.Leads), p.watcher.captured[origin.Index]) {
		if step.Target = q.target.Target; inputs.Holds(origin, step.Args) {
			if _, err := q.try(step, p.budget.retry); err != nil {
				return err
			}
		}
	}
	const workPerProbe = 1500
	least := p.budget.probes
	until := p.spent + uint64(least*(8+len(q.reaching))*workPerProbe)
	for made, stale := 0, 0; made < least || p.spent < until && stale < q.patience(); made++ {
		isNew, err := q.try(q.next(), p.fuel)
		if err != nil {
			return err
		}
		if stale++; isNew {
			stale = 0
		}
	}
	return nil
}

// patience returns how many calls in a row may find nothing new.
func (q *probing) patience() int {
	missing := 0
	for _, compared := range q.compared[q.first:q.end] {
		if !compared {
			missing++
		}
	}
	return q.budget.probes * min(3*missing, 3+2*len(q.frontier)+missing/4)
}

// next aims at a branch that has gone only one way, through the loads before it.
func (q *probing) next() machine.Step {
	if len(q.frontier) == 0 || q.OneIn(10) {
		return q.fresh()
	}
	// Of two branches, it takes the one with more unseen code behind it.
	block, other := seeded.Pick(&q.Rand, q.frontier), seeded.Pick(&q.Rand, q.frontier)
	if q.hidden(other) > q.hidden(block) {
		block = other
	}
	old := seeded.Pick(&q.Rand, q.reaching[block-q.first])
	if len(old.entered) > 0 && q.OneIn(5) {
		return q.Borrow(q.target, old.step, seeded.Pick(&q.Rand, q.returning[seeded.Pick(&q.Rand, old.entered)]))
	}
	at, _ := slices.BinarySearch(old.blocks, block)
	hits := hitsIn(old.own, old.blocks[max(0, at-q.Below(1+q.Below(6)))], block)
	// A block that leads nowhere has probably ended in a callee.
	stuck := !old.returned && !slices.ContainsFunc(q.successors[block], q.isSeen)
	switch choice := q.Below(8); {
	case len(old.callees) > 0 && (choice == 0 || stuck && choice < 6):
		last := q.Below(len(old.callees))
		return q.Mutate(q.target, old.step, old.callees[max(0, last-q.Below(4)):last+1], slices.Concat(old.callees, old.own))
	case choice == 7 || len(hits) == 0 && choice < 5:
		hits = old.own
	}
	return q.Mutate(q.target, old.step, hits, old.own)
}

func (q *probing) isSeen(block uint32) bool { return q.lastSeen[block] == q.target.Func+1 }

// isOpen reports whether a block leads to one that this function's calls have not reached.
func (q *probing) isOpen(block uint32) bool {
	return slices.ContainsFunc(q.successors[block], func(next uint32) bool { return !q.isSeen(next) })
}

// hidden guesses how many unseen blocks a block leads to, by those that stand in a row.
func (q *probing) hidden(block uint32) (count int) {
	const enough = 32
	for _, next := range q.successors[block] {
		for ; next < q.end && count < enough && !q.isSeen(next); next++ {
			count++
		}
	}
	return count
}

// nearOpen returns the open blocks of a list, each with the one before it.
func (q *probing) nearOpen(blocks []uint32) (near []uint32) {
	for i, block := range blocks {
		if q.isOpen(block) || i+1 < len(blocks) && q.isOpen(blocks[i+1]) {
			near = append(near, block)
		}
	}
	return near
}

func (q *probing) fresh() machine.Step {
	step := q.Fresh(q.target)
	if len(q.backgrounds) > 0 && q.OneIn(2) {
		state := seeded.Pick(&q.Rand, q.backgrounds)
		step.Pages, step.Writes, step.Globals = state.Pages, slices.Concat(state.Writes, step.Writes), state.Globals
	}
	return step
}

func hitsIn(hits []machine.Hit, first, last uint32) []machine.Hit {
	from, _ := slices.BinarySearchFunc(hits, first, func(hit machine.Hit, block uint32) int { return int(hit.Block) - int(block) })
	to := from
	for to < len(hits) && hits[to].Block <= last {
		to++
	}
	return hits[from:to]
}

// try makes one call on both sides, and keeps it if it reaches something new,
// here or in a callee. It reports whether it did so here.
func (q *probing) try(step machine.Step, fuel uint64) (isNew bool, err error) {
	_, err = q.attempt(q.base.with(call{Step: step, fuel: fuel}), func(g *game) {
		if g.at == instantiation {
			g.takeCoverage(nil)
			return
		}
		var own, callees, newInCallees []uint32
		g.takeCoverage(func(block uint32, firstCompared bool) {
			unseen := !q.isSeen(block)
			q.lastSeen[block] = q.target.Func + 1
			switch {
			case block >= q.first && block < q.end:
				own, isNew = append(own, block), isNew || unseen || firstCompared && g.unfinished == 0
			case unseen:
				newInCallees = append(newInCallees, block)
			default:
				callees = append(callees, block)
			}
		})
		// Now and then one that found nothing is kept: it may have got further within a block.
		returned, drifted := g.results[sideB].End == machine.Returned, !isNew && len(newInCallees) == 0
		if drifted && !(q.OneIn(6) && (returned || q.OneIn(4))) || len(step.Writes) > mostWrites {
			return
		}
		b := g.sides[sideB]
		p := &probe{step: step, blocks: own, own: sampleHits(&q.Rand, b, own, len(own)), returned: returned, drifted: drifted}
		p.callees = append(sampleHits(&q.Rand, b, newInCallees, 16), sampleHits(&q.Rand, b, q.nearOpen(callees), 16)...)
		if !returned {
			p.entered = q.passable(append(callees, newInCallees...))
		} else if ways := &q.returning[q.target.Func]; !drifted && len(*ways) < keptProbes {
			*ways = append(*ways, step)
		}
		q.keep(p)
	})
	return isNew, err
}

// passable returns the functions that start at one of blocks, and are known to return on some input.
func (q *probing) passable(blocks []uint32) (funcs []wasm.FuncIdx) {
	for _, block := range blocks {
		// Imports have no blocks, so the last function that starts here is the one.
		after, _ := slices.BinarySearch(q.firstBlock, block+1)
		if q.firstBlock[after-1] == block && len(q.returning[after-1]) > 0 {
			funcs = append(funcs, wasm.FuncIdx(after-1))
		}
	}
	return funcs
}

func (q *probing) keep(p *probe) {
	for _, block := range p.blocks {
		list := &q.reaching[block-q.first]
		if len(*list) == 0 {
			q.frontier = append(q.frontier, block)
		}
		switch i := slices.IndexFunc(*list, func(old *probe) bool { return old.drifted }); {
		case p.drifted && i >= 0:
			(*list)[i] = p
		case len(*list) < keptProbes:
			*list = append(*list, p)
		default:
			(*list)[1+q.Below(keptProbes-1)] = p
		}
	}
	q.frontier = slices.DeleteFunc(q.frontier, func(block uint32) bool { return q.compared[block] && !q.isOpen(block) })
}
