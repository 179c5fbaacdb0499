package text

import (
	"bufio"
	"strconv"
	"strings"
	"unicode/utf8"

	"wopt/internal/format/watlex"
	"wopt/wasm"
)

// Two bounds keep the text linear in the size of the module.
const (
	maxIndent   = 24  // levels; deeper code is not indented further
	maxIDLength = 120 // bytes of a name that are repeated at each use
)

// printer holds the state of one Print. Its methods put a space before what
// they write, except at the start of a line.
type printer struct {
	out       *bufio.Writer // keeps the first error
	depth     int
	lineStart bool

	m      *wasm.Module
	ids    [wasm.NumSpaces]identifiers
	fields map[wasm.TypeIdx]identifiers

	locals identifiers
	code   wasm.Code
	labels []int  // for each open block, its number, or zero if it needs no label
	wanted []bool // for each instruction, whether a branch names the block that it opens
}

// identifiers gives the named items of an index space distinct identifiers.
type identifiers map[uint32]identifier

type identifier struct{ id, name string }

// identify makes identifiers for the items that name gives a name.
func identify(count int, name func(int) string) identifiers {
	ids, taken := identifiers{}, map[string]bool{}
	for i := range count {
		name := name(i)
		if name == "" {
			continue
		}
		id := []byte(name[:min(len(name), maxIDLength)])
		for j, c := range id {
			if !watlex.IsIDChar(c) {
				id[j] = '_'
			}
		}
		for taken[string(id)] {
			id = strconv.AppendInt(append(id, '.'), int64(i), 10)
		}
		taken[string(id)] = true
		ids[uint32(i)] = identifier{string(id), name}
	}
	return ids
}

func (p *printer) identifyAll() {
	m := p.m
	for space := range wasm.NumSpaces {
		p.ids[space] = identify(m.Len(space), func(i int) string { return m.NameOf(space, uint32(i)) })
	}
	p.fields = map[wasm.TypeIdx]identifiers{}
	for i, t := range m.Types {
		if t.Kind == wasm.StructKind {
			p.fields[wasm.TypeIdx(i)] = identify(len(t.Fields), func(i int) string { return t.Fields[i].Name })
		}
	}
}

// raw writes s with no space before it.
func (p *printer) raw(s string) { _, _ = p.out.WriteString(s) }

func (p *printer) word(s string) {
	if !p.lineStart {
		p.raw(" ")
	}
	p.lineStart = false
	p.raw(s)
}

var indentation = "\n" + strings.Repeat("  ", maxIndent)

func (p *printer) line() {
	p.raw(indentation[:1+2*min(p.depth+len(p.labels), maxIndent)])
	p.lineStart = true
}

func (p *printer) open(keyword string) {
	p.word("(")
	p.raw(keyword)
	p.depth++
}

func (p *printer) close() {
	p.raw(")")
	p.depth--
}

// numberAfter writes prefix and v as one word.
func (p *printer) numberAfter(prefix string, v uint64) {
	p.word(prefix)
	_, _ = p.out.Write(strconv.AppendUint(p.out.AvailableBuffer(), v, 10))
}

func (p *printer) number(v uint64) { p.numberAfter("", v) }

// indexIn refers to an item by its identifier if it has one.
func (p *printer) indexIn(ids identifiers, index uint32) {
	if named, ok := ids[index]; ok {
		p.word("$")
		p.raw(named.id)
	} else {
		p.number(uint64(index))
	}
}

func (p *printer) index(space wasm.Space, index uint32) { p.indexIn(p.ids[space], index) }

// binder writes an item's identifier, if it has one, and its name if that differs.
func (p *printer) binder(ids identifiers, index uint32) {
	named, ok := ids[index]
	if !ok {
		return
	}
	p.indexIn(ids, index)
	if named.id != named.name && utf8.ValidString(named.name) {
		p.open("@" + nameAnnotation)
		p.name(named.name)
		p.close()
	}
}

// item opens the definition of an item, with its index in a comment.
func (p *printer) item(space wasm.Space, index int) {
	p.open(spaceKeywords[space])
	p.binder(p.ids[space], uint32(index))
	p.numberAfter("(;", uint64(index))
	p.raw(";)")
}

// name writes a string in which all that is not plainly visible is escaped.
func (p *printer) name(s string) {
	p.word(`"`)
	for s != "" {
		r, size := utf8.DecodeRuneInString(s)
		if size > 1 && strconv.IsPrint(r) {
			p.raw(s[:size])
		} else {
			p.escaped([]byte(s[:size]))
		}
		s = s[size:]
	}
	p.raw(`"`)
}

// bytes writes a string in ASCII, on lines of its own if it is long.
func (p *printer) bytes(b []byte) {
	const perLine = 64
	for long := len(b) > perLine; len(b) > 0; b = b[min(perLine, len(b)):] {
		if long {
			p.line()
		}
		p.word(`"`)
		p.escaped(b[:min(perLine, len(b))])
		p.raw(`"`)
	}
}

func (p *printer) escaped(b []byte) {
	const hex = "0123456789abcdef"
	out := p.out.AvailableBuffer()
	for _, c := range b {
		switch {
		case c == '"' || c == '\\':
			out = append(out, '\\', c)
		case c == '\n':
			out = append(out, '\\', 'n')
		case c < ' ' || c > '~':
			out = append(out, '\\', hex[c>>4], hex[c&15])
		default:
			out = append(out, c)
		}
	}
	_, _ = p.out.Write(out)
}
