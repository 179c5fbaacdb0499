// Package text reads and prints the WebAssembly text format.
package text

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"wopt/internal/format/watlex"
	"wopt/wasm"
)

// MaxSize bounds a text, in bytes. It is above wasm.MaxFileSize because some
// tools print a module at over a hundred times its size, most of it indentation.
const MaxSize = 1<<31 - 1

// Error is a fault at a place in the text. Lines and columns count from 1,
// and columns count characters.
type Error struct {
	Line, Column int
	Cause        string
	Advice       string // may be empty
}

// Error returns the place, the cause and the advice on one line.
func (e *Error) Error() string {
	message := fmt.Sprintf("line %d, column %d: %s", e.Line, e.Column, e.Cause)
	if e.Advice != "" {
		message += "; " + e.Advice
	}
	return message
}

func errorAt(src string, offset int, cause, advice string) *Error {
	line, column := watlex.Position(src, offset)
	return &Error{Line: line, Column: column, Cause: cause, Advice: advice}
}

// Parse reads a module. It refuses malformed text with an *Error, but does not
// validate. Each instruction's Pos is its offset in the text, for Locate.
func Parse(src []byte) (*wasm.Module, error) {
	p, err := parse(src)
	if err != nil {
		return nil, err
	}
	return p.m, nil
}

func parse(src []byte) (p *parser, err error) {
	if len(src) > MaxSize {
		return nil, &Error{Line: 1, Column: 1, Cause: "the text is over the limit of 2 GiB", Advice: "use the binary format"}
	}
	p = newParser(decode(src))
	defer func() {
		switch r := recover().(type) {
		case nil:
		case bailout:
			err = r.err
		default:
			panic(r)
		}
	}()
	p.checkEncoding()
	p.module()
	return p, nil
}

// Is reports whether src starts as a module in the text format does. The first
// few thousand bytes of a file are enough.
func Is(src []byte) bool {
	const enough = 4096
	start := strings.TrimLeft(decode(src[:min(len(src), enough)]), " \t\r\n")
	return strings.HasPrefix(start, "(") || strings.HasPrefix(start, ";;") || len(start) < 2 && len(src) >= enough
}

// Locate turns a *wasm.Error about the module that Parse made of src into an
// *Error. It returns any other error as it is.
func Locate(src []byte, err error) error {
	invalid, ok := errors.AsType[*wasm.Error](err)
	if !ok {
		return err
	}
	offset := invalid.Offset
	if offset == 0 {
		// The fault is in no instruction. Modules do not keep their items' places, so look again.
		if p, err := parse(src); err == nil && int64(invalid.Index) < int64(len(p.places[invalid.Section])) {
			offset = p.places[invalid.Section][invalid.Index]
		}
	}
	// The advice is left out: it is about damaged files and faulty compilers.
	return errorAt(decode(src), offset, invalid.Cause, "")
}

// decode follows a byte-order mark and drops it. Its decoders replace what
// they cannot read, so they report no error.
func decode(src []byte) string {
	decoded, _, _ := transform.String(unicode.BOMOverride(transform.Nop), string(src))
	return decoded
}

func (p *parser) checkEncoding() {
	if utf8.ValidString(p.src) {
		return
	}
	for offset, r := range p.src {
		if r == utf8.RuneError && !strings.HasPrefix(p.src[offset:], string(r)) {
			p.refuse(offset, fmt.Sprintf("byte 0x%02x is not valid UTF-8", p.src[offset]), "save the file as UTF-8")
		}
	}
}
