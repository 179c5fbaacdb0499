package machine

import (
	"slices"

	"wopt/check/internal/link"
	"wopt/check/internal/seeded"
	"wopt/wasm"
)

// mayChange reports whether a host could change an item now.
func (m *Machine) mayChange(item link.Item) bool {
	return m.sees(item) && item.Visibility != link.Private
}

// meddle does what an optimizer must expect of any call to the host. It aims at
// the addresses among pointers.
func (m *Machine) meddle(r *seeded.Rand, pointers []seeded.Value) error {
	for _, item := range m.Side.Globals {
		if m.mayChange(item) && r.OneIn(2) {
			m.setGlobal(item, r.Value(m.Side.Module.Globals[item.Index].Type))
		}
	}
	for _, item := range m.Side.Memories {
		if m.mayChange(item) {
			if err := m.meddleWithMemory(r, m.memories[item.Index], pointers); err != nil {
				return err
			}
		}
	}
	if err := m.meddleWithTables(r); err != nil {
		return err
	}
	const deepestCallback = 2
	if m.visibility != link.Imported && len(m.Side.Funcs) > 0 && m.depth < deepestCallback && r.OneIn(3) {
		return m.callBack(r)
	}
	return nil
}

func (m *Machine) meddleWithMemory(r *seeded.Rand, memory *memory, pointers []seeded.Value) error {
	const length, constants = 32, 4
	scribble := func(address uint64) {
		var bytes []byte
		for len(bytes) < length {
			bytes = little.AppendUint32(bytes, uint32(r.Int(32)))
		}
		if r.OneIn(2) {
			memory.Write(address, bytes)
		}
	}
	scribble(0)
	for _, pointer := range pointers {
		scribble(pointer.Low)
	}
	for range min(constants, len(m.config.Constants)) {
		scribble(seeded.Pick(r, m.config.Constants))
	}
	if r.OneIn(12) {
		return memory.grow(1)
	}
	return nil
}

func (m *Machine) meddleWithTables(r *seeded.Rand) error {
	// Rewinding calls through the same slots again, so a host that pauses must leave them alone.
	if protocol := m.config.Protocol; protocol != nil && slices.Contains(protocol.Pauses, true) {
		return nil
	}
	for i, item := range m.Side.Tables {
		if m.mayChange(item) && r.OneIn(3) {
			if err := m.tables[i].meddle(r); err != nil {
				return err
			}
		}
	}
	return nil
}

// callBack calls an export from inside an import, and swallows a trap or an exception.
func (m *Machine) callBack(r *seeded.Rand) error {
	export := seeded.Pick(r, m.Side.Funcs)
	f := wasm.FuncIdx(export.Index)
	m.depth++
	outcome, err := m.invoke(f, m.invent(r, m.Side.Module.FuncType(f).Params), 0)
	m.depth--
	if ended := outcome.End.cause(); ended != nil {
		return ended
	}
	if err != nil {
		return err
	}
	return m.observe(outcome.hash(), func() string { return "is called back, and " + m.Describe(outcome) })
}
