package machine

import (
	"slices"

	"wopt/check/internal/engine"
	"wopt/check/internal/harness"
	"wopt/internal/assume"
	"wopt/internal/format/recording"
	"wopt/wasm"
)

// TakeBroken returns the assumptions in force that guest or host have broken since it was last called.
// FastMath among them says only that a NaN was made, whose bits may yet matter.
func (m *Machine) TakeBroken() assume.Set {
	if m.config.Assume == 0 {
		return 0
	}
	broken := m.broken
	for i, a := range harness.Watchable {
		if flag := harness.Breaks + uint64(i); m.flags()[flag] != 0 {
			broken |= a
			m.setFlag(flag, 0)
		}
	}
	m.broken = 0
	return broken & m.config.Assume
}

// trapped returns the outcome of a trap.
func (m *Machine) trapped(trap engine.Trap) Outcome {
	if m.broken |= assume.TrapsNeverHappen; trap != engine.Trap(wasm.TrapUnreachable) {
		m.broken |= assume.IgnoreImplicitTraps
	}
	return Outcome{End: Trapped, Trap: trap}
}

// watchHost notes what a recorded host breaks by an event.
func (p *Player) watchHost(e *recording.Event) {
	switch e.Kind {
	case recording.Call:
		if !p.functions[e.Item].named {
			p.broken |= assume.ClosedWorld
		}
	case recording.Write:
		if p.entry == recording.Start && slices.ContainsFunc(e.Values[0].Bytes, func(b byte) bool { return b != 0 }) {
			p.broken |= assume.ZeroFilledMemory
		}
	case recording.SetSlot:
		if place, ok := p.place(wasm.ExternTable, p.Side.Tables, e.Item); ok && p.linked {
			if slots := p.Side.Slots[p.Side.Tables[place].Index]; e.Place < uint64(len(slots)) && slots[e.Place] != 0 {
				p.broken |= assume.ImmutableTables
			}
		}
	}
}
