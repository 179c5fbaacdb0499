package machine

import (
	"fmt"

	"wopt/check/internal/engine"
	"wopt/check/internal/harness"
	"wopt/check/internal/link"
	"wopt/check/internal/seeded"
	"wopt/internal/assume"
	"wopt/wasm"
)

func (m *Machine) isFuncRef(t wasm.ValType) bool {
	return t.IsRef() && m.Side.Module.TopHeap(t.Heap()) == wasm.HeapFunc
}

func appendSlot(b []byte, v seeded.Value) []byte {
	return little.AppendUint64(little.AppendUint64(b, v.Low), v.High)
}

func readSlot(b []byte, t wasm.ValType) seeded.Value {
	return seeded.Value{Low: little.Uint64(b), High: little.Uint64(b[8:])}.Fit(t)
}

// post puts values in the mailbox. The number of a function reference picks an
// export, unless a Player gives it.
func (m *Machine) post(types []wasm.ValType, values []seeded.Value) {
	slots := m.scratch[:0]
	for i, t := range types {
		var v seeded.Value
		if i < len(values) {
			v = values[i]
		}
		if m.isFuncRef(t) && m.player == nil {
			v.Low = m.exportID(v.Low)
		} else if t.IsRef() && m.player == nil && v.Low-seeded.Held < seeded.MostHeld {
			v.Low = m.heldID(v.Low - seeded.Held)
		}
		slots = appendSlot(slots, v)
	}
	if m.scratch = slots; len(slots) > 0 {
		m.instance.Write(0, m.Layout.Mailbox, slots)
	}
}

func (m *Machine) exportID(number uint64) uint64 {
	if exports := m.Side.Funcs; number != 0 && len(exports) > 0 {
		return funcID(wasm.FuncIdx(exports[(number-1)%uint64(len(exports))].Index))
	}
	return 0
}

// heldID returns the object that the mock host was shown so many before the last, or else a number.
func (m *Machine) heldID(age uint64) uint64 {
	if len(m.held) == 0 {
		return 1 + age
	}
	return m.held[len(m.held)-1-int(age)%len(m.held)]
}

// funcID returns the engine's id for a function of the guest.
func funcID(f wasm.FuncIdx) uint64 { return uint64(f) + harness.FuncShift + 1 }

// collect takes values from the mailbox.
func (m *Machine) collect(types []wasm.ValType) []seeded.Value {
	if len(types) == 0 {
		return nil
	}
	slots := m.instance.Read(0, m.Layout.Mailbox, uint64(len(types))*harness.SlotSize)
	values := make([]seeded.Value, len(types))
	for i, t := range types {
		values[i] = readSlot(slots[i*harness.SlotSize:], t)
	}
	return values
}

// canonical rewrites values so that they mean the same on both sides.
func (m *Machine) canonical(types []wasm.ValType, values []seeded.Value) []seeded.Value {
	for i, t := range types {
		switch {
		case !t.IsRef():
		case m.visibility == link.Private:
			// What does not escape may be merged or copied.
			values[i].Low = min(values[i].Low, 1)
		case m.isFuncRef(t):
			values[i].Low = m.names.hash(values[i].Low)
		default:
			if m.noteObject(values[i].Low); isGuestObject(values[i].Low) && m.player == nil {
				m.held = append(m.held[max(0, len(m.held)-seeded.MostHeld+1):], values[i].Low)
			}
		}
	}
	return values
}

// noteObject notes that the engine has numbered one of the guest's objects, which it cannot undo.
func (m *Machine) noteObject(id uint64) { m.unsound = m.unsound || isGuestObject(id) }

func isGuestObject(id uint64) bool { return id >= engine.GuestObjects && id < engine.HostObjects }

// funcNames names functions by how the host first met them, which is the same on both sides.
type funcNames struct {
	side    *link.Side
	opaque  bool     // the host calls no function that it is handed, so it cannot tell their types
	hashes  []uint64 // by function; zero if it has no name
	texts   map[uint64]string
	copies  map[string]int // by key, how many imports have a name
	met     []wasm.FuncIdx // at run time
	escaped []wasm.FuncIdx // those of met that the module defines
}

func (m *Machine) nameFuncs() {
	n := &m.names
	*n = funcNames{side: m.Side, opaque: m.config.Assume.Has(assume.ClosedWorld), hashes: make([]uint64, len(m.Side.Module.Funcs)), texts: map[uint64]string{0: "null"}, copies: map[string]int{}}
	for _, item := range m.Side.Funcs {
		n.give(wasm.FuncIdx(item.Index), fmt.Sprintf("the export %q", item.Name))
	}
	for _, item := range m.Side.Tables {
		for slot, f := range m.Side.Slots[item.Index] {
			if f != 0 && n.hashes[f-1] == 0 {
				n.give(wasm.FuncIdx(f-1), fmt.Sprintf("the function first in %q[%d]", item.Name, slot))
			}
		}
	}
}

// give names f, unless it has a name. The name tells how many values of which kinds it takes and returns.
func (n *funcNames) give(f wasm.FuncIdx, text string) {
	if n.hashes[f] != 0 {
		return
	}
	if n.isImport(f) {
		text = n.importName(f)
	}
	hash, t := seeded.Hash(text), n.side.Module.FuncType(f)
	if n.opaque {
		t = &wasm.Type{}
	}
	for _, list := range [][]wasm.ValType{t.Params, {0}, t.Results} {
		for _, t := range list {
			hash = seeded.Mix(hash, uint64(t&0xff))
		}
	}
	n.hashes[f], n.texts[hash|1] = hash|1, text
}

func (n *funcNames) isImport(f wasm.FuncIdx) bool { return int(f) < len(n.side.ImportKeys) }

// importName counts imports of one name and type in the order that the host
// meets them, since a JavaScript host can tell them apart.
func (n *funcNames) importName(f wasm.FuncIdx) string {
	key := n.side.ImportKeys[f]
	if n.copies[key]++; n.copies[key] == 1 {
		return "the import " + key
	}
	return fmt.Sprintf("import %d of %s", n.copies[key], key)
}

// function returns the guest's function that an engine's id stands for, if it is one.
func (n *funcNames) function(id uint64) (wasm.FuncIdx, bool) {
	f := id - 1 - harness.FuncShift
	return wasm.FuncIdx(f), f < uint64(len(n.hashes))
}

func (n *funcNames) hash(id uint64) uint64 {
	f, ok := n.function(id)
	if !ok {
		return min(id, 1)
	}
	if n.hashes[f] == 0 {
		n.give(f, fmt.Sprintf("escaped function %d", len(n.escaped)))
		if n.met = append(n.met, f); !n.isImport(f) {
			n.escaped = append(n.escaped, f)
		}
	}
	return n.hashes[f]
}

// forget keeps only the first few names given at run time.
func (n *funcNames) forget(keep int) {
	for _, f := range n.met[keep:] {
		if n.hashes[f] = 0; n.isImport(f) {
			n.copies[n.side.ImportKeys[f]]--
		} else {
			n.escaped = n.escaped[:len(n.escaped)-1]
		}
	}
	n.met = n.met[:keep]
}

// NumEscaped returns how many of its own functions the guest has handed to the host at run time, for it to call.
func (m *Machine) NumEscaped() int {
	if m.names.opaque {
		return 0
	}
	return len(m.names.escaped)
}
