package flow

import (
	"slices"

	"wopt/wasm"
)

// heap holds a node for each field of each object. An array has two: its elements, and its length.
type heap struct {
	cells map[cellKey]node
	// distinct marks the atoms that cannot stand in for an equal object: they are written, compared or seen by the host.
	distinct []bool
}

const elementField, lengthField = 0, 1

// cellKey names a field of the objects under an atom. Several objects are read through one node, and written through another.
type cellKey struct {
	atom    atom
	field   uint32
	written bool
}

// cell returns the node through which a field of the program's own objects under x is read, or written.
func (a *analysis) cell(x atom, field uint32, written bool) node {
	a.distinct[x] = a.distinct[x] || written
	key := cellKey{x, field, written && a.atoms[x].kind != object}
	n, ok := a.cells[key]
	if ok {
		return n
	}
	n = a.newNodes(1)
	a.cells[key] = n
	a.eachChild(x, func(child atom) {
		if written {
			a.connect(n, a.cell(child, field, true))
		} else {
			a.connect(a.cell(child, field, false), n)
		}
	})
	return n
}

func (a *analysis) beginAllocation(in *instruction) {
	b, f := in.body, in.body.f
	instr, args, made := f.Instr(in.v), f.Args(in.v), a.objects[site{f, in.v}]
	fields := a.p.Types[instr.Type()].Fields
	cell := func(field int) node { return a.cell(made, uint32(field), false) }
	switch instr.Op {
	case wasm.StructNew:
		for i, arg := range args {
			a.connect(b.node(arg), cell(i))
		}
	case wasm.StructNewDefault, wasm.ArrayNewDefault:
		for i, field := range fields {
			a.add(cell(i), a.of(a.constant(wasm.Zero(field.Type.Unpacked()))))
		}
	case wasm.ArrayNew:
		a.connect(b.node(args[0]), cell(elementField))
	case wasm.ArrayNewFixed:
		for _, arg := range args {
			a.connect(b.node(arg), cell(elementField))
		}
		a.add(cell(lengthField), a.of(a.constant(wasm.ConstI32(int32(len(args))))))
	case wasm.ArrayNewData:
		a.add(cell(elementField), a.of(a.anyNumber))
	case wasm.ArrayNewElem:
		a.connect(a.elems+node(instr.B), cell(elementField))
	}
	if a.p.Types[instr.Type()].Kind == wasm.ArrayKind && instr.Op != wasm.ArrayNewFixed {
		a.connect(b.node(args[len(args)-1]), cell(lengthField))
	}
	a.add(b.node(in.v), a.make(made))
}

func isPackedRead(op wasm.Op) bool {
	return op == wasm.StructGetS || op == wasm.StructGetU || op == wasm.ArrayGetS || op == wasm.ArrayGetU
}

func (a *analysis) beginAccess(in *instruction) {
	b, f := in.body, in.body.f
	instr, args := f.Instr(in.v), f.Args(in.v)
	a.watch(b.node(args[0]), in)
	if instr.Op == wasm.StructGet || instr.Op == wasm.ArrayGet || instr.Op == wasm.ArrayLen {
		return
	}
	switch in.slot = a.newNodes(1); instr.Op {
	case wasm.StructSet:
		a.connect(b.node(args[1]), in.slot)
	case wasm.ArraySet, wasm.ArrayFill:
		a.connect(b.node(args[2]), in.slot)
	case wasm.ArrayCopy:
		a.watch(b.node(args[2]), in)
	case wasm.ArrayInitData:
		a.add(in.slot, a.of(a.anyNumber))
	case wasm.ArrayInitElem:
		a.connect(a.elems+node(instr.B), in.slot)
	default:
		a.watch(in.slot, in)
	}
}

func (a *analysis) updateAccess(in *instruction) {
	b, f := in.body, in.body.f
	instr, args := f.Instr(in.v), f.Args(in.v)
	receivers := a.unseen(&in.seen[0], a.setOf(b, args[0]))
	if instr.Op == wasm.ArrayLen {
		a.read(receivers, lengthField, wasm.I32, b.node(in.v))
		return
	}
	var field uint32
	if a.p.Types[instr.Type()].Kind == wasm.StructKind {
		field = instr.B
	}
	switch t := a.p.Types[instr.Type()].Fields[field].Type; {
	case instr.Op == wasm.StructGet || instr.Op == wasm.ArrayGet:
		a.read(receivers, field, t, b.node(in.v))
	case isPackedRead(instr.Op):
		a.read(receivers, field, t, in.slot)
		a.add(b.node(in.v), a.unpacked(a.nodes[in.slot].set, t, instr.Op == wasm.StructGetS || instr.Op == wasm.ArrayGetS))
	default:
		a.write(receivers, field, t, in.slot)
	}
	if instr.Op == wasm.ArrayCopy {
		a.read(a.unseen(&in.seen[1], a.setOf(b, args[2])), elementField, a.p.Types[instr.B].Fields[0].Type, in.slot)
	}
}

// unseen returns the atoms of now, other than null, that are not in *seen, which it brings up to date.
func (a *analysis) unseen(seen *set, now set) (fresh []atom) {
	if *seen == now {
		return nil
	}
	for _, x := range a.nonNull(now) {
		if _, found := slices.BinarySearch(a.lists[*seen], x); !found {
			fresh = append(fresh, x)
		}
	}
	*seen = now
	return fresh
}

func (a *analysis) read(receivers []atom, field uint32, t wasm.ValType, into node) {
	for _, x := range receivers {
		if x == host {
			a.supply(into, t)
		} else {
			a.connect(a.cell(x, field, false), into)
		}
	}
}

func (a *analysis) write(receivers []atom, field uint32, t wasm.ValType, from node) {
	for _, x := range receivers {
		if x == host {
			a.expose(from, t)
		} else {
			a.connect(from, a.cell(x, field, true))
		}
	}
}
