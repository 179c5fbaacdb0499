package dwarfinfo

import (
	"cmp"
	"debug/dwarf"
	"fmt"
	"slices"

	"wopt/internal/debuginfo/position"
	"wopt/internal/debuginfo/symbols"
	"wopt/wasm"
)

// Output is an optimized module.
type Output struct {
	// Bytes is the module as it is written, but for any custom sections at its end.
	Bytes []byte
	// Module has the same code, with the positions and origins that tie it to the input.
	Module    *wasm.Module
	Positions *position.Table
	// Input is the input, for the names of functions that DWARF does not describe.
	Input *wasm.Module
}

// Rewrite returns the DWARF sections and the lines of out. It uses d up.
//
// Each function of the input becomes an abstract entry, which has no code. The
// output's functions and inlined calls are instances of those.
func (d *Info) Rewrite(out Output) ([]wasm.Custom, []Line, error) {
	written, err := wasm.Decode(out.Bytes)
	if err != nil || len(d.units) == 0 {
		return nil, nil, err
	}
	r := &rewriter{Info: d, out: out, outCode: codeOf(out.Bytes), names: symbols.Names(out.Input), madeUp: map[int]*entry{}, instances: map[instanceKey]*entry{}}
	imports := written.NumImports(wasm.FuncSpace)
	var from, to wasm.Code
	for i, extent := range r.outCode.funcs {
		fn := &out.Module.Funcs[imports+i]
		if err := cmp.Or(from.Decode(fn), to.Decode(&written.Funcs[imports+i])); err != nil {
			return nil, nil, err
		} else if len(from.Instrs) != len(to.Instrs) {
			return nil, nil, fmt.Errorf("function %d is not as it was written", imports+i)
		}
		r.function(fn.Origin, extent, from.Instrs, to.Instrs)
	}
	shared := r.sharedSection()
	for _, u := range d.units {
		r.keep(u.root)
	}
	globals := map[wasm.GlobalIdx]wasm.GlobalIdx{}
	for i, g := range out.Module.Globals {
		if g.Origin.Known {
			globals[g.Origin.Index] = wasm.GlobalIdx(i)
		}
	}
	return append(d.encode(globals), shared...), d.lines(r.allRows, r.outCode.offset), nil
}

type rewriter struct {
	*Info
	out     Output
	outCode code
	names   []string       // of the input's functions
	madeUp  map[int]*entry // for those that have no entry, by their place in the code section
	allRows []row
	sites   []site

	// These are of the current function.
	stack     position.Stack
	root      *entry
	rootOf    *entry // the input's function that root is an instance of
	instances map[instanceKey]*entry
	described bool // some of its code has a line or a scope in the input
}

// instanceKey identifies an instance: a scope of the input, inside what the call at an offset was inlined into.
type instanceKey struct {
	scope, within *entry
	call          uint32
}

// function describes one function of the output. from has its positions, and to its offsets.
func (r *rewriter) function(origin wasm.FuncOrigin, extent span, from, to []wasm.Instr) {
	var start uint32 // in the input
	if origin.Known {
		start = r.code.funcs[int(origin.Index)-r.out.Input.NumImports(wasm.FuncSpace)].start
	} else if offsets := r.offsets(position.Likeliest(from)); len(offsets) > 0 {
		start = offsets[0] - r.code.offset
	} else {
		return
	}
	clear(r.instances)
	r.rootOf, r.described = r.functionAt(start), false
	r.root = r.newInstance(dwarf.TagSubprogram, r.rootOf, nil)
	if !origin.Known {
		r.root.attrs = append(r.root.attrs, attr{name: dwarf.AttrArtificial, form: formFlagPresent})
	}
	first := r.rowAt(start)
	if r.scopeAt(start) != r.rootOf {
		first.line, first.column = 0, 0
	}
	rows := []row{{address: extent.start, place: first.place, statement: true}}
	scope, since, lastPos := r.root, extent.start, uint32(0)
	for i, pos := range fillPositions(from) {
		address := to[i].Pos - r.outCode.offset
		if position.InTrace(from[i].Op) {
			r.sites = append(r.sites, site{address, pos})
		}
		if pos == lastPos && i > 0 {
			continue
		}
		next, at := r.locate(pos)
		if last := rows[len(rows)-1]; at.place != last.place || at.statement && !last.statement || i == 0 {
			rows = append(rows, row{address: address, place: at.place, statement: at.statement, prologueEnd: i == 0})
		}
		if lastPos = pos; next != scope {
			cover(scope, span{since, address})
			scope, since = next, address
		}
	}
	cover(scope, span{since, extent.end})
	if u := r.rootOf.unit; r.described {
		rows = append(rows, row{address: extent.end, end: true})
		u.rows, u.spans, r.allRows = append(u.rows, rows...), append(u.spans, extent), append(r.allRows, rows...)
		r.rootOf.instances = append(r.rootOf.instances, r.root)
	}
}

// fillPositions returns the positions of instrs. One that a pass made up goes with the instruction
// that it leads up to, or at the end with the last. If it can trap, it has no place rather than a guess.
func fillPositions(instrs []wasm.Instr) []uint32 {
	positions, next := position.Of(instrs), uint32(0)
	for _, pos := range positions {
		next = cmp.Or(pos, next)
	}
	for i, in := range slices.Backward(instrs) {
		if next = cmp.Or(in.Pos, next); !position.InTrace(in.Op) {
			positions[i] = next
		}
	}
	return positions
}

// cover adds s to the ranges of scope and of those around it.
func cover(scope *entry, s span) {
	for ; scope != nil; scope = scope.parent {
		if last := len(scope.spans) - 1; last >= 0 && scope.spans[last].end == s.start {
			scope.spans[last].end = s.end
		} else {
			scope.spans = append(scope.spans, s)
		}
	}
}

