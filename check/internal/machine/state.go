package machine

import (
	"cmp"
	"slices"

	"wopt/check/internal/harness"
	"wopt/check/internal/link"
	"wopt/check/internal/seeded"
	"wopt/wasm"
)

func (m *Machine) sees(item link.Item) bool { return item.Visibility <= m.visibility }

// digest hashes the state that the host can see now.
func (m *Machine) digest() (uint64, error) {
	hash := m.process.Written
	for _, item := range m.Side.Memories {
		if m.sees(item) {
			hash = seeded.Mix(hash, m.memories[item.Index].digest())
		}
	}
	hash = hashValues(hash, m.globals())
	m.noteTableWrites()
	for i, item := range m.Side.Tables {
		if m.sees(item) {
			part, err := m.tables[i].digest()
			if hash = seeded.Mix(hash, part); err != nil {
				return 0, err
			}
		}
	}
	return hash, nil
}

func (m *Machine) globalArea() []byte {
	return m.instance.Read(0, m.Layout.Globals, m.Layout.Mailbox-m.Layout.Globals)
}

// globals returns the shared globals' values, with zero for those that the host cannot see now.
func (m *Machine) globals() []seeded.Value {
	if len(m.Side.Globals) == 0 {
		return nil
	}
	area, values := m.globalArea(), make([]seeded.Value, len(m.Side.Globals))
	for i, item := range m.Side.Globals {
		if m.sees(item) {
			t := m.Side.Module.Globals[item.Index].Type
			values[i] = readSlot(area[m.GlobalSlots[item.Index]*harness.SlotSize:], t)
			m.canonical([]wasm.ValType{t}, values[i:i+1])
		}
	}
	return values
}

func (m *Machine) settable(item link.Item) bool {
	g := &m.Side.Module.Globals[item.Index]
	return g.Mutable && !g.Type.IsRef()
}

func (m *Machine) setGlobal(item link.Item, v seeded.Value) {
	if m.settable(item) {
		m.instance.Write(0, m.Layout.Globals+uint64(m.GlobalSlots[item.Index])*harness.SlotSize, appendSlot(nil, v))
	}
}

func (m *Machine) takeSnapshot() {
	for _, memory := range m.memories {
		memory.takeSnapshot()
	}
	m.booted.globals, m.booted.met, m.unsound = slices.Clone(m.globalArea()), len(m.names.met), false
	m.setFlag(harness.Unrestorable, 0)
}

// restorable reports whether only numbers and bytes of memory have changed since the snapshot.
func (m *Machine) restorable() bool { return !m.unsound && m.flags()[harness.Unrestorable] == 0 }

// restore goes back to the snapshot, if it can.
func (m *Machine) restore() bool {
	for _, memory := range m.memories {
		m.cost += chunkCost * uint64(len(memory.touched))
	}
	if !m.restorable() || slices.ContainsFunc(m.memories, func(m *memory) bool { return !m.restore() }) {
		return false
	}
	m.instance.Write(0, m.Layout.Globals, m.booted.globals)
	m.names.forget(m.booted.met)
	m.visibility = link.Exported
	return true
}

// TakeCoverage visits the blocks that have run since it was last called, in order.
func (m *Machine) TakeCoverage(visit func(block uint32)) {
	drain(m.instance, 0, m.Layout.Coverage, m.NumBlocks(), visit)
}

// Hit is what a site last saw.
type Hit struct {
	*harness.Site
	// A load has an address, and in Left the low half of what is there now.
	Address     uint64
	Left, Right uint32
}

// Hits appends those of a block that has run.
func (m *Machine) Hits(hits []Hit, block uint32) []Hit {
	i, _ := slices.BinarySearchFunc(m.Sites, block, func(s harness.Site, block uint32) int { return cmp.Compare(s.Block, block) })
	for ; i < len(m.Sites) && m.Sites[i].Block == block; i++ {
		record := m.instance.Read(0, m.Layout.Sites+harness.SiteSize*uint64(i), harness.SiteSize)
		hit := Hit{Site: &m.Sites[i], Left: little.Uint32(record), Right: little.Uint32(record[4:])}
		if hit.Width != 0 {
			hit.Address = uint64(hit.Left) + hit.Offset
			bytes, inBounds := m.memories[m.Side.Memories[0].Index].Read(hit.Address, uint64(hit.Width))
			if !inBounds {
				continue
			}
			var word [4]byte
			copy(word[:], bytes)
			hit.Left = little.Uint32(word[:])
		}
		hits = append(hits, hit)
	}
	return hits
}

// Watch has onEnter told of each entry to the functions whose byte in mask is
// set, until it returns false for one. It lasts for this instance.
func (m *Machine) Watch(mask []byte, onEnter func(f wasm.FuncIdx, args []seeded.Value) bool) {
	if mask == nil && m.onEnter != nil {
		mask = make([]byte, len(m.Side.Module.Funcs))
	}
	if m.onEnter = onEnter; mask != nil {
		m.instance.Write(0, m.Layout.Watch, mask)
	}
}

func (m *Machine) entered(f wasm.FuncIdx) {
	params := m.Side.Module.FuncType(f).Params
	if !m.onEnter(f, m.collect(params)) {
		m.instance.Write(0, m.Layout.Watch+uint64(f), []byte{0})
	}
}

// Capture returns the set-up that leads from the state after instantiation to
// the present one, but for what a recorded host has done to tables. It fails if
// that takes more than mostChunks. Chunks come from and go to cache, by their hash.
func (m *Machine) Capture(mostChunks int, cache map[uint64][]byte) (step Step, ok bool) {
	if m.booted == nil || len(m.memories) > 1 || m.player == nil && !m.restorable() {
		return step, false
	}
	if memory := m.memories[0]; len(m.Side.Memories) > 0 {
		if memory.digest(); len(memory.touched) > 4*mostChunks {
			return step, false
		}
		for _, index := range memory.touched {
			c := &memory.chunks[index]
			if c.term == c.savedTerm {
				continue
			}
			if len(step.Writes) == mostChunks {
				return step, false
			}
			if cache[c.term] == nil {
				cache[c.term] = slices.Clone(memory.chunkBytes(index))
			}
			step.Writes = append(step.Writes, Write{uint64(index) * chunkSize, cache[c.term]})
		}
		if memory.size() != memory.savedSize {
			step.Pages = uint32(memory.size() / wasm.PageSize)
		}
	}
	area := m.globalArea()
	for i, item := range m.Side.Globals {
		at, t := m.GlobalSlots[item.Index]*harness.SlotSize, m.Side.Module.Globals[item.Index].Type
		if v := readSlot(area[at:], t); m.settable(item) && v != readSlot(m.booted.globals[at:], t) {
			step.Globals = append(step.Globals, SetGlobal{i, v})
		}
	}
	return step, true
}
