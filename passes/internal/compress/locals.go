package compress

import (
	"cmp"
	"math/bits"
	"slices"

	"wopt/internal/dense"
	"wopt/internal/stackcode"
	"wopt/passes/pass"
	"wopt/wasm"
)

// MatchLocals numbers each function's locals so that code like that of earlier
// functions gets the same bytes. Each access votes for the indices that were
// last seen among the same instructions. No index changes its type or its length.
func MatchLocals(c *pass.Context, m *wasm.Module) error {
	size := 0
	for i := range m.Funcs {
		size += len(m.Funcs[i].Body)
	}
	l := &matcher{memory: make([]recollection, 1<<min(bits.Len(uint(size)), 22))}
	for i := range m.Funcs {
		fn := &m.Funcs[i]
		if fn.Import != nil {
			continue
		}
		if err := cmp.Or(c.Err(), l.code.Decode(fn)); err != nil {
			return err
		}
		l.types, l.params = stackcode.LocalTypes(l.types[:0], m, fn), len(m.Types[fn.Type].Params)
		l.findAccesses()
		l.assign()
		if l.apply() {
			c.Serial().Count("match-locals/function")
			l.code.Store(fn, c.KeepPositions)
			fn.LocalNames = l.rename(fn.LocalNames)
		}
	}
	return nil
}

// windows are the stretches of instructions around an access that make its contexts.
var windows = [...]struct{ before, after int }{{3, 0}, {0, 3}, {4, 4}}

// remembered is the number of accesses that a context recalls.
const remembered = 4

type access struct {
	at       int
	contexts [len(windows)]uint64
}

// recollection holds the locals that were last accessed in a context, newest first.
type recollection struct {
	check  uint32
	count  uint16
	locals [remembered]uint16
}

// vote is support for giving a local an index.
type vote struct {
	local, index uint16
	weight       uint32
}

type matcher struct {
	memory []recollection // by a context's hash; a collision overwrites

	code     wasm.Code
	types    []wasm.ValType
	params   int
	hashes   []uint64
	accesses []access
	votes    []vote
	to       []uint32 // zero until assigned; then the new index plus one
	taken    []bool
}

func (l *matcher) findAccesses() {
	l.hashes, l.accesses = l.hashes[:0], l.accesses[:0]
	for _, in := range l.code.Instrs {
		hash := uint64(in.Op) << 48
		if in.Op.Info().Imm != wasm.ImmLocal && in.Op != wasm.BrTable {
			hash ^= uint64(in.A)<<24 ^ in.Bits
		}
		l.hashes = append(l.hashes, hash)
	}
	for i, in := range l.code.Instrs {
		if in.Op.Info().Imm != wasm.ImmLocal {
			continue
		}
		a := access{at: i}
		for n, w := range windows {
			context := uint64(n + 1)
			for _, hash := range l.hashes[max(0, i-w.before):min(len(l.hashes), i+w.after+1)] {
				context = bits.RotateLeft64((context^hash)*multiplier, 29)
			}
			a.contexts[n] = context * multiplier
		}
		l.accesses = append(l.accesses, a)
	}
}

func (l *matcher) recall(context uint64) *recollection {
	r := &l.memory[context>>32&uint64(len(l.memory)-1)]
	if r.check != uint32(context) {
		*r = recollection{check: uint32(context)}
	}
	return r
}

// seat is the type and encoded length of an index. Only indices with one seat may be swapped.
type seat struct {
	typ  wasm.ValType
	size int
}

func (l *matcher) seat(index int) seat { return seat{l.types[index], wasm.UnsignedSize(uint64(index))} }

// countVotes leaves one vote for each pair of local and index, the heaviest first.
func (l *matcher) countVotes() {
	l.votes = l.votes[:0]
	for _, a := range l.accesses {
		local := int(l.code.Instrs[a.at].A)
		if local < l.params {
			continue
		}
		for _, context := range a.contexts {
			r := l.recall(context)
			for _, index := range r.locals[:r.count] {
				if i := int(index); i >= l.params && i < len(l.types) && l.seat(i) == l.seat(local) {
					l.votes = append(l.votes, vote{uint16(local), index, 1000 / (2*uint32(r.count) + 1)})
				}
			}
		}
	}
	pair := func(v vote) int { return int(v.local)<<16 | int(v.index) }
	slices.SortFunc(l.votes, func(a, b vote) int { return cmp.Compare(pair(a), pair(b)) })
	sums := l.votes[:0]
	for _, v := range l.votes {
		if len(sums) > 0 && pair(*dense.Last(sums)) == pair(v) {
			dense.Last(sums).weight += v.weight
		} else {
			sums = append(sums, v)
		}
	}
	slices.SortStableFunc(sums, func(a, b vote) int { return cmp.Compare(b.weight, a.weight) })
	l.votes = sums
}

// assign follows the votes, and then gives the lowest free indices to the busiest of the other locals.
func (l *matcher) assign() {
	l.countVotes()
	l.to, l.taken = dense.Cleared(l.to, len(l.types)), dense.Cleared(l.taken, len(l.types))
	give := func(local, index int) {
		if l.to[local] == 0 && !l.taken[index] {
			l.to[local], l.taken[index] = uint32(index)+1, true
		}
	}
	for param := range l.params {
		give(param, param)
	}
	for _, v := range l.votes {
		give(int(v.local), int(v.index))
	}
	uses := make([]int, len(l.types))
	for _, a := range l.accesses {
		uses[l.code.Instrs[a.at].A]++
	}
	var rest []int
	free := map[seat][]int{}
	for i := range l.types {
		if l.to[i] == 0 {
			rest = append(rest, i)
		}
		if !l.taken[i] {
			free[l.seat(i)] = append(free[l.seat(i)], i)
		}
	}
	slices.SortStableFunc(rest, func(a, b int) int { return cmp.Compare(uses[b], uses[a]) })
	for _, local := range rest {
		indices := free[l.seat(local)]
		give(local, indices[0])
		free[l.seat(local)] = indices[1:]
	}
}

// apply renumbers the accesses, remembers them, and reports whether any changed.
func (l *matcher) apply() (changed bool) {
	for _, a := range l.accesses {
		in := &l.code.Instrs[a.at]
		index := l.to[in.A] - 1
		in.A, changed = index, changed || index != in.A
		for _, context := range a.contexts {
			r := l.recall(context)
			copy(r.locals[1:], r.locals[:])
			r.locals[0], r.count = uint16(index), min(r.count+1, remembered)
		}
	}
	return changed
}

func (l *matcher) rename(names map[wasm.LocalIdx]string) map[wasm.LocalIdx]string {
	renamed := make(map[wasm.LocalIdx]string, len(names))
	for local, name := range names {
		if int(local) < len(l.to) {
			renamed[wasm.LocalIdx(l.to[local]-1)] = name
		}
	}
	return renamed
}
