package text

import (
	"encoding/binary"
	"slices"
	"strings"

	"wopt/internal/format/watlex"
	"wopt/wasm"
)

// The tool conventions spell two custom sections as annotations of their own.
// wasm-tools prints them so, and a shared library cannot be loaded without the first.
const (
	dylinkAnnotation    = "dylink.0"
	producersAnnotation = "producers"
)

// vector is a list in the binary format.
type vector struct {
	count   int
	entries []byte
}

func (v *vector) add(entry []byte) {
	v.count++
	v.entries = append(v.entries, entry...)
}

func (v *vector) encode() []byte {
	return append(binary.AppendUvarint(nil, uint64(v.count)), v.entries...)
}

func sized(b []byte) []byte { return append(binary.AppendUvarint(nil, uint64(len(b))), b...) }

// encodedNames reads count names.
func (p *parser) encodedNames(count int) (b []byte) {
	for range count {
		b = append(b, sized([]byte(p.name()))...)
	}
	return b
}

// atOneOf returns the index of the keyword of the next form.
func (p *parser) atOneOf(keywords []string) int {
	index := slices.IndexFunc(keywords, p.atForm)
	if index < 0 {
		p.expected("one of " + strings.Join(keywords, ", "))
	}
	return index
}

func (p *parser) producers() placedCustom {
	keywords := []string{"language", "processed-by", "sdk"}
	tools := make([]vector, len(keywords))
	for !p.at(watlex.Close) {
		field := p.atOneOf(keywords)
		p.form(keywords[field])
		tools[field].add(p.encodedNames(2))
		p.close()
	}
	var fields vector
	for i, keyword := range keywords {
		if tools[i].count > 0 {
			fields.add(append(sized([]byte(keyword)), tools[i].encode()...))
		}
	}
	return placedCustom{Custom: wasm.Custom{Name: producersAnnotation, Bytes: fields.encode()}, gap: len(sectionOrder) - 1}
}

func (p *parser) dylink() placedCustom {
	keywords := []string{"mem-info", "needed", "export-info", "import-info", "runtime-path"} // by their ids, from 1
	c := placedCustom{Custom: wasm.Custom{Name: dylinkAnnotation}, rank: -1}
	for !p.at(watlex.Close) {
		index := p.atOneOf(keywords)
		payload := p.dylinkPart(keywords[index])
		c.Bytes = append(append(c.Bytes, byte(index+1)), sized(payload)...)
	}
	return c
}

// dylinkPart reads a run of forms with one keyword, which make one subsection.
func (p *parser) dylinkPart(keyword string) []byte {
	var list vector
	for p.form(keyword) {
		switch keyword {
		case "mem-info":
			sizes := append(p.sizeAndAlignment("memory"), p.sizeAndAlignment("table")...)
			p.close()
			return sizes
		case "export-info":
			list.add(append(p.encodedNames(1), p.symbolFlags()...))
		case "import-info":
			list.add(append(p.encodedNames(2), p.symbolFlags()...))
		default:
			for p.at(watlex.String) {
				list.add(p.encodedNames(1))
			}
		}
		p.close()
	}
	return list.encode()
}

func (p *parser) sizeAndAlignment(keyword string) []byte {
	var size, alignment uint32
	if p.form(keyword) {
		size, alignment = p.u32(), p.u32()
		p.close()
	}
	return binary.AppendUvarint(binary.AppendUvarint(nil, uint64(size)), uint64(alignment))
}

var symbolFlags = map[string]uint32{
	"binding-weak": 0x1, "binding-local": 0x2, "visibility-hidden": 0x4, "undefined": 0x10, "exported": 0x20,
	"explicit-name": 0x40, "no-strip": 0x80, "tls": 0x100, "absolute": 0x200,
}

func (p *parser) symbolFlags() []byte {
	var flags uint32
	for p.at(watlex.Word) {
		if flag, ok := symbolFlags[p.tok.Text]; ok {
			flags |= flag
			p.next()
		} else {
			flags |= p.u32()
		}
	}
	return binary.AppendUvarint(nil, uint64(flags))
}
