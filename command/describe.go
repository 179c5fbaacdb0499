package command

import (
	"cmp"
	"path"
	"wopt/internal/debuginfo/dwarfinfo"
	"wopt/internal/debuginfo/sourcemap"
	"wopt/internal/debuginfo/symbols"
	"wopt/wasm"
)

// sideFiles holds the paths of the files that give a module's source.
type sideFiles struct{ dwarf, sourceMap string }

// description is a core module with what its debug information says of it.
type description struct {
	module    *wasm.Module
	dwarf     *dwarfinfo.Info // or nil
	sourceMap *sourcemap.Map  // or nil
}

// describe reads the debug information of a valid core module. What is wrong
// with a file that the user names is an error, and with any other a warning.
func (s *session) describe(file string, data []byte, side sideFiles) (*description, error) {
	d, source := &description{}, data
	d.module, _ = wasm.Decode(data)
	if dwarfFile := cmp.Or(side.dwarf, findSideFile(file, data)); dwarfFile != "" {
		content, err := s.read(dwarfFile)
		if err == nil {
			if err = dwarfinfo.CheckSide(data, content); err != nil {
				err = inFile(dwarfFile, err)
			}
		}
		switch {
		case err == nil:
			source = content
			symbols.Borrow(d.module, content)
		case side.dwarf == "":
			s.warn("passed over the side file of %s: %v", label(file), err)
		default:
			return nil, err
		}
	}
	if dwarfinfo.Has(source) {
		var err error
		if d.dwarf, err = dwarfinfo.Read(data, source); err != nil {
			s.warn("passed over the DWARF of %s: %v", label(file), err)
		}
	}
	if side.sourceMap != "" {
		content, err := s.read(side.sourceMap)
		if err != nil {
			return nil, err
		}
		if d.sourceMap, err = sourcemap.Parse(content); err != nil {
			return nil, inFile(side.sourceMap, err)
		}
	}
	return d, nil
}

// fileOf returns the source file of a function, or "".
func (d *description) fileOf(f wasm.FuncIdx) string {
	fn := &d.module.Funcs[f]
	// A source map has no frames, and the middle of a function is the most likely to be inlined.
	for _, offset := range []uint32{fn.Offset, fn.Offset + uint32(len(fn.Body)) - 1, fn.Offset + uint32(len(fn.Body))/2} {
		file := ""
		if d.sourceMap != nil {
			file = d.sourceMap.At(int(offset)).File
		} else if d.dwarf != nil {
			for _, frame := range d.dwarf.Frames(offset) {
				file = frame.File
			}
		}
		if file != "" {
			return path.Clean(file)
		}
	}
	return ""
}
