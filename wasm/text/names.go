package text

import (
	"strings"

	"wopt/internal/format/watlex"
	"wopt/wasm"
)

var spaceKeywords = [wasm.NumSpaces]string{
	wasm.TypeSpace: "type", wasm.FuncSpace: "func", wasm.TableSpace: "table", wasm.MemorySpace: "memory",
	wasm.GlobalSpace: "global", wasm.TagSpace: "tag", wasm.ElemSpace: "elem", wasm.DataSpace: "data",
}

func externKindOf(keyword string) (wasm.ExternKind, bool) {
	for kind := range wasm.ExternTag + 1 {
		if spaceKeywords[kind.Space()] == keyword {
			return kind, true
		}
	}
	return 0, false
}

// namespace binds identifiers to the indices of one index space.
type namespace struct {
	what    string
	count   uint32
	indices map[string]uint32
}

// binder is the optional identifier of a new item, and the name it is to have.
type binder struct {
	id   watlex.Token
	name string
}

func (p *parser) binder() binder {
	var b binder
	if p.at(watlex.ID) {
		b.id = p.next()
		b.name = strings.Clone(b.id.Value())
	}
	if name, ok := p.nameAnnotation(); ok {
		b.name = name
	}
	return b
}

// bind gives b the next index of n.
func (p *parser) bind(n *namespace, b binder) {
	n.count++
	if b.id.Kind != watlex.ID {
		return
	}
	id := b.id.Value()
	if _, taken := n.indices[id]; taken {
		p.failAt(b.id.Offset, "duplicate %s %s", n.what, describe(b.id))
	}
	if n.indices == nil {
		n.indices = map[string]uint32{}
	}
	n.indices[id] = n.count - 1
}

func isIndex(t watlex.Token) bool { return t.Kind == watlex.ID || isUnsigned(t) }

// indexIn reads a number, or an identifier that n binds.
func (p *parser) indexIn(n *namespace) uint32 {
	if isUnsigned(p.tok) {
		return p.u32()
	}
	if !p.at(watlex.ID) {
		p.expected("a " + n.what + " index or $name")
	}
	id := p.next()
	index, ok := n.indices[id.Value()]
	if !ok {
		p.failAt(id.Offset, "unknown %s %s", n.what, describe(id))
	}
	return index
}

func (p *parser) index(space wasm.Space) uint32 { return p.indexIn(p.spaces[space]) }

// optionalIndex reads an index that may be left out when it is zero.
func (p *parser) optionalIndex(space wasm.Space) uint32 {
	if !isIndex(p.tok) {
		return 0
	}
	return p.index(space)
}

// labelStack holds the labels in scope, and finds one in constant time.
type labelStack struct {
	open      []openLabel
	innermost map[string]int // the height of the stack with that label on top
}

type openLabel struct {
	id       string
	shadowed int
}

func (s *labelStack) push(id string) {
	s.open = append(s.open, openLabel{id, s.innermost[id]})
	if id != "" {
		s.innermost[id] = len(s.open)
	}
}

func (s *labelStack) pop() {
	top := s.open[len(s.open)-1]
	s.open = s.open[:len(s.open)-1]
	if top.id != "" {
		s.innermost[top.id] = top.shadowed
	}
}

func (p *parser) label() wasm.LabelIdx {
	if isUnsigned(p.tok) {
		return wasm.LabelIdx(p.u32())
	}
	id := p.expect(watlex.ID, "a label")
	height := p.labels.innermost[id.Value()]
	if height == 0 {
		p.failAt(id.Offset, "unknown label %s", describe(id))
	}
	return wasm.LabelIdx(len(p.labels.open) - height)
}
