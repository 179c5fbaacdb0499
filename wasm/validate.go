package wasm

import (
	"fmt"
	"runtime"
	"sync"
	"sync/atomic"
)

// Validate checks m against the specification and this package's limits. It
// returns the features that m's encoding uses, with their prerequisites, so one
// module needs no more of an engine than another if its set is a subset. An
// error is an *Error: the first in the order of the file, but that bodies come last.
func Validate(m *Module) (Features, error) {
	v := &validator{moduleFacts: moduleFacts{m: m, noDefault: make([]bool, len(m.Types))}}
	for s := range NumSpaces {
		v.sizes[s] = uint32(m.Len(s))
	}
	for _, step := range []func(){v.checkCounts, v.checkTypes, v.checkItems, v.checkExports, v.checkStart, v.checkBodies} {
		if step(); v.err != nil {
			return 0, v.err
		}
	}
	return v.features.WithPrerequisites(), nil
}

// moduleFacts is what the validators of all bodies share.
type moduleFacts struct {
	m         *Module
	sizes     [NumSpaces]uint32 // the indices that the current item may use
	types     *Subtyping
	noDefault []bool // the types with a field that has no default value
	declared  []bool // the functions that ref.func may name; nil outside bodies
}

// validator checks one item at a time, and keeps its first error.
type validator struct {
	moduleFacts

	features Features
	err      *Error

	operands []ValType
	frames   []frame
	floor    int // the height of the operand stack at the innermost frame
	locals   locals
	in       Instr // the instruction being checked, or zero
	lists    Code
	params   []ValType
	results  []ValType
	stamp    uint32 // tells one br_table from the others
}

func (v *validator) fail(format string, args ...any) {
	if v.err != nil {
		return
	}
	v.err = &Error{Offset: int(v.in.Pos), Cause: fmt.Sprintf(format, args...), Advice: adviceInvalid}
	if v.in.Op != 0 {
		v.err.Cause += " at " + v.in.Op.String()
	}
}

func (v *validator) limit(what string, n, limit int) {
	if n > limit && v.err == nil {
		v.err = &Error{Offset: int(v.in.Pos), Cause: overLimit(what, uint64(n), uint64(limit)), Advice: adviceLimit}
	}
}

func (v *validator) use(used bool, f Features) { v.features |= featureIf(used, f) }

// known checks an index.
func (v *validator) known(s Space, index uint32) bool {
	if index >= v.sizes[s] {
		v.fail("unknown %v %d", s, index)
		return false
	}
	return true
}

// storable checks a type that is spelled in the module, and notes its features.
func (v *validator) storable(t ValType) {
	v.features |= t.Features()
	if index, ok := t.Heap().Defined(); ok {
		v.known(TypeSpace, uint32(index))
	} else if t.IsRef() && !t.Heap().isAbstract() || !t.IsRef() && (t.Unpacked() < V128 || t > I32) {
		v.fail("malformed value type %#x", uint32(t))
	}
}

func (v *validator) valType(t ValType) {
	if v.storable(t); t != t.Unpacked() {
		v.fail("the packed type %v is only for fields", t)
	}
}

// typeOfKind checks that index names a type of the given kind.
func (v *validator) typeOfKind(index TypeIdx, kind TypeKind) bool {
	if !v.known(TypeSpace, uint32(index)) {
		return false
	}
	if v.m.Types[index].Kind != kind {
		v.fail("type mismatch: type %d is not %s type", index, [...]string{"a function", "a struct", "an array"}[kind])
		return false
	}
	return true
}

var definingSections = [NumSpaces]SectionID{
	TypeSection, FunctionSection, TableSection, MemorySection, GlobalSection, TagSection, ElementSection, DataSection,
}

// blame makes the error name the item that it was found in.
func (v *validator) blame(s Space, index uint32) {
	item := fmt.Sprintf("%v %d", s, index)
	if name := v.m.NameOf(s, index); name != "" {
		item += fmt.Sprintf(" (%.100q)", name)
	}
	v.err.Cause = item + ": " + v.err.Cause
	v.err.Section, v.err.Index = definingSections[s], index
	if p := v.m.places; v.err.Offset == 0 && p != nil && len(p.items[s]) == v.m.Len(s) {
		v.err.Offset = int(p.items[s][index])
	}
}

// eachItem runs check on the items of s, unless or until there is an error.
func (v *validator) eachItem(s Space, check func(index uint32)) {
	for i, n := uint32(0), uint32(v.m.Len(s)); i < n && v.err == nil; i++ {
		if check(i); v.err != nil {
			v.blame(s, i)
		}
	}
}

// bytesPerWorker is the least code that is worth another goroutine.
const bytesPerWorker = 64 << 10

func (v *validator) checkBodies() {
	v.declared = v.m.declaredFuncs()
	workers := make([]*validator, min(runtime.GOMAXPROCS(0), 1+v.m.sizeEstimate()/bytesPerWorker))
	var next atomic.Int64
	next.Store(int64(v.m.NumImports(FuncSpace)))
	var wg sync.WaitGroup
	for i := range workers {
		workers[i] = &validator{moduleFacts: v.moduleFacts}
		if i > 0 {
			wg.Go(func() { workers[i].drainBodies(&next) })
		}
	}
	workers[0].drainBodies(&next)
	wg.Wait()
	for _, w := range workers {
		v.features |= w.features
		if w.err != nil && (v.err == nil || w.err.Index < v.err.Index) {
			v.err = w.err
		}
	}
}

// drainBodies takes bodies in rising order, so all those before a faulty one get checked.
func (v *validator) drainBodies(next *atomic.Int64) {
	end := int64(len(v.m.Funcs))
	for i := next.Add(1) - 1; i < end; i = next.Add(1) - 1 {
		if v.checkBody(&v.m.Funcs[i]); v.err != nil {
			v.blame(FuncSpace, uint32(i))
			next.Store(end)
			return
		}
	}
}
