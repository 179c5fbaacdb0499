package machine

import (
	"fmt"
	"strings"

	"wopt/check/internal/engine"
	"wopt/check/internal/link"
	"wopt/check/internal/seeded"
	"wopt/wasm"
)

func (m *Machine) formatValue(t wasm.ValType, v seeded.Value) string {
	if name, ok := m.names.texts[v.Low]; ok && m.isFuncRef(t) {
		return name
	}
	switch isObject := t.IsRef() && !m.isFuncRef(t); {
	case isObject && v.Low >= engine.Strings:
		return fmt.Sprintf("a string whose hash is %x", v.Low-engine.Strings)
	case isObject && v.Low >= engine.HostObjects:
		return fmt.Sprintf("the host's object %d", v.Low-engine.HostObjects)
	}
	return v.Format(t)
}

func (m *Machine) formatValues(types []wasm.ValType, values []seeded.Value) string {
	words := make([]string, len(types))
	for i, t := range types {
		words[i] = m.formatValue(t, values[i])
	}
	return strings.Join(words, ", ")
}

// Describe says in words how a call ended.
func (m *Machine) Describe(o Outcome) string {
	switch o.End {
	case Returned:
		return strings.TrimSpace("returns " + m.formatValues(o.types, o.Values))
	case Threw:
		if o.Tag >= len(m.Side.Tags) {
			return "throws with a tag that is neither imported nor exported"
		}
		return fmt.Sprintf("throws %q(%s)", m.Side.Tags[o.Tag].Name, m.formatValues(o.types, o.Values))
	case Trapped:
		return "traps: " + o.Trap.Error()
	case Exited:
		return fmt.Sprintf("exits with %d", o.Values[0].Low)
	case NoFunction:
		return "has no function there"
	case OutOfFuel:
		return "runs out of fuel"
	case Unfollowed:
		return "comes to a pause that cannot be followed"
	case Overflowed:
		return "overflows the stack"
	}
	return m.stoppedAt
}

// Contrast finds the first visible state in which two machines differ.
func Contrast(a, b *Machine) *link.Mismatch {
	for i, item := range a.Side.Memories {
		if a.sees(item) {
			if found := contrastMemories(item.Name, a.memories[item.Index], b.memories[b.Side.Memories[i].Index]); found != nil {
				return found
			}
		}
	}
	globalsA, globalsB := a.globals(), b.globals()
	for i, item := range a.Side.Globals {
		if t := a.Side.Module.Globals[item.Index].Type; globalsA[i] != globalsB[i] {
			return &link.Mismatch{Where: fmt.Sprintf("the global %q", item.Name), A: a.formatValue(t, globalsA[i]), B: b.formatValue(t, globalsB[i])}
		}
	}
	for i, item := range a.Side.Tables {
		if a.sees(item) {
			if found := contrastTables(item.Name, a.tables[i], b.tables[i]); found != nil {
				return found
			}
		}
	}
	if a.process.Written != b.process.Written {
		return ContrastOutput(a.process.Output, b.process.Output)
	}
	return nil
}

func contrastMemories(name string, a, b *memory) *link.Mismatch {
	if a.size() != b.size() {
		pages := func(m *memory) string { return fmt.Sprintf("%d pages", m.size()/wasm.PageSize) }
		return &link.Mismatch{Where: fmt.Sprintf("the size of the memory %q", name), A: pages(a), B: pages(b)}
	}
	if address, x, y, found := a.firstDifference(b); found {
		where := fmt.Sprintf("byte %d (%#[1]x) of the memory %q", address, name)
		return &link.Mismatch{Where: where, A: fmt.Sprintf("0x%02x", x), B: fmt.Sprintf("0x%02x", y)}
	}
	return nil
}

func contrastTables(name string, a, b *table) *link.Mismatch {
	if len(a.ids) != len(b.ids) {
		return &link.Mismatch{Where: fmt.Sprintf("the size of the table %q", name), A: fmt.Sprint(len(a.ids)), B: fmt.Sprint(len(b.ids))}
	}
	for slot := range a.ids {
		if x, y := (seeded.Value{Low: a.value(slot)}), (seeded.Value{Low: b.value(slot)}); x != y {
			found := &link.Mismatch{Where: fmt.Sprintf("slot %d of the table %q", slot, name), A: a.formatValue(a.typ, x), B: b.formatValue(b.typ, y)}
			if found.A == found.B {
				found.B += ", with another type"
			}
			return found
		}
	}
	return nil
}

// ContrastOutput shows where two programs' output first differs.
func ContrastOutput(a, b []byte) *link.Mismatch {
	const before, after = 24, 40
	at := 0
	for at < min(len(a), len(b)) && a[at] == b[at] {
		at++
	}
	if at == len(a) && at == len(b) {
		return &link.Mismatch{Where: "what is written to a file, or late in the output", A: "one thing", B: "another"}
	}
	excerpt := func(text []byte) string { return fmt.Sprintf("%q", text[max(0, at-before):min(len(text), at+after)]) }
	return &link.Mismatch{Where: fmt.Sprintf("byte %d of the output", at), A: excerpt(a), B: excerpt(b)}
}
