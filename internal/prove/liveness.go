package prove

import (
	"wopt/internal/dense"
)

// liveness says which slots a program may still read.
type liveness struct {
	known   bool
	home    []blockID // by slot; zero for a constant
	in      dense.Groups[blockID, slot]
	readers dense.Groups[slot, blockID]
	preds   dense.Groups[blockID, blockID]
	succs   dense.Groups[blockID, edgeID]
	seen    []slot // by block: the last slot that was found live there
	work    []blockID
	live    []slot // the last result of liveAt
	passed  dense.Stamps[slot]
}

// findLiveness walks back from each read to the definition. It gives up after the given steps.
func (p *program) findLiveness(limit int) (ok bool) {
	l := &p.liveness
	if l.known {
		return true
	}
	l.home, l.seen = dense.Cleared(l.home, len(p.widths)), dense.Cleared(l.seen, len(p.blocks))
	l.in.Reserve(len(p.slots))
	l.readers.Reserve(len(p.slots) / 2)
	l.preds.Reserve(len(p.edges))
	l.succs.Reserve(len(p.edges))
	for b := range p.blocks {
		for _, x := range p.list(p.blocks[b].params) {
			l.home[x] = blockID(b)
		}
	}
	read := func(s span, b blockID) {
		for _, x := range p.list(s) {
			if l.home[x] != b && l.home[x] != 0 {
				l.readers.Add(x, b)
			}
		}
	}
	for i := range p.insts {
		for r := range int(p.insts[i].results) {
			l.home[p.insts[i].result(r)] = p.insts[i].block
		}
	}
	for i := range p.insts {
		read(p.insts[i].args, p.insts[i].block)
	}
	for i, e := range p.edges[1:] {
		read(e.args, e.from)
		l.preds.Add(e.to, e.from)
		l.succs.Add(e.from, edgeID(i+1))
	}
	l.readers.Seal(len(p.widths))
	l.preds.Seal(len(p.blocks))
	l.succs.Seal(len(p.blocks))
	for x := range slot(len(p.widths)) {
		l.work = l.work[:0]
		for next := l.readers.Of(x); len(next) > 0 || len(l.work) > 0; {
			for _, b := range next {
				if l.seen[b] != x && b != l.home[x] {
					l.seen[b], l.work = x, append(l.work, b)
					l.in.Add(b, x)
				}
			}
			if limit, next = limit-len(next), nil; len(l.work) > 0 {
				next = l.preds.Of(dense.Pop(&l.work))
			}
		}
		if limit < 0 {
			return false
		}
	}
	l.in.Seal(len(p.blocks))
	l.known = true
	return true
}

// liveAt returns, until it is next called, the slots that are set before at and may be read from there on.
// To leave one out loses a proof and no more: a slot without a term cannot be read.
func (p *program) liveAt(at pc) []slot {
	l, b := &p.liveness, p.insts[at].block
	live := l.live[:0]
	if at == p.blocks[b].start {
		return append(append(live, l.in.Of(b)...), p.list(p.blocks[b].params)...)
	}
	l.passed.Reset()
	read := func(slots []slot) {
		for _, x := range slots {
			if l.home[x] != 0 && !l.passed.Has(x) {
				l.passed.Add(x)
				live = append(live, x)
			}
		}
	}
	for i := at; i < p.blocks[b].end; i++ {
		read(p.list(p.insts[i].args))
		for r := range int(p.insts[i].results) {
			l.passed.Add(p.insts[i].result(r))
		}
	}
	for _, e := range l.succs.Of(b) {
		read(p.list(p.edges[e].args))
		read(l.in.Of(p.edges[e].to))
	}
	return live
}
