package command

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"wopt"

	"wopt/internal/debuginfo/dwarfinfo"
	"wopt/internal/debuginfo/symbols"
	"wopt/internal/format/input"
	"wopt/wasm"
)

// debugFiles holds the side files of a job that optimizes.
type debugFiles struct {
	dwarfIn, dwarfOut, dwarfURL string
	symbolMapIn                 string
	oldSymbols                  []byte // what --symbol-map would replace, if the input has no names
}

// readDebugFiles reads the source map, the DWARF and the names that lie beside the input.
func (s *session) readDebugFiles(j *job, data []byte) (err error) {
	o := &j.options
	if j.dwarfOut != "" {
		o.SeparateDWARF = cmp.Or(j.dwarfURL, relativeURL(j.output, j.dwarfOut))
	}
	if j.text && (o.Level != wopt.O0 || len(o.Passes) > 0) { // text has no offsets for new DWARF to hold
		o.Strip = append(o.Strip, ".debug_*")
	}
	o.SourceMapFromDWARF = j.mapOut != "" && j.mapIn == ""
	if input.IsCore(data) && j.wantsDWARF() {
		j.dwarfIn = cmp.Or(j.dwarfIn, findSideFile(j.input, data))
	}
	if o.SourceMapFromDWARF && j.dwarfIn == "" && !dwarfinfo.Has(data) {
		return usageError("wopt", errors.New("-osm needs the input's source map, or DWARF; give the map with -ism, or compile with -g"))
	}
	if isRegular(j.symbolMap) && j.symbolMapIn == "" && j.dwarfIn == "" && isStripped(data) {
		if j.oldSymbols, err = s.read(j.symbolMap); err != nil {
			return err
		}
		// Only where both are rewritten in place is the map sure to be the input's, and not an earlier output's.
		if m, _ := wasm.Decode(data); sameFile(j.input, j.output) && symbols.Covers(j.oldSymbols, m) {
			o.SymbolMap = j.oldSymbols
		}
	}
	for _, f := range []struct {
		path   string
		wanted bool
		to     *[]byte
	}{{j.mapIn, j.mapOut != "", &o.SourceMap}, {j.dwarfIn, true, &o.DebugFile}, {j.symbolMapIn, true, &o.SymbolMap}} {
		if f.path != "" && f.wanted {
			if *f.to, err = s.read(f.path); err != nil {
				return err
			}
		}
	}
	return nil
}

func (j *job) wantsDWARF() bool {
	return j.options.KeepNames || j.dwarfOut != "" || j.options.SourceMapFromDWARF
}

func (j *job) readsDWARF(data []byte) bool {
	return j.wantsDWARF() && (j.dwarfIn != "" || dwarfinfo.Has(data))
}

func isRegular(path string) bool {
	info, err := os.Stat(path)
	return path != standardStream && err == nil && info.Mode().IsRegular()
}

// isStripped reports whether data is a core module in which no function has a name.
func isStripped(data []byte) bool {
	m, err := wasm.Decode(data)
	return err == nil && !slices.ContainsFunc(m.Funcs, func(fn wasm.Func) bool { return fn.Name != "" })
}

// keepsNames refuses to write a symbol map of numbers over one of names.
func (j *job) keepsNames(next []byte) error {
	if j.options.SymbolMap != nil || !symbols.Loses(j.oldSymbols, next) {
		return nil
	}
	return inFile(j.symbolMap, fmt.Errorf("it holds names and %s has none, so they would be lost. Nothing was written.\n"+
		"If they are the input's names, add --input-symbol-map %s. If not, remove the file", label(j.input), j.symbolMap))
}

// relativeURL returns how a module names a file beside it.
func relativeURL(module, file string) string {
	dir, _ := filepath.Abs(filepath.Dir(module))
	whole, _ := filepath.Abs(file)
	relative, err := filepath.Rel(dir, whole)
	if err != nil {
		relative = filepath.Base(file)
	}
	return (&url.URL{Path: filepath.ToSlash(relative)}).String()
}

// findSideFile returns the path of the DWARF file that a module names, or "". Nothing
// is fetched: a URL on a server stands for the file of that name beside the module.
func findSideFile(module string, data []byte) string {
	link := dwarfinfo.External(data)
	if link == "" || dwarfinfo.Has(data) {
		return ""
	}
	names := []string{link}
	if u, err := url.Parse(link); err == nil {
		names = append(names, u.Path, path.Base(u.Path))
	}
	for _, name := range names {
		if name = filepath.FromSlash(name); !filepath.IsAbs(name) {
			name = filepath.Join(filepath.Dir(module), name)
		}
		if isRegular(name) && !sameFile(name, module) {
			return name
		}
	}
	return ""
}
