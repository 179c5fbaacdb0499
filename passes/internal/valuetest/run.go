// Package valuetest checks passes on values. It makes functions that are dense in
// integer arithmetic, branches and addresses, and runs them in SSA form before and after.
package valuetest

import (
	"fmt"
	"strings"

	"wopt/internal/analysis/fold"
	"wopt/ir"
	"wopt/wasm"
)

// machine runs one function. Its memory holds a pattern wherever it has not been written.
type machine struct {
	f       *ir.Func
	values  []fold.Number
	size    uint64
	written map[uint64]byte
	log     []uint64
}

// Outcome runs f with a memory of the given size, and describes all that can be
// seen of it: its calls, stores, trap and results. A trap of a guarded instruction is told apart.
func Outcome(f *ir.Func, memorySize uint64, args []fold.Number) string {
	m := machine{f: f, values: make([]fold.Number, f.NumValues()), size: memorySize, written: map[uint64]byte{}}
	for b := ir.Entry; ; {
		for i, p := range f.Params(b) {
			m.values[p] = args[i]
		}
		for _, v := range f.Insts(b) {
			if !m.step(v) {
				return fmt.Sprintf("trap, guarded %t, after %x, %x", f.Guarded(v), m.log, m.written)
			}
		}
		var edge ir.Edge
		operands := m.all(f.Args(f.Term(b)))
		switch f.TermOp(b) {
		case wasm.Br:
			edge = f.Succs(b)[0]
		case wasm.BrIf, wasm.BrTable:
			edge = f.Taken(b, uint32(operands[0][0]))
		default:
			return fmt.Sprintf("%v %x after %x, %x", f.TermOp(b), operands, m.log, m.written)
		}
		b, args = f.To(edge), m.all(f.EdgeArgs(edge))
	}
}

func (m *machine) all(values []ir.Value) []fold.Number {
	numbers := make([]fold.Number, len(values), len(values)+3)
	for i, v := range values {
		if numbers[i] = m.values[v]; m.f.IsConst(v) {
			numbers[i], _ = fold.Constant(m.f, v)
		}
	}
	return numbers
}

func (m *machine) step(v ir.Value) (ok bool) {
	in, args := m.f.Instr(v), m.all(m.f.Args(v))[:3]
	switch info := in.Op.Info(); {
	case in.Op == wasm.Call:
		m.log = append(m.log, args[0][0], args[1][0])
		return true
	case in.Op == wasm.MemoryCopy || in.Op == wasm.MemoryFill:
		return m.bulk(in.Op, args[0][0], args[1][0], args[2][0])
	case info.Width != 0:
		return m.access(v, args[0][0]+in.Offset(), args[1])
	}
	m.values[v], ok = fold.Eval(in, args[0], args[1], args[2])
	return ok
}

func (m *machine) read(address uint64) byte {
	if b, ok := m.written[address]; ok {
		return b
	}
	return pattern(address)
}

// write records only bytes that differ from the pattern, so that equal memories print alike.
func (m *machine) write(address uint64, b byte) {
	if m.written[address] = b; b == pattern(address) {
		delete(m.written, address)
	}
}

func pattern(address uint64) byte { return byte(address * 0x9e3779b97f4a7c15 >> 56) }

func (m *machine) access(v ir.Value, address uint64, stored fold.Number) bool {
	info := m.f.Op(v).Info()
	if address+uint64(info.Width) > m.size {
		return false
	}
	var loaded fold.Number
	for i := range uint64(info.Width) {
		if len(info.Results) == 0 {
			m.write(address+i, byte(stored[i/8]>>(i%8*8)))
		}
		loaded[i/8] |= uint64(m.read(address+i)) << (i % 8 * 8)
	}
	if strings.HasSuffix(info.Name, "_s") {
		loaded[0] = uint64(fold.Signed(loaded[0], 8*info.Width)) & fold.Mask(fold.Bits(m.f.Type(v)))
	}
	m.values[v] = loaded
	return true
}

func (m *machine) bulk(op wasm.Op, to, from, length uint64) bool {
	if to+length > m.size || op == wasm.MemoryCopy && from+length > m.size {
		return false
	}
	bytes := make([]byte, length)
	for i := range length {
		if bytes[i] = byte(from); op == wasm.MemoryCopy {
			bytes[i] = m.read(from + i)
		}
	}
	for i, b := range bytes {
		m.write(to+uint64(i), b)
	}
	return true
}
