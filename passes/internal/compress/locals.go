package compress

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"wopt/internal/dense"
	"wopt/wasm"
)

// allocator is a register allocator that improves on a given allocation. It moves
// one web at a time to the local that the model likes best, and evicts those in the way.
type allocator struct {
	*model
	*body
	webs  webs
	limit int              // locals from here on are not to be had
	users [shortLocals]int // a local that has none may take any type

	own, evicted  offers
	grams, unique []gram
}

// offers is what each local is worth to a web, and which webs are in its way there.
type offers struct {
	worth    [shortLocals]int
	blockers [shortLocals][]webID
}

// closed is the worth of a local that a web cannot have.
const closed = math.MinInt / 4

const (
	// maxBlockers is the most webs that one may evict.
	maxBlockers = 6
	// maxEvicted is how many times as much work as a web itself it may take to move a blocker. It keeps the time linear.
	maxEvicted = 6
	// runCost is what a run in the declarations of locals costs, on the model's scale.
	runCost = 300
)

// improve reports whether it changed the text.
func (a *allocator) improve(limit int) (moved bool) {
	if !a.webs.find(a.body) {
		return false
	}
	clear(a.users[:])
	for l := range min(len(a.types), shortLocals) {
		if l < a.params || len(a.types) > shortLocals {
			a.users[l]++
		}
	}
	for _, w := range a.webs.list {
		a.users[w.local]++
	}
	a.limit, a.types = limit, dense.Grown(a.types, limit)
	for id := range webID(len(a.webs.list)) {
		moved = !a.isArgument(id) && a.place(id) || moved
	}
	return moved
}

func (a *allocator) isArgument(id webID) bool {
	return a.webs.list[id].entry && int(a.webs.list[id].local) < a.params
}

// place reports whether it found a better local for a web.
func (a *allocator) place(id webID) bool {
	o, from := &a.own, a.webs.list[id].local
	a.weigh(id, o, maxBlockers)
	free, best := from, from
	for l := range uint8(a.limit) {
		if o.worth[l] > o.worth[free] && len(o.blockers[l]) == 0 {
			free = l
		}
		if o.worth[l] > o.worth[best] {
			best = l
		}
	}
	if best != free && a.evict(id, best, o.blockers[best], o.worth[best]-o.worth[free]) {
		return true
	}
	if free != from {
		a.move(id, free)
	}
	return free != from
}

// weigh fills in the offers for a web, of the locals that have at most so many blockers.
// It returns what the web's own local is worth, even if that is closed.
func (a *allocator) weigh(id webID, o *offers, most int) (own int) {
	w, accesses := a.webs.list[id], a.webs.accesses.Of(id)
	for l := range a.limit {
		o.blockers[l] = o.blockers[l][:0]
	}
	for _, rival := range a.webs.rivals.Of(id) {
		if list := &o.blockers[a.webs.list[rival].local]; len(*list) <= most && !slices.Contains(*list, rival) {
			*list = append(*list, rival)
		}
	}
	a.grams = around(a.grams[:0], a.text, accesses)
	// A gram that the web repeats needs to be found elsewhere only once.
	if a.unique = append(a.unique[:0], a.grams...); len(accesses) > 3 {
		slices.SortFunc(a.unique, func(x, y gram) int { return cmp.Or(cmp.Compare(x.base, y.base), cmp.Compare(x.factor, y.factor)) })
		a.unique = slices.Compact(a.unique)
	}
	stays := func(b webID) bool { return a.isArgument(b) || a.work(b) > maxEvicted*a.work(id) }
	a.remove(a.grams, w.local)
	a.users[w.local]--
	for l := range a.limit {
		switch {
		case len(o.blockers[l]) > most, w.entry && l < a.params, a.users[l] > 0 && a.types[l] != w.typ, slices.ContainsFunc(o.blockers[l], stays):
			o.worth[l] = closed
		case a.users[l] == 0:
			o.worth[l] = a.worth(a.unique, uint8(l)) - runCost*a.newRuns(l, w.typ)
		default:
			o.worth[l] = a.worth(a.unique, uint8(l))
		}
	}
	own = a.worth(a.unique, w.local)
	a.users[w.local]++
	a.add(a.grams, w.local)
	return own
}

// work estimates the steps that weighing a web takes.
func (a *allocator) work(id webID) int {
	return len(a.webs.accesses.Of(id))*gramLength*a.limit + len(a.webs.rivals.Of(id))
}

// newRuns returns how many runs the declarations gain if a local without users takes a type.
func (a *allocator) newRuns(l int, t wasm.ValType) int {
	var left, right wasm.ValType
	for i := l - 1; i >= a.params && left == 0; i-- {
		if a.users[i] > 0 {
			left = a.types[i]
		}
	}
	for i := l + 1; i < a.limit && right == 0; i++ {
		if a.users[i] > 0 {
			right = a.types[i]
		}
	}
	switch {
	case left == t || right == t:
		return 0
	case left == right && left != 0:
		return 2
	}
	return 1
}

// evict moves a web to a local and its blockers elsewhere, if they lose less than it gains.
func (a *allocator) evict(id webID, to uint8, blockers []webID, gain int) bool {
	from := a.webs.list[id].local
	a.move(id, to)
	for i, b := range blockers {
		o := &a.evicted
		gain -= a.weigh(b, o, 0)
		best := slices.Index(o.worth[:], slices.Max(o.worth[:a.limit]))
		if gain += o.worth[best]; gain <= 0 {
			for _, b := range blockers[:i] {
				a.move(b, to)
			}
			a.move(id, from)
			return false
		}
		a.move(b, uint8(best))
	}
	return true
}

func (a *allocator) move(id webID, to uint8) {
	w, accesses := &a.webs.list[id], a.webs.accesses.Of(id)
	a.grams = around(a.grams[:0], a.text, accesses)
	a.remove(a.grams, w.local)
	a.add(a.grams, to)
	a.users[w.local]--
	a.users[to]++
	w.local, a.types[to] = to, w.typ
	for _, offset := range accesses {
		a.text[offset] = to
	}
}

// store gives fn the text, in which no instruction has moved, and declares its locals.
func (a *allocator) store(fn *wasm.Func) {
	fn.Body, fn.Locals = slices.Clone(a.text[margin:len(a.text)-margin]), nil
	pending := uint32(0) // a local without users takes the type of the next
	for l := a.params; l < len(a.types); l++ {
		if pending++; l < shortLocals && a.users[l] == 0 {
			continue
		}
		if len(fn.Locals) == 0 || dense.Last(fn.Locals).Type != a.types[l] {
			fn.Locals = append(fn.Locals, wasm.LocalRun{Type: a.types[l]})
		}
		dense.Last(fn.Locals).Count += pending
		pending = 0
	}
	fn.LocalNames = maps.Clone(fn.LocalNames)
	maps.DeleteFunc(fn.LocalNames, func(l wasm.LocalIdx, _ string) bool { return int(l) >= a.params })
}
