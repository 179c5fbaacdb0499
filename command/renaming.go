package command

import (
	"errors"
	"slices"

	"wopt/check"
	"wopt/command/internal/flags"
	"wopt/internal/format/input"
	"wopt/internal/format/namemap"
	"wopt/wasm"
)

// interfaceFlags holds what wopt check is told of how B's imports and exports differ from A's.
type interfaceFlags struct {
	nameMap        string
	mayLoseExports bool
}

func (f *interfaceFlags) interfaceGroup() flags.Group {
	return flags.Group{Title: "Where B's imports and exports differ on purpose", Flags: []flags.Flag{
		{Names: "--name-map", Value: "FILE", Help: "what --minify-imports* printed", Set: flags.String(&f.nameMap)},
		{Names: "--allow-removed-exports", Help: "compare only the exports that B has", Set: flags.To(&f.mayLoseExports, true)},
	}}
}

// readChanges returns what the flags allow between a and b, or nil.
func (s *session) readChanges(f interfaceFlags, a, b *file) (*check.InterfaceChanges, error) {
	if f == (interfaceFlags{}) {
		return nil, nil //nolint:nilnil // no change is allowed
	}
	if !input.IsCore(a.data) || !input.IsCore(b.data) {
		return nil, errors.New("--name-map and --allow-removed-exports are for core modules")
	}
	first, _ := wasm.Decode(a.data) // both are valid
	second, _ := wasm.Decode(b.data)
	names := &namemap.Map{}
	if f.nameMap != "" {
		data, err := s.read(f.nameMap)
		if err != nil {
			return nil, err
		}
		if names, err = namemap.Parse(data, first); err != nil {
			return nil, inFile(f.nameMap, err)
		}
	}
	merged := !slices.ContainsFunc(namemap.Imports(second), func(from *wasm.Import) bool { return from.Module != namemap.OneModule })
	changes, kept := renaming(names, merged), map[string]bool{}
	for _, e := range second.Exports {
		old, renamed := changes.Exports[e.Name]
		if !renamed {
			old = e.Name
		}
		kept[old] = true
	}
	for _, e := range first.Exports {
		if f.mayLoseExports && !kept[e.Name] {
			changes.Removed = append(changes.Removed, e.Name)
		}
	}
	return changes, nil
}

// renaming returns a map of names as the check takes it.
func renaming(names *namemap.Map, oneModule bool) *check.InterfaceChanges {
	changes := &check.InterfaceChanges{Imports: map[check.ImportName]check.ImportName{}, Exports: map[string]string{}}
	for _, i := range names.Imports {
		short := check.ImportName{Module: i.Module, Name: i.New}
		if oneModule {
			short.Module = namemap.OneModule
		}
		changes.Imports[short] = check.ImportName{Module: i.Module, Name: i.Old}
	}
	for _, e := range names.Exports {
		changes.Exports[e.New] = e.Old
	}
	return changes
}
