// Package watlex splits WebAssembly text into tokens and reads its literals.
// The module parser and the reader of test scripts share it.
package watlex

import (
	"fmt"
	"strings"
	"unicode/utf8"
)

// Kind is the class of a token.
type Kind uint8

// The kinds of token.
const (
	EOF     Kind = iota
	Open         // (
	Close        // )
	Word         // a keyword or a number
	ID           // $name or $"name"
	String       // "bytes"
	Invalid      // Text says what is wrong
)

// Token is one token of the source.
type Token struct {
	Kind   Kind
	Text   string // as written
	Offset int
	// Annotations are those between the token before and this one.
	Annotations []Annotation
}

// Annotation is a (@name ...) form, which may stand wherever white space can.
type Annotation struct {
	Name   string
	Offset int
	Body   int // offset of what follows the name
}

// Lexer reads tokens in order. A copy goes on from the same place.
type Lexer struct {
	src string
	pos int
}

// New returns a lexer that starts at offset in src, which must be valid UTF-8.
func New(src string, offset int) Lexer { return Lexer{src: src, pos: offset} }

// fault is a lexical error.
type fault struct {
	offset int
	cause  string
}

// Next returns the next token. After an Invalid one there is only EOF.
func (l *Lexer) Next() Token {
	var t Token
	if f := l.scan(&t); f != nil {
		l.pos = len(l.src)
		return Token{Kind: Invalid, Text: f.cause, Offset: f.offset}
	}
	return t
}

func (l *Lexer) scan(t *Token) *fault {
	for {
		if f := l.skipSpace(); f != nil {
			return f
		}
		if !l.at("(@") {
			break
		}
		a, f := l.annotation()
		if f != nil {
			return f
		}
		t.Annotations = append(t.Annotations, a)
	}
	t.Offset = l.pos
	switch {
	case l.pos == len(l.src):
		t.Kind = EOF
	case l.src[l.pos] == '(':
		t.Kind = Open
		l.pos++
	case l.src[l.pos] == ')':
		t.Kind = Close
		l.pos++
	default:
		return l.atom(t)
	}
	t.Text = l.src[t.Offset:l.pos]
	return nil
}

func (l *Lexer) at(prefix string) bool { return strings.HasPrefix(l.src[l.pos:], prefix) }

// atom reads a word, an identifier or a string.
func (l *Lexer) atom(t *Token) *fault {
	prefix := l.idChars()
	quoted := l.at(`"`) && (prefix == "" || prefix == "$")
	if quoted {
		if f := l.skipString(); f != nil {
			return f
		}
	}
	t.Text = l.src[t.Offset:l.pos]
	switch {
	case t.Text == "":
		return l.illegalCharacter()
	case t.Text == "$" || t.Text == `$""`:
		return &fault{t.Offset, "empty identifier"}
	case l.pos < len(l.src) && (l.src[l.pos] == '"' || IsIDChar(l.src[l.pos])):
		return &fault{l.pos, "missing space between a string and the token beside it"}
	case t.Text[0] == '$':
		t.Kind = ID
		if quoted && !utf8.ValidString(t.Value()) {
			return &fault{t.Offset, "the identifier is not valid UTF-8"}
		}
	case quoted:
		t.Kind = String
	default:
		t.Kind = Word
	}
	return nil
}

var idChar = func() (table [256]bool) {
	for c := byte('!'); c <= '~'; c++ {
		table[c] = strings.IndexByte(`"(),;[]{}`, c) < 0
	}
	return table
}()

// IsIDChar reports whether c may stand in an identifier without quotes.
func IsIDChar(c byte) bool { return idChar[c] }

func (l *Lexer) idChars() string {
	start, end := l.pos, l.pos
	for end < len(l.src) && idChar[l.src[end]] {
		end++
	}
	l.pos = end
	return l.src[start:end]
}

func (l *Lexer) illegalCharacter() *fault {
	r, _ := utf8.DecodeRuneInString(l.src[l.pos:])
	return &fault{l.pos, fmt.Sprintf("illegal character %+q", r)}
}

func (l *Lexer) skipSpace() *fault {
	for l.pos < len(l.src) {
		switch c := l.src[l.pos]; {
		case c == ' ' || c == '\n' || c == '\t' || c == '\r':
			l.pos++
		case c == ';' && l.at(";;"):
			for l.pos < len(l.src) && l.src[l.pos] != '\n' && l.src[l.pos] != '\r' {
				l.pos++
			}
		case c == '(' && l.at("(;"):
			if f := l.skipBlockComment(); f != nil {
				return f
			}
		default:
			return nil
		}
	}
	return nil
}

func (l *Lexer) skipBlockComment() *fault {
	start, depth := l.pos, 0
	for l.pos < len(l.src) {
		switch {
		case l.at("(;"):
			l.pos += 2
			depth++
		case l.at(";)"):
			l.pos += 2
			if depth--; depth == 0 {
				return nil
			}
		default:
			l.pos++
		}
	}
	return &fault{start, "this comment is never closed"}
}

func (l *Lexer) skipString() *fault {
	start := l.pos
	for l.pos++; l.pos < len(l.src) && l.src[l.pos] != '\n' && l.src[l.pos] != '\r'; {
		switch c := l.src[l.pos]; {
		case c == '"':
			l.pos++
			return nil
		case c == '\\':
			var scratch [utf8.UTFMax]byte
			_, size := appendEscape(scratch[:0], l.src[l.pos:])
			if size == 0 {
				return &fault{l.pos, "unknown escape in a string"}
			}
			l.pos += size
		case c < ' ' || c == 0x7f:
			return &fault{l.pos, fmt.Sprintf(`control character in a string; write it as \%02x`, c)}
		default:
			l.pos++
		}
	}
	return &fault{start, "this string is not closed on its line"}
}

func (l *Lexer) annotation() (Annotation, *fault) {
	a := Annotation{Offset: l.pos}
	l.pos += len("(@")
	if start := l.pos; l.at(`"`) {
		if f := l.skipString(); f != nil {
			return a, f
		}
		a.Name = unquote(l.src[start:l.pos])
	} else {
		a.Name = l.idChars()
	}
	if a.Name == "" || !utf8.ValidString(a.Name) {
		return a, &fault{a.Offset, "an annotation needs a name in UTF-8 right after the @"}
	}
	a.Body = l.pos
	return a, l.skipAnnotationBody(a.Offset)
}

// skipAnnotationBody passes any printable text in balanced parentheses.
func (l *Lexer) skipAnnotationBody(start int) *fault {
	for depth := 1; depth > 0; {
		if f := l.skipSpace(); f != nil {
			return f
		}
		if l.pos == len(l.src) {
			return &fault{start, "this annotation is never closed"}
		}
		switch c := l.src[l.pos]; {
		case c == '"':
			if f := l.skipString(); f != nil {
				return f
			}
			continue
		case c == '(':
			depth++
		case c == ')':
			depth--
		case c < ' ' || c > '~':
			return l.illegalCharacter()
		}
		l.pos++
	}
	return nil
}

// Position returns the line and the column, both from 1, of an offset in src.
// Columns count characters; a line ends with LF, CRLF or CR.
func Position(src string, offset int) (line, column int) {
	before := src[:min(max(offset, 0), len(src))]
	line = 1 + strings.Count(before, "\n") + strings.Count(before, "\r") - strings.Count(before, "\r\n")
	return line, 1 + utf8.RuneCountInString(before[strings.LastIndexAny(before, "\r\n")+1:])
}
