package wasm

import (
	"cmp"
	"slices"
)

// EncodeOptions are the choices that Encode offers.
type EncodeOptions struct {
	// Names asks for a name section.
	Names bool
}

// Encode returns m in the binary format, with the shortest form of everything
// outside the bodies, which are copied. It derives the data count section.
func (m *Module) Encode(o EncodeOptions) []byte {
	size := m.sizeEstimate()
	b, contents := append(make([]byte, 0, size), header...), make([]byte, 0, size)
	customs := slices.Clone(m.Customs)
	slices.SortStableFunc(customs, func(a, b Custom) int { return cmp.Compare(a.rank(), b.rank()) })
	// A custom section waits for the next section that must follow it, so that
	// trailing ones such as "producers" come after the names, as is the custom.
	customsBefore := func(rank int) {
		for ; len(customs) > 0 && customs[0].rank() < rank; customs = customs[1:] {
			b = appendCustom(b, customs[0].Name, customs[0].Bytes)
		}
	}
	customsBefore(0)
	for _, id := range sectionOrder[1:] {
		if contents = m.appendContents(contents[:0], id); len(contents) == 0 {
			continue
		}
		customsBefore(sectionRank[id])
		if id == CodeSection {
			b = appendDerived(b, hintSection, m.encodeHints())
		}
		b = appendBytes(append(b, byte(id)), contents)
	}
	if o.Names {
		b = appendDerived(b, nameSection, m.encodeNames())
	}
	customsBefore(len(sectionOrder))
	return b
}

// rank orders custom sections. Loaders look for dylink.0 only at the very start.
func (c Custom) rank() int {
	if c.Name == "dylink.0" || c.Name == "dylink" {
		return -1
	}
	return sectionRank[c.After]
}

func (m *Module) sizeEstimate() int {
	const perItem = 16
	size := perItem * (len(m.Types) + len(m.Exports) + len(m.Funcs) + len(m.Datas))
	for i := range m.Funcs {
		size += len(m.Funcs[i].Body)
	}
	for i := range m.Datas {
		size += len(m.Datas[i].Bytes)
	}
	return size
}

func appendBytes[T string | []byte](b []byte, contents T) []byte {
	return append(appendUnsigned(b, len(contents)), contents...)
}

func appendCustom(b []byte, name string, contents []byte) []byte {
	b = appendUnsigned(append(b, byte(CustomSection)), UnsignedSize(uint64(len(name)))+len(name)+len(contents))
	return append(appendBytes(b, name), contents...)
}

func appendDerived(b []byte, name string, contents []byte) []byte {
	if contents == nil {
		return b
	}
	return appendCustom(b, name, contents)
}

// appendContents appends nothing for a section that m has no need of.
func (m *Module) appendContents(b []byte, id SectionID) []byte {
	switch id {
	case TypeSection:
		return appendSection(b, m.typeGroups(), appendTypeGroup)
	case ImportSection:
		return appendSection(b, m.orderedImports(), m.appendImport)
	case FunctionSection:
		return appendSection(b, m.Funcs[m.NumImports(FuncSpace):], appendFuncType)
	case TableSection:
		return appendSection(b, m.Tables[m.NumImports(TableSpace):], appendTable)
	case MemorySection:
		return appendSection(b, m.Memories[m.NumImports(MemorySpace):], appendMemory)
	case TagSection:
		return appendSection(b, m.Tags[m.NumImports(TagSpace):], appendTag)
	case GlobalSection:
		return appendSection(b, m.Globals[m.NumImports(GlobalSpace):], appendGlobal)
	case ExportSection:
		return appendSection(b, m.Exports, appendExport)
	case StartSection:
		if m.HasStart {
			return appendUnsigned(b, m.Start)
		}
	case ElementSection:
		return appendSection(b, m.Elems, appendElem)
	case DataCountSection:
		if _, needed := m.firstDataUse(); needed {
			return appendUnsigned(b, len(m.Datas))
		}
	case CodeSection:
		return appendSection(b, m.Funcs[m.NumImports(FuncSpace):], appendBody)
	case DataSection:
		return appendSection(b, m.Datas, appendData)
	}
	return b
}

func appendSection[T any](b []byte, items []T, appendItem func([]byte, *T) []byte) []byte {
	if len(items) == 0 {
		return b
	}
	return appendList(b, items, appendItem)
}

func appendList[T any](b []byte, items []T, appendItem func([]byte, *T) []byte) []byte {
	b = appendUnsigned(b, len(items))
	for i := range items {
		b = appendItem(b, &items[i])
	}
	return b
}

func (m *Module) typeGroups() (groups [][]Type) {
	for start := TypeIdx(0); int(start) < len(m.Types); {
		end := m.GroupEnd(start)
		groups, start = append(groups, m.Types[start:end]), end
	}
	return groups
}

// importedItem is an entry of the import section.
type importedItem struct {
	kind  ExternKind
	index uint32
	order uint32
}

// orderedImports follows Import.Order as far as each space's own order allows.
func (m *Module) orderedImports() (imports []importedItem) {
	for kind := ExternFunc; kind <= ExternTag; kind++ {
		order := uint32(0)
		for i := range uint32(m.NumImports(kind.Space())) {
			order = max(order, m.ImportOf(kind.Space(), i).Order)
			imports = append(imports, importedItem{kind, i, order})
		}
	}
	slices.SortStableFunc(imports, func(a, b importedItem) int { return cmp.Compare(a.order, b.order) })
	return imports
}

func (m *Module) appendImport(b []byte, item *importedItem) []byte {
	from := m.ImportOf(item.kind.Space(), item.index)
	b = append(appendBytes(appendBytes(b, from.Module), from.Name), byte(item.kind))
	switch item.kind {
	case ExternFunc:
		return appendFuncType(b, &m.Funcs[item.index])
	case ExternTable:
		return appendTable(b, &m.Tables[item.index])
	case ExternMemory:
		return appendMemory(b, &m.Memories[item.index])
	case ExternGlobal:
		return appendGlobal(b, &m.Globals[item.index])
	}
	return appendTag(b, &m.Tags[item.index])
}
