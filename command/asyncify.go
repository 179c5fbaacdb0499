package command

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"wopt"
	"wopt/check"
	"wopt/command/internal/flags"
	"wopt/internal/match"
)

// asyncifyFlags holds --asyncify and its arguments, which count only with it.
type asyncifyFlags struct {
	on, inSecondaryMemory bool
	options               wopt.Asyncify
	// The lists as they were given: text, or @FILE.
	imports, remove, add, only string
}

// setArg takes one --pass-arg whose key begins with "asyncify-".
func (a *asyncifyFlags) setArg(key, value string) error {
	o := &a.options
	setters := map[string]func(string) error{
		"imports": flags.String(&a.imports), "ignore-imports": flags.To(&o.IgnoreImports, true),
		"removelist": flags.String(&a.remove), "blacklist": flags.String(&a.remove),
		"onlylist": flags.String(&a.only), "whitelist": flags.String(&a.only),
		"addlist": flags.String(&a.add), "propagate-addlist": flags.To(&o.PropagateAdd, true),
		"ignore-indirect": flags.To(&o.IgnoreIndirect, true),
		"asserts":         flags.To(&o.Asserts, true), "verbose": flags.To(&o.Verbose, true),
		"relocatable": flags.To(&o.ImportGlobals, true), "import-globals": flags.To(&o.ImportGlobals, true),
		"export-globals": flags.To(&o.ExportGlobals, true),
		"memory":         flags.String(&o.Memory), "in-secondary-memory": flags.To(&a.inSecondaryMemory, true),
		"secondary-memory-size": flags.Number(&o.SecondaryMemoryPages, 1, 1<<16),
	}
	name := strings.TrimPrefix(key, "asyncify-")
	set, ok := setters[name]
	if !ok {
		return fmt.Errorf("Asyncify has no argument %q%s", name, match.Suggest(name, slices.Sorted(maps.Keys(setters)))) //nolint:staticcheck // a proper name
	}
	if value == "" && strings.HasSuffix(name, "list") && name != "propagate-addlist" || value == "" && name == "imports" {
		return nil
	}
	return set(value)
}

// readAsyncify sets the job's options from the flags, and from the files that they name.
func (s *session) readAsyncify(j *job) error {
	a := &j.asyncify
	if !a.on {
		return nil
	}
	o := a.options
	if o.SecondaryMemoryPages = max(o.SecondaryMemoryPages, 1); !a.inSecondaryMemory {
		o.SecondaryMemoryPages = 0
	}
	for _, list := range []struct {
		given string
		to    *[]string
	}{{a.imports, &o.Imports}, {a.remove, &o.Remove}, {a.add, &o.Add}, {a.only, &o.Only}} {
		if path, inFile := strings.CutPrefix(list.given, "@"); inFile {
			data, err := s.read(path)
			if err != nil {
				return err
			}
			if data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data); err != nil {
				return fmt.Errorf("%s: %w", path, err)
			}
			list.given = string(data)
		}
		*list.to = splitNames(list.given)
	}
	j.options.Asyncify = &o
	return nil
}

// splitNames splits a list at its line ends or, if it is one line, at the commas outside brackets, as C++ names need.
func splitNames(list string) (names []string) {
	list = strings.TrimSpace(list)
	parts := strings.Split(list, "\n")
	if len(parts) == 1 {
		parts = nil
		depth, start := 0, 0
		for i, c := range list {
			switch {
			case strings.HasSuffix(strings.TrimRight(list[start:i], "<>-="), "operator") && (c == '<' || c == '>'):
			case strings.ContainsRune("(<[{", c):
				depth++
			case strings.ContainsRune(")>]}", c):
				depth = max(depth-1, 0)
			case c == ',' && depth == 0:
				parts, start = append(parts, list[start:i]), i+1
			}
		}
		parts = append(parts, list[start:])
	}
	for _, part := range parts {
		if name := strings.Trim(part, ", \t\r"); name != "" {
			names = append(names, name)
		}
	}
	return names
}

// pausesFor says where the check may pause a result. Where the options take the user's word for
// which stacks can pause, or some stack cannot, a mock host cannot know when that is allowed.
func pausesFor(o *wopt.Asyncify, result *wopt.Result) *check.Asyncify {
	switch {
	case o == nil:
		return nil
	case o.IgnoreIndirect || len(o.Remove)+len(o.Only) > 0 || len(result.Modules[0].CannotPause) > 0:
		return &check.Asyncify{}
	case len(o.Imports) == 0 && !o.IgnoreImports:
		return pausingAt([]string{"*"})
	}
	return pausingAt(o.Imports)
}

func pausingAt(imports []string) *check.Asyncify {
	if len(imports) == 0 {
		return &check.Asyncify{}
	}
	return &check.Asyncify{Pauses: func(module, name string) bool {
		return slices.ContainsFunc(imports, func(pattern string) bool { return match.Wildcard(pattern, module+"."+name) })
	}}
}

func (j *checkJob) setAsyncified(imports string) error {
	j.asyncified, j.options.Asyncify = imports, pausingAt(slices.DeleteFunc(splitNames(imports), func(name string) bool { return name == "none" }))
	return nil
}
