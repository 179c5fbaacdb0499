// Package tailmerge is tail merging, or cross-jumping. It merges the equal ends of blocks that go to the same place.
// Operands that differ become parameters of the shared block.
//
//	a: call f(1, x); unreachable        a: br t(1)
//	b: call f(2, x); unreachable   =>   b: br t(2)
//	                                    t(p): call f(p, x); unreachable
package tailmerge

import (
	"cmp"
	"iter"
	"slices"

	"wopt/internal/cost"
	"wopt/internal/dense"
	"wopt/ir"
	"wopt/passes/pass"
	"wopt/wasm"
)

const (
	maxRounds = 6
	maxLength = 64 // of a tail that one round merges
	// maxNesting bounds the search for smaller groups inside a larger one.
	maxNesting = 12
)

type merger struct {
	w      *pass.Worker
	f      *ir.Func
	policy cost.Policy

	uses       []uint32
	depth      []uint32 // by value: its place from the end of its block, from one; zero if it is not near the end
	hashes     dense.Arena[uint32]
	candidates []candidate
	plans      []plan
	estimator
}

// candidate is a block that may share its tail.
type candidate struct {
	block  ir.Block
	exit   uint64   // a hash of its terminator and targets
	hashes []uint32 // of its instructions, last first
}

// plan is a group of candidates, and how many of their instructions to merge.
type plan struct {
	group        []candidate
	length, gain int
}

// Run merges tails where that saves bytes. Speed levels merge only those that a profile finds cold.
func Run(w *pass.Worker, f *ir.Func) {
	m := pass.Scratch[merger](w)
	m.w, m.f, m.policy = w, f, cost.For(w.Settings)
	// Rounds that tell constants apart find the groups that need no parameter for them.
	for round, idle := 0, 0; round < maxRounds && idle < 2; round++ {
		if idle == 0 && !m.gather() {
			return
		}
		m.plans = m.plans[:0]
		m.hashes.Reset()
		for group := range sameExits(m.candidates) {
			m.sort(group, round%2 == 0)
			m.choose(group, 0, 0)
		}
		for _, p := range m.plans {
			m.merge(p)
			w.Count("tails/merged")
		}
		if idle++; len(m.plans) > 0 {
			idle = 0
		}
	}
}

// run returns how many candidates at the front are like the first.
func run(list []candidate, like func(candidate) bool) int {
	n := 1
	for n < len(list) && like(list[n]) {
		n++
	}
	return n
}

// gather lists the blocks that end like another, and reports whether there are any.
func (m *merger) gather() bool {
	f, all := m.f, m.candidates[:0]
	for _, b := range f.Blocks()[1:] {
		if exit, ok := m.exit(b); ok {
			all = append(all, candidate{block: b, exit: exit})
		}
	}
	slices.SortFunc(all, func(a, b candidate) int { return cmp.Compare(a.exit, b.exit) })
	m.candidates = all[:0]
	for group := range sameExits(all) {
		if len(group) > 1 {
			m.candidates = append(m.candidates, group...)
		}
	}
	if len(m.candidates) > 0 {
		m.uses, m.depth = f.CountUses(m.uses), dense.Cleared(m.depth, f.NumValues())
	}
	return len(m.candidates) > 0
}

// sameExits yields each run of candidates with one exit.
func sameExits(list []candidate) iter.Seq[[]candidate] {
	return func(yield func([]candidate) bool) {
		for len(list) > 0 {
			n := run(list, func(c candidate) bool { return c.exit == list[0].exit })
			if !yield(list[:n]) {
				return
			}
			list = list[n:]
		}
	}
}

// sort makes neighbours of the candidates with equal tails.
func (m *merger) sort(group []candidate, withConstants bool) {
	for i := range group {
		m.hash(&group[i], withConstants)
	}
	slices.SortFunc(group, func(a, b candidate) int {
		return cmp.Or(slices.Compare(a.hashes, b.hashes), cmp.Compare(a.block, b.block))
	})
}

func mix(hash, x uint64) uint64 { return (hash ^ hash>>29 ^ x) * 0x9e3779b97f4a7c15 }

func mixInstr(hash uint64, in wasm.Instr) uint64 {
	return mix(mix(mix(hash, uint64(in.Op)|uint64(in.A)<<16), in.Bits), uint64(in.B)|uint64(in.Small)<<32)
}

// exit hashes where b goes, or returns false if b cannot share its tail.
func (m *merger) exit(b ir.Block) (uint64, bool) {
	f, op := m.f, m.f.TermOp(b)
	switch {
	case m.policy.Speed && !m.w.Profile.ColdBlock(f, b), m.policy.KeepsApart(op, f.Effects(f.Term(b))),
		m.w.KeepTrapSites && !f.Branches(b) && op != wasm.Return,
		op == wasm.BrTable, op == wasm.ThrowRef, op == ir.OpPad, f.Unwind(b) != ir.NoEdge:
		return 0, false
	}
	hash := mixInstr(0, f.Instr(f.Term(b)))
	for _, e := range f.Succs(b) {
		if len(f.Preds(f.To(e))) < 2 {
			return 0, false
		}
		if hash = mix(hash, uint64(f.To(e))); m.backward(e) {
			hash++
		}
	}
	return hash, true
}

func (m *merger) backward(e ir.Edge) bool {
	dom := m.f.Dominators()
	return dom.Dominates(m.f.To(e), m.f.From(e))
}

func (m *merger) hash(c *candidate, withConstants bool) {
	f, insts := m.f, m.f.Insts(c.block)
	c.hashes = m.hashes.Make(min(len(insts), maxLength))
	for _, v := range slices.Backward(insts) {
		// A merged instruction has one position, and a source map must lead a trap to its own line.
		if len(c.hashes) == maxLength || f.NumResults(v) > 1 || f.Op(v) == wasm.CatchTag || f.Op(v) == wasm.CatchAll ||
			m.w.KeepTrapSites && f.Effects(v)&wasm.AnyTrap != 0 || m.policy.KeepsApart(f.Op(v), f.Effects(v)) {
			return
		}
		hash := mixInstr(0, f.Instr(v))
		for _, arg := range f.Args(v) {
			if withConstants && f.IsConst(arg) {
				hash = mix(hash, uint64(arg))
			}
		}
		c.hashes = append(c.hashes, uint32(hash>>32))
		m.depth[v] = uint32(len(c.hashes))
	}
}

// choose plans the merges for a group whose last shared instructions hash alike:
// of all of it, or of the parts that have longer tails in common. It returns the bytes saved.
func (m *merger) choose(group []candidate, shared, nesting int) int {
	if len(group) < 2 {
		return 0
	}
	first, last := group[0].hashes, group[len(group)-1].hashes
	for shared < min(len(first), len(last)) && first[shared] == last[shared] {
		shared++
	}
	mark, parts := len(m.plans), 0
	for rest := group; len(rest) > 0 && nesting < maxNesting; {
		n := 1
		if hashes := rest[0].hashes; len(hashes) > shared {
			n = run(rest, func(c candidate) bool { return c.hashes[shared] == hashes[shared] })
		}
		parts += m.choose(rest[:n], shared+1, nesting+1)
		rest = rest[n:]
	}
	// What the parts leave can still be merged in a later round, so they win a tie.
	if whole := m.estimate(group, shared); whole.gain > 2*parts {
		m.plans = append(m.plans[:mark], whole)
		return whole.gain
	}
	return parts
}
