package edit

import (
	"slices"
	"strings"

	"wopt/internal/format/namemap"
	"wopt/passes/pass"
	"wopt/wasm"
)

// Minification says which names Minify shortens. Each takes in those before it.
type Minification uint8

// The minifications.
const (
	MinifyNothing Minification = iota
	MinifyImports              // those from env and WASI
	MinifyExports
	MinifyModules // all imports, which then come from one module
)

// Minify gives imports and exports the shortest names, and lists them in renamed.
func Minify(how Minification, renamed *namemap.Map) Edit {
	return func(_ *pass.Context, m *wasm.Module) error {
		// The map's text form names no module, so equal names get equal short names wherever they can.
		names, short := &shortNames{}, map[string]string{}
		shorten := func(old string) string {
			if short[old] == "" {
				short[old] = names.next()
			}
			return short[old]
		}
		*renamed = namemap.Map{}
		done, taken := map[[2]string]string{}, map[string]bool{}
		for _, from := range namemap.Imports(m) {
			if how < MinifyModules && from.Module != env && !strings.HasPrefix(from.Module, "wasi_") {
				continue
			}
			old := [2]string{from.Module, from.Name}
			if how == MinifyModules {
				from.Module = namemap.OneModule
			}
			if done[old] == "" {
				if done[old] = shorten(from.Name); taken[done[old]] && how == MinifyModules {
					done[old] = names.next()
				}
				taken[done[old]] = true
				renamed.Imports = append(renamed.Imports, namemap.Import{Module: old[0], Old: old[1], New: done[old]})
			}
			from.Name = done[old]
		}
		for i := 0; i < len(m.Exports) && how >= MinifyExports; i++ {
			x := &m.Exports[i]
			renamed.Exports = append(renamed.Exports, namemap.Export{Old: x.Name, New: shorten(x.Name)})
			x.Name = shorten(x.Name)
		}
		return nil
	}
}

// shortNames counts through JavaScript's identifiers, shortest first.
type shortNames struct{ count int }

const (
	firstLetters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_$"
	laterLetters = firstLetters + "0123456789"
)

// reserved holds the words that glue could not use as a name. Counting never gets to five letters.
var reserved = strings.Fields("do if in env for let new try var case else enum eval null then this true void with")

func (s *shortNames) next() string {
	for {
		n := s.count
		s.count++
		name := []byte{firstLetters[n%len(firstLetters)]}
		for n /= len(firstLetters); n > 0; n = (n - 1) / len(laterLetters) {
			name = append(name, laterLetters[(n-1)%len(laterLetters)])
		}
		if !slices.Contains(reserved, string(name)) {
			return string(name)
		}
	}
}
