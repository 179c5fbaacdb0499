// Package sizes says where the bytes of a module are, and what changed between two.
package sizes

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"slices"

	"wopt/internal/debuginfo/symbols"
	"wopt/internal/format/section"
	"wopt/wasm"
)

// Version is the version of the reports' JSON form.
const Version = 1

// Profile accounts for the bytes of one file.
type Profile struct {
	Version       int      `json:"version"`
	File          string   `json:"file"`
	Bytes         int      `json:"bytes"`
	Gzip          int      `json:"gzip"`
	Brotli        int      `json:"brotli"`
	BrotliQuality int      `json:"brotliQuality"`
	Features      []string `json:"features"`
	// Unreachable counts the bytes of the items that no export, start function or active segment reaches.
	Unreachable int `json:"unreachable"`
	// Sections add up to Bytes. Like Functions and Data, they come largest first.
	Sections  []Section `json:"sections"`
	Functions []*Item   `json:"functions"`
	Data      []*Item   `json:"data"`
	// Groups add up to the functions. They and Generics also come largest first.
	GroupedBy Grouping   `json:"groupedBy"`
	Groups    []*Group   `json:"groups"`
	Generics  []*Generic `json:"generics"`

	modules       []*wasm.Module
	otherSections [][]byte // than the code
}

// Section is all the sections of one name, with their headers.
type Section struct {
	Name  string `json:"name"`
	Bytes int    `json:"bytes"`
}

// Item is a function's body or a data segment's contents.
type Item struct {
	Module int    `json:"module,omitempty"` // in a component
	Index  uint32 `json:"index"`
	Name   string `json:"name,omitempty"`
	Bytes  int    `json:"bytes"`
	// Retained adds the bytes of all that can be reached only through this item.
	Retained int `json:"retained"`
	// File is a function's source file, if that is known.
	File  string `json:"file,omitempty"`
	Group string `json:"group,omitempty"`

	space     wasm.Space
	code      []byte
	generic   *Generic
	reachable bool
	owner     *Item // the nearest item that retains it, if any does
}

// NewProfile measures a file of the given size, from its valid core modules in
// both forms. It leaves the compressed sizes, the files and the groups to the caller.
func NewProfile(name string, size int, features wasm.Features, encoded [][]byte, modules []*wasm.Module) *Profile {
	p := &Profile{
		Version: Version, File: name, Bytes: size, modules: modules,
		Features: append([]string{}, features.Names()...), Functions: []*Item{}, Data: []*Item{},
	}
	sections := map[string]int{}
	for i, m := range modules {
		size -= len(encoded[i])
		sections["header"] += section.HeaderSize
		var code []byte
		for _, s := range section.Split(encoded[i]) {
			sections[sectionName(s)] += len(s.Bytes)
			if s.ID == wasm.CodeSection {
				code = s.Payload
			} else {
				p.otherSections = append(p.otherSections, s.Bytes)
			}
		}
		p.addItems(i, m, code)
	}
	if size > 0 {
		sections["component"] = size
	}
	for name, bytes := range sections {
		p.Sections = append(p.Sections, Section{name, bytes})
	}
	slices.SortFunc(p.Sections, func(a, b Section) int { return cmp.Or(b.Bytes-a.Bytes, cmp.Compare(a.Name, b.Name)) })
	for _, items := range [][]*Item{p.Functions, p.Data} {
		slices.SortStableFunc(items, func(a, b *Item) int { return b.Bytes - a.Bytes })
	}
	return p
}

func sectionName(s section.Section) string {
	if s.ID == wasm.CustomSection {
		return "custom " + s.Name
	}
	return s.ID.String()
}

// addItems adds the functions and data of m, whose code section holds code.
func (p *Profile) addItems(module int, m *wasm.Module, code []byte) {
	var items []*Item
	_, countSize := binary.Uvarint(code)
	code = code[countSize:]
	for f, name := range symbols.Names(m) {
		if m.Funcs[f].Import == nil {
			_, rest, _ := section.CutVector(code)
			body := code[:len(code)-len(rest)]
			items = append(items, &Item{Module: module, space: wasm.FuncSpace, Index: uint32(f), Name: symbols.Readable(name), Bytes: len(body), code: body})
			code = rest
		}
	}
	p.Functions = append(p.Functions, items...)
	for d, data := range m.Datas {
		item := &Item{Module: module, space: wasm.DataSpace, Index: uint32(d), Name: data.Name, Bytes: len(data.Bytes)}
		items, p.Data = append(items, item), append(p.Data, item)
	}
	retain(m, items)
	for _, item := range items {
		if !item.reachable {
			p.Unreachable += item.Bytes
		}
	}
}

// label returns what to call an item in a report.
func (p *Profile) label(item *Item) string {
	label := item.Name
	if label == "" {
		label = fmt.Sprintf("%v %d", item.space, item.Index)
	}
	if len(p.modules) > 1 {
		label += fmt.Sprintf(" (core module %d)", item.Module)
	}
	return label
}
