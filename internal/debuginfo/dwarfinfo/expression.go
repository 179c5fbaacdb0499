package dwarfinfo

import (
	"encoding/binary"

	"wopt/wasm"
)

const (
	opAddr          = 0x03
	opConstu        = 0x10
	opImplicitValue = 0x9e
	opStackValue    = 0x9f
	opAddrx         = 0xa1
	opConstx        = 0xa2
	opWasmLocation  = 0xed

	wasmGlobal32 = 3 // a kind of location: a global, by an index of four bytes
)

// skipOperands moves past the operands of an operation that reads nothing of a function's frame.
// It returns false for any other.
func skipOperands(c *cursor, op byte, addressSize int) bool {
	switch {
	case op == opAddr:
		c.take(uint64(addressSize))
	case op >= 0x08 && op <= 0x0f: // const1u to const8s
		c.take(1 << ((op - 0x08) / 2))
	case op == 0x15, op == 0x94: // pick, deref_size
		c.take(1)
	case op == opConstu, op == 0x11, op == 0x23, op == 0x93, op == opAddrx, op == opConstx: // consts, plus_uconst, piece
		c.leb()
	case op == 0x9d: // bit_piece
		c.leb()
		c.leb()
	case op == opImplicitValue:
		c.take(c.leb())
	case op == opWasmLocation:
		// A global is the base of an address here. Where it holds the value itself, that may be for one stretch of code only.
		return c.fixed(1) == wasmGlobal32 && c.take(4) != nil && len(c.rest) > 0 && c.rest[0] != opStackValue
	case op == 0x28, op == 0x2f: // bra and skip, whose distances would change
		return false
	default: // deref, arithmetic and literals; push_object_address and thread-local addresses
		return op == 0x06 || op >= 0x12 && op <= 0x4f || op == 0x97 || op == 0x9b || op == 0xe0 || op == opStackValue
	}
	return true
}

// staticExpression returns an expression that holds whatever the code is, with
// its addresses in line. Locals and operands do not keep their places, so one that reads them does not.
func (r *unitReader) staticExpression(expression []byte) (string, bool) {
	var out []byte
	size := r.unit.addressSize
	for c := at(expression, 0); len(c.rest) > 0; {
		whole := c.rest
		op := c.take(1)[0]
		if !skipOperands(c, op, size) || c.short {
			return "", false
		}
		if op != opAddrx && op != opConstx {
			out = append(out, whole[:len(whole)-len(c.rest)]...)
			continue
		}
		table := at(r.addresses, at(whole, 1).leb()*uint64(size))
		if value := table.fixed(size); table.short {
			return "", false
		} else if op == opAddrx {
			out = appendFixed(append(out, opAddr), value, size)
		} else {
			out = binary.AppendUvarint(append(out, opConstu), value)
		}
	}
	return string(out), true
}

// renumberGlobals returns a static expression with the output's indices, or false if one of its globals is gone.
func renumberGlobals(expression string, addressSize int, globals map[wasm.GlobalIdx]wasm.GlobalIdx) (string, bool) {
	out := []byte(expression)
	for c := at(out, 0); len(c.rest) > 0; {
		whole := c.rest
		if skipOperands(c, c.take(1)[0], addressSize); whole[0] == opWasmLocation {
			index, ok := globals[wasm.GlobalIdx(binary.LittleEndian.Uint32(whole[2:]))]
			if !ok {
				return "", false
			}
			binary.LittleEndian.PutUint32(whole[2:], uint32(index))
		}
	}
	return string(out), true
}
