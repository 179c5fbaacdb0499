package machine

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"wopt/check/internal/harness"
	"wopt/check/internal/seeded"
	"wopt/internal/assume"
	"wopt/wasm"
)

// table mirrors a shared table, since reading one from the guest is slow.
type table struct {
	*Machine
	index  uint32
	typ    wasm.ValType
	ids    []uint64 // as the engine numbers references
	unread []span   // that the guest may have written
	terms  []uint64 // each slot's share of the sum
	stale  []uint32 // the slots whose terms are out of date
	sum    uint64
}

// span is a range of slots, which may reach past the table's end.
type span struct{ first, end uint32 }

var allSlots = span{0, math.MaxInt32}

func (m *Machine) mirrorTables() {
	m.tables = m.tables[:0]
	for _, item := range m.Side.Tables {
		if i := slices.IndexFunc(m.tables, func(t *table) bool { return t.index == item.Index }); i >= 0 {
			m.tables = append(m.tables, m.tables[i])
			continue
		}
		slots := m.Side.Slots[item.Index]
		t := &table{Machine: m, index: item.Index, typ: m.Side.Module.Tables[item.Index].Type}
		if t.resize(len(slots)); slots == nil {
			t.unread = []span{allSlots}
		}
		for i, slot := range slots {
			if slot != 0 {
				t.put(uint32(i), uint64(slot)+harness.FuncShift)
			}
		}
		m.tables = append(m.tables, t)
	}
}

func (t *table) resize(size int) {
	t.ids, t.terms = append(t.ids, make([]uint64, size-len(t.ids))...), append(t.terms, make([]uint64, size-len(t.terms))...)
}

func (t *table) put(slot uint32, id uint64) {
	if t.ids[slot] != id {
		t.ids[slot], t.stale = id, append(t.stale, slot)
	}
}

// noteTableWrites learns which slots are out of date.
func (m *Machine) noteTableWrites() {
	if len(m.tables) == 0 {
		return
	}
	count := uint64(m.flags()[harness.TableWrites])
	if count == 0 {
		return
	}
	m.setFlag(harness.TableWrites, 0)
	var written []span
	for entry := range slices.Chunk(m.instance.Read(0, m.Layout.Ranges, count*harness.RangeSize), harness.RangeSize) {
		written = append(written, span{little.Uint32(entry), little.Uint32(entry) + little.Uint32(entry[4:])})
	}
	if count == harness.MostRanges {
		written = []span{allSlots}
	}
	for _, t := range m.tables {
		if m.WrittenTables[t.index] {
			t.unread = append(t.unread, written...)
		}
	}
}

func (t *table) call(export string, args ...uint32) (uint32, error) {
	return t.instance.Call(fmt.Sprint(export, t.index), args...)
}

// refresh reads slots in their order, since the engine numbers objects as it first sees them.
func (t *table) refresh() error {
	if len(t.unread) == 0 {
		return nil
	}
	size, err := t.call(harness.ReadTable, 0, 0)
	if err != nil {
		return err
	}
	spans := append(t.unread, span{uint32(len(t.ids)), size})
	slices.SortFunc(spans, func(a, b span) int { return cmp.Compare(a.first, b.first) })
	t.resize(int(size))
	t.unread = spans[:0]
	next := uint32(0)
	for _, s := range spans {
		for next = max(next, s.first); next < min(s.end, size); {
			count := min(s.end, size, next+harness.MailboxSlots) - next
			if _, err := t.call(harness.ReadTable, next, next+count); err != nil {
				return err
			}
			for slot := range slices.Chunk(t.instance.Read(0, t.Layout.Mailbox, uint64(count)*harness.SlotSize), harness.SlotSize) {
				t.put(next, little.Uint64(slot))
				next++
			}
		}
	}
	return nil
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
	slices.Sort(t.stale) // functions are named as they are first seen, too
	for _, slot := range t.stale {
		term := t.value(int(slot))
		if term != 0 {
			term = seeded.Mix(term, uint64(slot))
		}
		t.sum, t.terms[slot] = t.sum+term-t.terms[slot], term
	}
	t.stale = t.stale[:0]
	return seeded.Mix(t.sum, uint64(len(t.ids))), err
}

// grow adds null slots, if the table may have them.
func (t *table) grow(count uint32) error {
	old, err := t.call(harness.GrowTable, count)
	if err == nil && int32(old) >= 0 {
		t.resize(int(old + count))
	}
	return err
}

// set puts in a slot the reference with an id.
func (t *table) set(slot uint32, id uint64) error {
	t.instance.Write(0, t.Layout.Mailbox, appendSlot(nil, seeded.Value{Low: id}))
	if t.put(slot, id); id != 0 && !t.isFuncRef(t.typ) {
		t.unread = append(t.unread, span{slot, slot + 1}) // it may come back under another
	}
	_, err := t.call(harness.SetSlot, slot)
	return err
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
	t.unsound = true
	action, size := r.Below(4), len(t.ids)
	if r.OneIn(2) {
		size = min(size, nearStart)
	}
	if t.config.Assume.Has(assume.ImmutableTables) {
		size = 0 // it may only grow
	}
	switch {
	case t.typ.Nullable() && (action == 0 || size == 0):
		err = t.grow(1)
	case t.typ.Nullable() && action == 1:
		err = t.set(uint32(r.Below(size)), 0)
	case size > 0:
		to, from := r.Below(size), r.Below(size)
		_, err = t.call(harness.CopySlot, uint32(to), uint32(from))
		t.put(uint32(to), t.ids[from])
	}
	return err
}