func (r *rewriter) offsets(pos uint32) []uint32 {
	r.stack.Reset(r.out.Positions)
	r.stack.Push(pos)
	return r.stack.Offsets()
}

// locate returns the innermost instance and the row for a position.
func (r *rewriter) locate(pos uint32) (*entry, row) {
	scope, call := r.root, uint32(0)
	for _, offset := range r.offsets(pos) {
		address := offset - r.code.offset
		inner := r.scopeAt(address)
		if r.described = r.described || inner != nil; inner == nil {
			inner = r.functionAt(address)
		}
		scope, call = r.instance(instanceKey{inner, scope, call}), address
	}
	at := r.rowAt(call)
	if at.file == 0 {
		at = row{}
	}
	r.described = r.described || at.line != 0
	return scope, at
}

// functionAt returns the entry of the input's function at an address, and makes one up if there is none.
func (r *rewriter) functionAt(address uint32) *entry {
	for scope := r.scopeAt(address); scope != nil; scope = scope.parent {
		if scope.tag == dwarf.TagSubprogram {
			return scope
		}
	}
	f := min(r.code.funcAt(address), len(r.code.funcs)-1)
	extent := r.code.funcs[f]
	// Some compilers start a function after its locals.
	if last := extent.end - 1; address != last && r.scopeAt(last) != nil {
		return r.functionAt(last)
	}
	if r.madeUp[f] == nil {
		u := cmp.Or(r.rowAt(extent.end-1).unit, r.units[0])
		index := len(r.names) - len(r.code.funcs) + f
		name := attr{name: dwarf.AttrName, form: formStrp, text: cmp.Or(r.names[index], fmt.Sprintf("wasm-function[%d]", index))}
		r.madeUp[f] = &entry{tag: dwarf.TagSubprogram, unit: u, parent: u.root, attrs: []attr{name}, concrete: true}
		u.root.children = append(u.root.children, r.madeUp[f])
	}
	return r.madeUp[f]
}

// instance returns the output's entry for a scope of the input, and makes it and those around it if need be.
func (r *rewriter) instance(key instanceKey) *entry {
	e := r.instances[key]
	if e != nil {
		return e
	}
	scope := key.scope
	if scope == r.rootOf && key.call == 0 {
		return r.root
	}
	if scope.tag == dwarf.TagSubprogram {
		e = r.newInstance(dwarf.TagInlinedSubroutine, scope, key.within)
		r.setCallSite(e, r.rowAt(key.call).place)
	} else if e = r.instance(instanceKey{scope.parent, key.within, key.call}); scope.tag == dwarf.TagInlinedSubroutine {
		e = r.newInstance(scope.tag, scope, e)
		r.setCallSite(e, scope.callSite())
	} else if slices.ContainsFunc(scope.children, (*entry).isVariable) {
		e = r.newInstance(dwarf.TagLexDwarfBlock, scope, e)
	}
	r.instances[key] = e
	return e
}

func (r *rewriter) setCallSite(e *entry, at place) {
	if at.file != 0 {
		e.attrs = append(e.attrs,
			attr{name: dwarf.AttrCallFile, form: formUdata, number: e.unit.number(at.file)},
			attr{name: dwarf.AttrCallLine, form: formUdata, number: uint64(at.line)},
			attr{name: dwarf.AttrCallColumn, form: formUdata, number: uint64(at.column)})
	}
}

// newInstance returns an instance of scope. Its variables are optimized out, unless they are static or constant.
func (r *rewriter) newInstance(tag dwarf.Tag, scope, parent *entry) *entry {
	e := &entry{tag: tag, unit: r.rootOf.unit, parent: parent, origin: scope, kept: true}
	if parent != nil {
		parent.children = append(parent.children, e)
	}
	for _, child := range scope.children {
		if !child.isVariable() {
			continue
		}
		variable := &entry{tag: child.tag, unit: e.unit, origin: child, kept: true}
		if r.target(child, dwarf.AttrAbstractOrigin) != nil {
			for _, a := range child.attrs {
				if a.name == dwarf.AttrConstValue || a.name == dwarf.AttrLocation && child.unit.addressSize == e.unit.addressSize {
					variable.attrs = append(variable.attrs, a)
				}
			}
		}
		e.children = append(e.children, variable)
	}
	return e
}

const tagGNUCallSite dwarf.Tag = 0x4109

// keep marks e for the output. Its children that describe the input's code give way to the new instances.
func (r *rewriter) keep(e *entry) {
	if e.kept = true; e.concrete && e.tag == dwarf.TagSubprogram && e.find(dwarf.AttrInline).name == 0 {
		const inlined = 1 // which is what marks an abstract entry
		e.attrs = append(e.attrs, attr{name: dwarf.AttrInline, form: formData1, number: inlined})
	}
	children := e.children
	e.children = nil
	for _, child := range children {
		r.adopt(e, child, false)
	}
}

// adopt makes e a child of parent, or, if it is of an instance in the input, the types that it holds.
func (r *rewriter) adopt(parent, e *entry, inInstance bool) {
	switch {
	case e.tag == dwarf.TagCallSite || e.tag == tagGNUCallSite:
	case e.tag == dwarf.TagInlinedSubroutine, e.find(dwarf.AttrAbstractOrigin).name != 0,
		inInstance && (e.isVariable() || e.tag == dwarf.TagLexDwarfBlock || e.tag == dwarf.TagLabel):
		for _, child := range e.children {
			r.adopt(parent, child, true)
		}
	default:
		r.keep(e)
		parent.children = append(parent.children, e)
	}
	parent.children = append(parent.children, e.instances...)
}
