// Package outline moves code that occurs many times into new functions.
//
//	local.get $a            local.get $a
//	i32.load offset=8       i32.const 12
//	i32.const 12      =>    call $outlined
//	i32.add
//	i64.load
//
// Runs count as the same whatever locals and constants they use: those become
// parameters. A run may take operands from the stack, hold whole constructs,
// and write locals; a written local that is read later comes back as a result.
// No instruction changes its order, so effects, traps and exceptions stay as
// they were. Everything is priced in bytes of the encoded module.
package outline

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"wopt/internal/cost"
	"wopt/internal/debuginfo/position"
	"wopt/internal/debuginfo/symbols"
	"wopt/internal/limit"
	"wopt/internal/stackcode"
	"wopt/passes/pass"
	"wopt/wasm"
)

const (
	maxLength = 128 // the search takes time in proportion; later rounds join the calls that replace longer runs
	maxRounds = 4
	maxSpills = 3 // locals that may come back through globals
	maxParams = 16
)

// Run outlines the repeated code of m.
func Run(c *pass.Context, m *wasm.Module) error {
	o := &outliner{c: c, m: m, types: stackcode.NewFuncTypes(m), spillGlobals: map[spillKey]wasm.GlobalIdx{}}
	o.maxResults, o.made = 1, lastNumber(m)
	if c.Features.Has(wasm.FeatureMultiValue) {
		o.maxResults = max(1, min(4, c.Limits.Max(pass.Results)))
	}
	var err error
	if o.weights, err = cost.Weigh(c, m, nil); err != nil {
		return err
	}
	// A round that takes a third of the code has met repeats longer than a run.
	for range maxRounds {
		before := m.CodeSize()
		if err := o.round(); err != nil || 3*m.CodeSize() >= 2*before {
			return err
		}
	}
	return nil
}

// lastNumber returns the highest number in the name of a function that was outlined before.
func lastNumber(m *wasm.Module) (last int) {
	for i := range m.Funcs {
		if _, number, ok := strings.Cut(m.Funcs[i].Name, symbols.Outlined); ok {
			number, _, _ = strings.Cut(number, ")")
			n, _ := strconv.Atoi(number)
			last = max(last, n)
		}
	}
	return last
}

type outliner struct {
	c            *pass.Context
	m            *wasm.Module
	maxResults   int
	types        *stackcode.FuncTypes
	spillGlobals map[spillKey]wasm.GlobalIdx
	made         int
	weights      []cost.Weight // of each function
}

type spillKey struct {
	typ wasm.ValType
	nth int
}

func (o *outliner) round() error {
	s, calls, err := o.scan()
	if err != nil {
		return err
	}
	found, err := o.search(s)
	if err != nil {
		return err
	}
	chooser := newChooser(s, found, calls)
	chosen := chooser.choose()
	return o.rewrite(s, chooser.candidates, chosen)
}

func (o *outliner) scan() (*stream, callSizes, error) {
	m := o.m
	refs, err := stackcode.FindRefs(o.c, m)
	if err != nil {
		return nil, callSizes{}, err
	}
	imports := m.NumImports(wasm.FuncSpace)
	calls := callSizes{imports: imports, existing: refs.Uses(m)[wasm.FuncSpace][imports:]}
	calls.admit(nil)
	s := newScanner(m, calls.sizes())
	var estimator cost.Estimator
	s.settings, s.policy = &o.c.Settings, cost.For(&o.c.Settings)
	for f := range m.Funcs {
		fn := &m.Funcs[f]
		if fn.Import != nil || stackcode.Pinned(&o.c.Settings, fn) {
			s.skip()
			continue
		}
		if err := cmp.Or(o.c.Err(), s.code.Decode(fn)); err != nil {
			return nil, callSizes{}, err
		}
		s.scan(fn)
		sites := estimator.Sites(m, wasm.FuncIdx(f), &s.code, o.c.Profile)
		s.price = appendPrices(s.price, s.policy, o.weights[f], sites)
		s.forbidShortRuns()
	}
	return s.stream, calls, nil
}

// search finds the candidates, in one job for each first token.
func (o *outliner) search(s *stream) ([]candidates, error) {
	starts, classes := s.startsByShape()
	slices.SortStableFunc(classes, func(a, b class) int { return cmp.Compare(b.size, a.size) })
	found := make([]candidates, len(classes))
	return found, o.c.ForEach(len(classes), func(w *pass.Worker, i int) error {
		searcher := pass.Scratch[searcher](w)
		searcher.stream, searcher.maxResults, searcher.found = s, o.maxResults, &found[i]
		searcher.search(classes[i].of(starts))
		searcher.stream, searcher.found = nil, nil
		return nil
	})
}

// site is a place where a call replaces a run.
type site struct {
	at place
	*routine
}

