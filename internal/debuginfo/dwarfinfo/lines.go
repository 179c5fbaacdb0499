package dwarfinfo

import (
	"cmp"
	"debug/dwarf"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

// fileID indexes Info.paths. Zero is no file.
type fileID uint32

// A place is a place in the source. Line 0 is none.
type place struct {
	file         fileID
	line, column uint32
}

// A row gives the place of the bytes from its address up to the next row's.
type row struct {
	address uint32
	place
	statement, prologueEnd, end bool
	unit                        *unit
}

func (d *Info) rowAt(address uint32) row {
	i, _ := slices.BinarySearchFunc(d.rows, address, func(r row, address uint32) int { return after(r.address, address) })
	if i == 0 {
		return row{}
	}
	return d.rows[i-1]
}

func (r *unitReader) readLines(root *dwarf.Entry) error {
	lines, err := r.data.LineReader(root)
	if lines == nil {
		return err
	}
	offset, _ := root.Val(dwarf.AttrStmtList).(int64)
	if err := r.readFiles(uint64(offset)); err != nil {
		return fmt.Errorf("the line table at %#x of .debug_line: %w", offset, err)
	}
	files := map[*dwarf.LineFile]fileID{}
	for i, f := range lines.Files() {
		if f != nil && i < len(r.unit.files) {
			files[f] = r.unit.files[i]
		}
	}
	var sequence []row
	for line, dead := new(dwarf.LineEntry), false; ; {
		if err := cmp.Or(lines.Next(line), r.spend(1)); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		// A linker leaves the lines of dead code at 0 or near 2^32.
		dead = dead || line.Address == 0 || line.Address > uint64(len(r.code.bytes))
		next := row{address: uint32(line.Address), end: true}
		if !line.EndSequence {
			next = row{address: next.address, place: place{files[line.File], uint32(line.Line), uint32(line.Column)}, statement: line.IsStmt, unit: r.unit}
		}
		if sequence = append(sequence, next); next.end {
			if !dead {
				r.sequences = append(r.sequences, sequence)
			}
			sequence, dead = nil, false
		}
	}
}

// indexRows joins the sequences. Of rows with one address, the last counts.
func (r *reader) indexRows() {
	slices.SortStableFunc(r.sequences, func(a, b []row) int { return cmp.Compare(a[0].address, b[0].address) })
	r.rows = slices.Concat(r.sequences...)
	slices.SortStableFunc(r.rows, func(a, b row) int { return cmp.Compare(a.address, b.address) })
}

func isAbsolute(path string) bool {
	return strings.HasPrefix(path, "/") || strings.HasPrefix(path, `\\`) || len(path) > 2 && path[1] == ':' && (path[2] == '/' || path[2] == '\\')
}

func join(dir, name string) string {
	if dir == "" || isAbsolute(name) {
		return name
	}
	return strings.TrimSuffix(dir, "/") + "/" + name
}

// The contents of a directory or file in version 5.
const contentPath, contentDir = 1, 2

// readFiles reads the files of a line table. debug/dwarf would tidy their paths, which must stay as other tools show them.
func (r *unitReader) readFiles(offset uint64) error {
	u, c := r.unit, at(r.sections[".debug_line"], offset+4)
	version := c.fixed(2)
	if version >= 5 {
		c.take(2)
	}
	c = &cursor{rest: c.take(c.fixed(4))}
	size := len(c.rest)
	if c.take(4); version >= 4 {
		c.take(1)
	}
	c.take(c.fixed(1) - 1)
	var dirs, files []pathEntry
	if version >= 5 {
		dirs = r.pathEntries(c)
		files = r.pathEntries(c)
	} else {
		dirs, files = []pathEntry{{}}, []pathEntry{{}}
		for name := c.text(); name != ""; name = c.text() {
			dirs = append(dirs, pathEntry{name: name})
		}
		for name := c.text(); name != ""; name = c.text() {
			files = append(files, pathEntry{name, c.leb()})
			c.leb()
			c.leb()
		}
	}
	if c.short {
		return errors.New("its header is damaged")
	}
	for _, f := range files {
		if f.dir >= uint64(len(dirs)) {
			return errors.New("a file has no directory")
		}
		path := join(dirs[f.dir].name, f.name)
		if version < 5 || f.dir != 0 {
			path = join(u.dir, path)
		}
		if f.name != "" && r.files[path] == 0 {
			r.files[path], r.paths = fileID(len(r.paths)), append(r.paths, path)
		}
		if u.files = append(u.files, r.files[path]); r.spend(len(path)) != nil {
			break
		}
	}
	return r.spend(size)
}

type pathEntry struct {
	name string
	dir  uint64
}

func (r *reader) pathEntries(c *cursor) (entries []pathEntry) {
	formats := make([][2]uint64, c.fixed(1))
	for i := range formats {
		formats[i] = [2]uint64{c.leb(), c.leb()}
	}
	for count := c.leb(); count > 0 && len(formats) > 0 && !c.short && r.budget > 0; count-- {
		var e pathEntry
		for _, format := range formats {
			text, number := "", uint64(0)
			switch f := form(format[1]); {
			case f == formString:
				text = c.text()
			case f == formLineStrp:
				text = at(r.sections[".debug_line_str"], c.fixed(4)).text()
			case f == formStrp:
				text = at(r.sections[".debug_str"], c.fixed(4)).text()
			case f == formUdata:
				number = c.leb()
			case f == formBlock:
				c.take(c.leb())
			case f.width() > 0:
				number = c.fixed(f.width())
			default:
				c.short = true
			}
			if r.budget -= len(text); format[0] == contentPath {
				e.name = text
			} else if format[0] == contentDir {
				e.dir = number
			}
		}
		entries = append(entries, e)
	}
	return entries
}

// number returns a file's number in u, and adds it if need be.
func (u *unit) number(file fileID) uint64 {
	if u.numbers == nil {
		u.numbers = map[fileID]int{}
		if len(u.files) == 0 && u.version < 5 {
			u.files = []fileID{0}
		}
		// Not every reader knows that version 5 has a file 0, so any other number is better.
		for n, f := range u.files {
			if n > 0 && u.numbers[f] == 0 {
				u.numbers[f] = n
			}
		}
	}
	for u.numbers[file] == 0 {
		u.numbers[file], u.files = len(u.files), append(u.files, file)
	}
	return uint64(u.numbers[file])
}

// The opcodes and the parameters of the line programs that wopt writes.
const (
	lineExtended, lineEndSequence, lineSetAddress = 0, 1, 2

	lineAdvancePC, lineAdvanceLine, lineSetFile, lineSetColumn, lineNegateStmt, linePrologueEnd = 2, 3, 4, 5, 6, 10

	lineBase, lineRange, opcodeBase = -5, 14, 13
)

// lineProgram encodes the rows of the output. A row without a file has line 0, in the file before it.
func (u *unit) lineProgram() (b []byte) {
	var last row
	var file uint64
	for i, r := range u.rows {
		if i == 0 || last.end {
			b = appendFixed(append(b, lineExtended, byte(1+u.addressSize), lineSetAddress), uint64(r.address), u.addressSize)
			last, file = row{address: r.address, place: place{line: 1}, statement: true}, 1
		}
		advance := uint64(r.address - last.address)
		if r.end {
			b, last = append(binary.AppendUvarint(append(b, lineAdvancePC), advance), lineExtended, 1, lineEndSequence), r
			continue
		}
		if (r.file != 0 || len(u.files) < 2) && u.number(r.file) != file {
			file = u.number(r.file)
			b = binary.AppendUvarint(append(b, lineSetFile), file)
		}
		if r.column != last.column {
			b = binary.AppendUvarint(append(b, lineSetColumn), uint64(r.column))
		}
		if r.statement != last.statement {
			b = append(b, lineNegateStmt)
		}
		if r.prologueEnd {
			b = append(b, linePrologueEnd)
		}
		step := int64(r.line) - int64(last.line)
		if step < lineBase || step >= lineBase+lineRange {
			b, step = appendSigned(append(b, lineAdvanceLine), step), 0
		}
		special := uint64(step - lineBase + opcodeBase)
		if special+advance*lineRange > 255 {
			b, advance = binary.AppendUvarint(append(b, lineAdvancePC), advance), 0
		}
		b, last = append(b, byte(special+advance*lineRange)), r
	}
	return b
}

// relativePaths returns the paths of u's files as they are written. Inlining may bring
// in a relative path from another directory, which only a unit without one can name.
func (u *unit) relativePaths(paths []string) []string {
	inside := join(u.dir, "")
	if slices.ContainsFunc(u.files, func(f fileID) bool { return f != 0 && !isAbsolute(paths[f]) && !strings.HasPrefix(paths[f], inside) }) {
		for i, a := range u.root.attrs {
			if a.name == dwarf.AttrName {
				u.root.attrs[i].text = join(u.dir, a.text)
			}
		}
		u.dir, inside = "", ""
	}
	names := make([]string, len(u.files))
	for i, f := range u.files {
		names[i] = cmp.Or(strings.TrimPrefix(paths[f], inside), "<unknown>")
	}
	return names
}

// appendLineTable appends the line table of u. Its files keep their numbers.
func (u *unit) appendLineTable(b []byte, paths []string) []byte {
	program := u.lineProgram()
	names, start := u.relativePaths(paths), len(b)
	b = appendFixed(append(b, 0, 0, 0, 0), uint64(u.version), 2)
	if u.version >= 5 {
		b = append(b, byte(u.addressSize), 0)
	}
	header := len(b)
	b = append(b, 0, 0, 0, 0, 1, 1, 1, lineBase&0xff, lineRange, opcodeBase, 0, 1, 1, 1, 1, 0, 0, 0, 1, 0, 0, 1)
	if u.version >= 5 {
		b = appendText(append(b, 1, contentPath, byte(formString), 1), u.dir)
		b = binary.AppendUvarint(append(b, 2, contentPath, byte(formString), contentDir, byte(formUdata)), uint64(len(names)))
		for _, name := range names {
			b = append(appendText(b, name), 0)
		}
	} else {
		b = append(b, 0)
		for _, name := range names[min(1, len(names)):] {
			b = append(appendText(b, name), 0, 0, 0)
		}
		b = append(b, 0)
	}
	endLength(b, header)
	b = append(b, program...)
	endLength(b, start)
	return b
}
