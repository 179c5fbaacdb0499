package term

import (
	"slices"

	"wopt/wasm"
)

// opTable applies, to each bit of up to three vectors, the truth table that is its lane.
const opTable = wasm.NumOps + 15

// columns holds the truth tables of the three operands themselves.
var columns = [...]uint8{0xaa, 0xcc, 0xf0}

var bitwiseTables = map[wasm.Op]uint8{
	wasm.V128Not: 0x55, wasm.V128And: 0xaa & 0xcc, wasm.V128Andnot: 0xaa &^ 0xcc, wasm.V128Or: 0xaa | 0xcc, wasm.V128Xor: 0xaa ^ 0xcc,
	wasm.V128Bitselect: 0xaa&0xf0 | 0xcc&^0xf0,
}

// composed returns the truth table of f, applied to those of its operands.
func composed(f uint8, operands [3]uint8) (table uint8) {
	for row := range 8 {
		table |= f >> (operands[0]>>row&1 | operands[1]>>row&1<<1 | operands[2]>>row&1<<2) & 1 << row
	}
	return table
}

func (t *Table) splat(bits uint64) ID {
	return t.Apply(wasm.Instr{Op: wasm.V128Const}, Opaque, t.Const(64, bits), t.Const(64, bits))
}

// asTable returns the vector x as a truth table of others.
func (t *Table) asTable(x ID) (table uint8, leaves [3]ID) {
	switch made, args := t.Applies(x); {
	case made.Op == opTable:
		return made.Small, args
	case x == t.splat(0):
		return 0, leaves
	case x == t.splat(^uint64(0)):
		return 0xff, leaves
	}
	return columns[0], [3]ID{x}
}

// bitwise applies a truth table to vectors. Expressions of three vectors or fewer that are equal get one term.
func (t *Table) bitwise(f uint8, args []ID) ID {
	var leaves []ID
	for _, x := range args {
		_, more := t.asTable(x)
		leaves = append(leaves, more[:]...)
	}
	slices.Sort(leaves)
	leaves = slices.DeleteFunc(slices.Compact(leaves), func(x ID) bool { return x == None })
	if len(leaves) > len(columns) {
		return t.Apply(wasm.Instr{Op: opTable, Small: f}, Opaque, args...)
	}
	var operands [3]uint8
	for i, x := range args {
		table, own := t.asTable(x)
		var inner [3]uint8
		for j, leaf := range own {
			if leaf != None {
				inner[j] = columns[slices.Index(leaves, leaf)]
			}
		}
		operands[i] = composed(table, inner)
	}
	f = composed(f, operands)
	var used []ID
	var places [3]uint8
	for i, leaf := range leaves {
		without := columns
		if without[i] = 0; composed(f, without) != f {
			places[i], used = columns[len(used)], append(used, leaf)
		}
	}
	switch f = composed(f, places); f {
	case 0, 0xff:
		return t.splat(-uint64(f & 1))
	case columns[0]:
		return used[0]
	}
	return t.Apply(wasm.Instr{Op: opTable, Small: f}, Opaque, used...)
}

// pseudoExtreme spells out pmin or pmax, which takes its second operand in the lanes where x is less than y.
func (t *Table) pseudoExtreme(o wasm.Op, args []ID, x, y ID) ID {
	less := wasm.F32x4Lt
	if o == wasm.F64x2Pmin || o == wasm.F64x2Pmax {
		less = wasm.F64x2Lt
	}
	return t.Compute(wasm.Instr{Op: wasm.V128Bitselect}, Opaque, []ID{args[1], args[0], t.Compute(wasm.Instr{Op: less}, Opaque, []ID{x, y})})
}

func (t *Table) isVectorConstant(x ID) bool {
	made, _ := t.Applies(x)
	return made.Op == wasm.V128Const
}