func (o *outliner) rewrite(s *stream, list []candidate, chosen []option) error {
	var routines []*routine
	byCandidate := map[int32]*routine{}
	for _, c := range chosen {
		r := byCandidate[c.candidate]
		if r == nil {
			r = &routine{length: int(list[c.candidate].length)}
			routines, byCandidate[c.candidate] = append(routines, r), r
		}
		r.places = append(r.places, c.at)
	}
	// If the limits leave no room for all, those with most calls come first.
	var l layout
	room, refused := limit.NewRoom(o.c.Limits, o.m), map[*routine]bool{}
	for _, r := range slices.SortedStableFunc(slices.Values(routines), func(a, b *routine) int { return len(b.places) - len(a.places) }) {
		r.plan(s, &l)
		refused[r] = !o.fits(s, r, room)
	}
	routines = slices.DeleteFunc(routines, func(r *routine) bool { return refused[r] })
	for i, r := range routines {
		r.index = wasm.FuncIdx(len(o.m.Funcs) + i)
		o.declare(s, r)
	}
	sites := make([]site, 0, len(chosen))
	for _, c := range chosen {
		if r := byCandidate[c.candidate]; !refused[r] {
			sites = append(sites, site{c.at, r})
		}
	}
	sitesOf := func(f wasm.FuncIdx) []site {
		search := func(p place) int {
			i, _ := slices.BinarySearchFunc(sites, p, func(s site, p place) int { return cmp.Compare(s.at, p) })
			return i
		}
		return sites[search(s.first[f]):search(s.first[f+1])]
	}
	err := stackcode.EditSome(o.c, o.m, func(f wasm.FuncIdx) bool { return len(sitesOf(f)) > 0 },
		func(w *pass.Worker, f wasm.FuncIdx, code *wasm.Code) bool {
			pass.Scratch[replacer](w).replace(w, code, s.first[f], sitesOf(f))
			return true
		})
	for _, r := range routines {
		o.m.Funcs, o.weights = append(o.m.Funcs, r.fn), append(o.weights, weightOf(cost.For(&o.c.Settings), s, r.places))
	}
	return err
}

// fits reports whether the limits leave room for r's function, and for the globals that it may need.
func (o *outliner) fits(s *stream, r *routine, room *limit.Room) bool {
	const numberTypes = 5
	results := len(r.results) + len(r.returned)
	if results > o.maxResults && len(o.m.Globals)+numberTypes*maxSpills > o.c.Limits.Max(pass.Globals) {
		return false
	}
	return room.AddFunc(slices.Concat(r.operands, r.typesAt(s, r.arguments)), min(results, o.maxResults), len(r.private))
}

// declare gives r's function its name, type and locals.
func (o *outliner) declare(s *stream, r *routine) {
	o.c.Serial().Count("outline/function")
	o.made++
	donor, _ := slices.BinarySearch(s.first, r.places[0]+1)
	from := &o.m.Funcs[donor-1]
	r.fn.Name = stackcode.NameIfNamed(from, symbols.Source(from.Name)+symbols.Outlined+strconv.Itoa(o.made)+")")

	returned := r.typesAt(s, r.returned)
	fit := min(len(returned), o.maxResults-len(r.results))
	for n, t := range returned[fit:] {
		r.spills = append(r.spills, o.spillGlobal(spillKey{t, n}))
	}
	r.fn.Type = o.types.Index(slices.Concat(r.operands, r.typesAt(s, r.arguments)), slices.Concat(r.results, returned[:fit]))
	for _, t := range r.typesAt(s, r.private) {
		r.fn.Locals = append(r.fn.Locals, wasm.LocalRun{Count: 1, Type: t})
	}
}

func (o *outliner) spillGlobal(key spillKey) wasm.GlobalIdx {
	global, ok := o.spillGlobals[key]
	if !ok {
		global = wasm.GlobalIdx(len(o.m.Globals))
		o.spillGlobals[key] = global
		o.m.Globals = append(o.m.Globals, wasm.Global{Type: key.typ, Mutable: true, Init: wasm.ConstExpr{wasm.Zero(key.typ)}})
	}
	return global
}

// replacer puts calls in place of runs.
type replacer struct {
	body wasm.Code
	out  []wasm.Instr
}

// replace edits the function that starts at first. It also defines the routines that first occur there.
func (r *replacer) replace(w *pass.Worker, code *wasm.Code, first place, sites []site) {
	out, next := r.out[:0], 0
	for _, site := range sites {
		w.Count("outline/call")
		i := int(site.at - first)
		if site.at == site.places[0] {
			site.define(&r.body, code, code.Instrs[i:], w.KeepPositions)
			if w.Positions != nil {
				site.shared = *position.NewBody(code.Instrs[i:][:site.length])
			}
		}
		out = site.appendCall(w.Positions, append(out, code.Instrs[next:i]...), code.Instrs[i:])
		next = i + site.length
	}
	r.out, code.Instrs = code.Instrs, append(out, code.Instrs[next:]...)
}
