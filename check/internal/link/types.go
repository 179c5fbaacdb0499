package link

import (
	"crypto/sha256"
	"fmt"
	"strings"

	"wopt/wasm"
)

// speller spells a module's types so that equal types of two modules read the same.
type speller struct {
	m     *wasm.Module
	types []string // short spellings, for use inside other types
}

func newSpeller(m *wasm.Module) *speller {
	s := &speller{m: m, types: make([]string, len(m.Types))}
	for first := wasm.TypeIdx(0); int(first) < len(m.Types); first = m.GroupEnd(first) {
		end := m.GroupEnd(first)
		for t := first; t < end; t++ {
			s.types[t] = fmt.Sprintf("rec.%d", t-first)
		}
		hash := sha256.New()
		for t := first; t < end; t++ {
			hash.Write([]byte(s.definition(&m.Types[t]) + ";"))
		}
		group := hash.Sum(nil)[:6]
		for t := first; t < end; t++ {
			s.types[t] = fmt.Sprintf("$%x.%d", group, t-first)
		}
	}
	return s
}

func (s *speller) definition(t *wasm.Type) string {
	text := s.signature(t)
	if t.Kind != wasm.FuncKind {
		text = fmt.Sprint(t.Kind)
		for _, field := range t.Fields {
			text += " " + s.mutable(field.Type, field.Mutable)
		}
	}
	if t.Open {
		text += " open"
	}
	for _, super := range t.Supers {
		text += " sub " + s.types[super]
	}
	return text
}

func (s *speller) signature(t *wasm.Type) string {
	return s.list(t.Params) + " -> " + s.list(t.Results)
}

func (s *speller) list(types []wasm.ValType) string {
	words := make([]string, len(types))
	for i, t := range types {
		words[i] = s.value(t)
	}
	return "(" + strings.Join(words, " ") + ")"
}

func (s *speller) value(t wasm.ValType) string {
	index, defined := t.Heap().Defined()
	switch {
	case !defined:
		return t.String()
	case t.Nullable():
		return "(ref null " + s.types[index] + ")"
	}
	return "(ref " + s.types[index] + ")"
}

func (s *speller) mutable(t wasm.ValType, mutable bool) string {
	if mutable {
		return "(mut " + s.value(t) + ")"
	}
	return s.value(t)
}

// function spells a function type, with its identity where the signature does not settle that.
func (s *speller) function(index wasm.TypeIdx) string {
	t := &s.m.Types[index]
	if t.Open || len(t.Supers) > 0 || t.SameGroup || s.m.GroupEnd(index) > index+1 {
		return s.signature(t) + " " + s.types[index]
	}
	return s.signature(t)
}

// item spells the kind and type of something that can be imported or exported.
func (s *speller) item(kind wasm.ExternKind, index uint32) string {
	switch m := s.m; kind {
	case wasm.ExternFunc:
		return "function " + s.function(m.Funcs[index].Type)
	case wasm.ExternTable:
		return "table " + limits(m.Tables[index].Limits) + " " + s.value(m.Tables[index].Type)
	case wasm.ExternMemory:
		return "memory " + limits(m.Memories[index].Limits)
	case wasm.ExternGlobal:
		return "global " + s.mutable(m.Globals[index].Type, m.Globals[index].Mutable)
	default:
		return "tag " + s.function(m.Tags[index].Type)
	}
}

func limits(l wasm.Limits) string {
	text := fmt.Sprint(l.Min)
	if l.Is64 {
		text = "i64 " + text
	}
	if l.HasMax {
		text += fmt.Sprint(" ", l.Max)
	}
	if l.Shared {
		text += " shared"
	}
	return text
}
