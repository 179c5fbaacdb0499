// Package trace reads stack traces as WebAssembly engines print them, and gives them their source.
package trace

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"
)

// A frame is what one line of a trace says of a WebAssembly frame. Any part may be missing.
type frame struct {
	index  int // or none
	name   string
	offset uint32 // or 0
	inCode bool   // the offset counts from the contents of the code section, not from the start of the file
}

const none = -1

// The forms of a frame. The first that matches counts.
var forms = []*regexp.Regexp{
	// V8 and Firefox, after the convention of the Web API:  at f (app.wasm:wasm-function[3]:0x1a2)
	// Safari, which gives no offset:                        <?>.wasm-function[3]@[wasm code]
	regexp.MustCompile(`wasm-function\[(?P<index>\d+)\](?::0x(?P<offset>[[:xdigit:]]+))?`),
	regexp.MustCompile(`wasm-function\[(?P<name>.+)\]@\[wasm code\]`),
	regexp.MustCompile(`^\s*(?:(?P<index>\d+)|(?P<name>.+))@\[wasm code\]`),
	// Wasmtime:  0:  0x1a2 - app.wasm!f
	regexp.MustCompile(`^\s*\d+:\s+0x(?P<offset>[[:xdigit:]]+) - .*?!(?:<wasm function (?P<index>\d+)>)?`),
}

var (
	// wazero gives a function's module, its name or $index, and its type. With DWARF, the next line has an offset.
	wazeroFrame  = regexp.MustCompile(`^\s+[^.]*(?:\.wasm)?\.(?:\$(?P<index>\d+)|(?P<name>.+))\([\w,]*\)(?: \(?[\w,]+\)?)?\s*$`)
	wazeroOffset = regexp.MustCompile(`^\s+0x([[:xdigit:]]+): `)
	// Under a frame, wazero and Wasmtime print what they have found in DWARF themselves.
	ownSource = regexp.MustCompile(`^(?:\t\t|\s{8,})(?:at |- |\s*\S+:\d+|\s*\S+ \(inlined\))`)
)

// A line is a line of a trace, with any that the engine has put under it.
type line struct {
	text  []string
	frame *frame // or nil
}

func parse(text string) []line {
	var lines []line
	inWazero, continues := false, false
	for s := range strings.Lines(text) {
		s = strings.TrimRight(s, "\r\n")
		if last := len(lines) - 1; continues && (ownSource.MatchString(s) || wazeroOffset.MatchString(s)) && !forms[len(forms)-1].MatchString(s) {
			if found := wazeroOffset.FindStringSubmatch(s); found != nil {
				offset, _ := strconv.ParseUint(found[1], 16, 32)
				lines[last].frame.offset, lines[last].frame.inCode = uint32(offset), true
			}
			lines[last].text = append(lines[last].text, s)
			continue
		}
		var f *frame
		continues = false
		for i := 0; f == nil && i < len(forms); i++ {
			f = match(forms[i], s)
			continues = f != nil && i == len(forms)-1
		}
		if f == nil && inWazero {
			f = match(wazeroFrame, s)
			continues = f != nil
		}
		inWazero = inWazero || strings.Contains(s, "wasm stack trace:")
		lines = append(lines, line{[]string{s}, f})
	}
	return lines
}

func match(form *regexp.Regexp, s string) *frame {
	found := form.FindStringSubmatch(s)
	if found == nil {
		return nil
	}
	part := func(name string) string {
		if i := form.SubexpIndex(name); i >= 0 {
			return found[i]
		}
		return ""
	}
	// A number out of range becomes the largest, which no module has.
	index, _ := strconv.ParseInt(cmp.Or(part("index"), strconv.Itoa(none)), 10, 32)
	offset, _ := strconv.ParseUint(part("offset"), 16, 32)
	return &frame{index: int(index), name: part("name"), offset: uint32(offset)}
}
