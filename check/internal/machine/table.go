package machine

import (
	"fmt"
	"slices"

	"wopt/check/internal/harness"
	"wopt/check/internal/seeded"
	"wopt/wasm"
)

// table mirrors a shared table, since reading one from the guest is slow.
type table struct {
	*Machine
	index  uint32
	typ    wasm.ValType
	ids    []uint64 // as the engine numbers references
	unread bool     // the guest may have written it
	hash   uint64   // zero if not known
}

func (m *Machine) mirrorTables() {
	m.tables = m.tables[:0]
	for _, item := range m.Side.Tables {
		if i := slices.IndexFunc(m.tables, func(t *table) bool { return t.index == item.Index }); i >= 0 {
			m.tables = append(m.tables, m.tables[i])
			continue
		}
		slots := m.Side.Slots[item.Index]
		t := &table{Machine: m, index: item.Index, typ: m.Side.Module.Tables[item.Index].Type, unread: slots == nil}
		t.ids = make([]uint64, len(slots))
		for i, slot := range slots {
			if slot != 0 {
				t.ids[i] = uint64(slot) + harness.FuncShift
			}
		}
		m.tables = append(m.tables, t)
	}
}

// noteTableWrites learns which mirrors are out of date.
func (m *Machine) noteTableWrites() {
	if len(m.tables) == 0 || m.flags()[harness.TableWritten] == 0 {
		return
	}
	m.setFlag(harness.TableWritten, 0)
	for _, t := range m.tables {
		t.unread = t.unread || m.WrittenTables[t.index]
	}
}

func (t *table) call(export string, args ...uint32) (uint32, error) {
	return t.instance.Call(fmt.Sprint(export, t.index), args...)
}

func (t *table) refresh() error {
	if !t.unread {
		return nil
	}
	t.ids, t.unread, t.hash = t.ids[:0], false, 0
	for {
		size, err := t.call(harness.ReadTable, uint32(len(t.ids)))
		count := min(int(size)-len(t.ids), harness.MailboxSlots)
		if err != nil || count == 0 {
			return err
		}
		for slot := range slices.Chunk(t.instance.Read(0, t.Layout.Mailbox, uint64(count)*harness.SlotSize), harness.SlotSize) {
			t.ids = append(t.ids, little.Uint64(slot))
		}
	}
}

// value returns what a slot holds, in terms that mean the same on both sides.
func (t *table) value(slot int) uint64 {
	if t.isFuncRef(t.typ) {
		return t.names.hash(t.ids[slot])
	}
	t.noteObject(t.ids[slot])
	return t.ids[slot]
}

func (t *table) digest() (uint64, error) {
	err := t.refresh()
	if t.hash == 0 {
		for slot := range t.ids {
			t.hash = seeded.Mix(t.hash, t.value(slot))
		}
	}
	return t.hash, err
}

func (t *table) function(slot uint32) (wasm.FuncIdx, bool) {
	if !t.isFuncRef(t.typ) || int(slot) >= len(t.ids) {
		return 0, false
	}
	return t.names.function(t.ids[slot])
}

// meddle copies, clears or adds a slot.
func (t *table) meddle(r *seeded.Rand) (err error) {
	const nearStart = 8 // where small arguments lead
	t.unsound, t.hash = true, 0
	action, size := r.Below(4), len(t.ids)
	if r.OneIn(2) {
		size = min(size, nearStart)
	}
	switch {
	case t.typ.Nullable() && (action == 0 || size == 0):
		var old uint32
		if old, err = t.call(harness.GrowTable); int32(old) >= 0 {
			t.ids = append(t.ids, 0)
		}
	case t.typ.Nullable() && action == 1:
		slot := r.Below(size)
		_, err = t.call(harness.ClearSlot, uint32(slot))
		t.ids[slot] = 0
	case size > 0:
		to, from := r.Below(size), r.Below(size)
		_, err = t.call(harness.CopySlot, uint32(to), uint32(from))
		t.ids[to] = t.ids[from]
	}
	return err
}
