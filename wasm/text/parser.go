package text

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"wopt/internal/format/watlex"
	"wopt/wasm"
)

// parser holds the state of one Parse. Its methods stop at the first fault by
// panicking with a bailout.
type parser struct {
	src        string
	lexer      watlex.Lexer
	tok, ahead watlex.Token

	m      *wasm.Module
	spaces [wasm.NumSpaces]*namespace
	fields map[wasm.TypeIdx]*namespace
	// signatures finds the type that an inline signature stands for.
	signatures map[string]wasm.TypeIdx
	// usedLaterType says that a type use named an index not yet defined.
	usedLaterType bool
	typesComplete bool
	imports       uint32
	// places holds the offset of each item, under the section that defines its kind.
	places map[wasm.SectionID][]int

	locals *namespace
	labels labelStack
	frames []frame
	code   wasm.Code
}

type bailout struct{ err *Error }

func newParser(src string) *parser {
	p := &parser{
		src:        src,
		m:          &wasm.Module{},
		fields:     map[wasm.TypeIdx]*namespace{},
		places:     map[wasm.SectionID][]int{},
		signatures: map[string]wasm.TypeIdx{},
		labels:     labelStack{innermost: map[string]int{}},
	}
	for space, keyword := range spaceKeywords {
		p.spaces[space] = &namespace{what: keyword}
	}
	return p
}

func (p *parser) refuse(offset int, cause, advice string) {
	panic(bailout{errorAt(p.src, offset, cause, advice)})
}

func (p *parser) failAt(offset int, format string, args ...any) {
	p.refuse(offset, fmt.Sprintf(format, args...), "")
}

// expected refuses the current token.
func (p *parser) expected(what string) {
	found := p.tok
	if found.Kind == watlex.Open && p.ahead.Kind == watlex.Word {
		found.Text += p.ahead.Text
	}
	p.failAt(found.Offset, "expected %s, found %s", what, describe(found))
}

// describe quotes a token for a message, shortened and with nothing unprintable.
func describe(t watlex.Token) string {
	const longest = 60
	switch {
	case t.Kind == watlex.EOF:
		return "the end of the file"
	case len(t.Text) > longest:
		return strconv.Quote(t.Text[:longest]) + "..."
	}
	return strconv.Quote(t.Text)
}

func (p *parser) seek(offset int) {
	p.lexer = watlex.New(p.src, offset)
	p.ahead = p.lexer.Next()
	p.next()
}

// next moves on by one token, and returns the one it leaves.
func (p *parser) next() watlex.Token {
	left := p.tok
	p.tok, p.ahead = p.ahead, p.lexer.Next()
	if p.tok.Kind == watlex.Invalid {
		p.failAt(p.tok.Offset, "%s", p.tok.Text)
	}
	return left
}

func (p *parser) at(kind watlex.Kind) bool { return p.tok.Kind == kind }

func (p *parser) expect(kind watlex.Kind, what string) watlex.Token {
	if !p.at(kind) {
		p.expected(what)
	}
	return p.next()
}

// word passes the keyword if it is next.
func (p *parser) word(keyword string) bool {
	found := p.tok.Text == keyword
	if found {
		p.next()
	}
	return found
}

func (p *parser) atForm(keyword string) bool { return p.at(watlex.Open) && p.ahead.Text == keyword }

// form passes an opening parenthesis and the keyword if they are next.
func (p *parser) form(keyword string) bool {
	found := p.atForm(keyword)
	if found {
		p.next()
		p.next()
	}
	return found
}

func (p *parser) close() { p.expect(watlex.Close, `")"`) }

// skipForm passes the rest of the form that was opened at offset.
func (p *parser) skipForm(offset int) {
	for depth := 1; depth > 0; {
		switch p.next().Kind {
		case watlex.Open:
			depth++
		case watlex.Close:
			depth--
		case watlex.EOF:
			p.failAt(offset, "this parenthesis is never closed")
		}
	}
}

func isUnsigned(t watlex.Token) bool {
	return t.Kind == watlex.Word && '0' <= t.Text[0] && t.Text[0] <= '9'
}

// number reads the next word with one of watlex's readers.
func (p *parser) number(read func(string, int) (uint64, error), width int) uint64 {
	t := p.expect(watlex.Word, "a number")
	v, err := read(t.Text, width)
	p.checkNumber(t, width, err)
	return v
}

func (p *parser) checkNumber(t watlex.Token, width int, err error) {
	if err != nil {
		p.failAt(t.Offset, "%v: %s, read as %d bits", err, describe(t), width)
	}
}

func (p *parser) u32() uint32 { return uint32(p.number(watlex.Uint, 32)) }

// name reads a string that must be UTF-8.
func (p *parser) name() string {
	t := p.expect(watlex.String, "a name in quotes")
	name := t.Value()
	if !utf8.ValidString(name) {
		p.failAt(t.Offset, "the name is not valid UTF-8")
	}
	return strings.Clone(name)
}

// bytes joins any number of strings.
func (p *parser) bytes() []byte {
	var joined []byte
	for p.at(watlex.String) {
		joined = append(joined, p.next().Value()...)
	}
	return joined
}
