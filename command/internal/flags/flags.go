// Package flags reads a command line in wasm-opt's syntax, which the usual
// packages do not: flags stand before and after files, their order counts, and
// some are families such as --enable-*.
package flags

import (
	"fmt"
	"io"
	"strings"

	"wopt/internal/match"
)

// Flag is one flag under all its spellings.
type Flag struct {
	// Names holds the spellings, separated by spaces, such as "-o --output". One
	// that ends in * is a family, and Set receives what stands for the *.
	Names string
	// Value names the flag's value, if it takes one. In brackets, it is
	// optional and must follow an = sign.
	Value string
	// Help is empty for a flag that the help text leaves out.
	Help string
	Set  func(value string) error
}

// Unused is the Value of a flag that accepts a value after = and ignores it, as wasm-opt's passes do.
const Unused = "[]"

// Group is a part of the help text.
type Group struct {
	Title string
	Flags []Flag
}

// Set holds the flags of a command.
type Set []Group

// Parse applies each flag in args, in order. One dash or two make no difference.
// It returns the other arguments before a lone --, and all those after it.
func (s Set) Parse(args []string) (files, rest []string, err error) {
	for len(args) > 0 {
		arg := args[0]
		args = args[1:]
		switch {
		case arg == "--":
			return files, args, nil
		case arg == "-" || !strings.HasPrefix(arg, "-"):
			files = append(files, arg)
		default:
			if args, err = s.apply(arg, args); err != nil {
				return nil, nil, err
			}
		}
	}
	return files, nil, nil
}

// apply sets the flag arg, and returns the arguments that it did not consume.
func (s Set) apply(arg string, after []string) ([]string, error) {
	name, value, attached := strings.Cut(arg, "=")
	flag, member := s.find(name)
	switch {
	case flag == nil:
		return nil, fmt.Errorf("unknown flag %s%s", name, match.Suggest(name, s.names(name)))
	case flag.Value == "" && attached:
		return nil, fmt.Errorf("%s takes no value", name)
	case member != "":
		value = member
	case flag.Value != "" && flag.Value[0] != '[':
		if !attached && len(after) > 0 {
			value, after = after[0], after[1:]
		}
		if value == "" {
			return nil, fmt.Errorf("%s needs a value: %[1]s %s", name, flag.Value)
		}
	}
	if err := flag.Set(value); err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return after, nil
}

// find prefers a flag of that very name to a family that has it as a member.
func (s Set) find(name string) (found *Flag, member string) {
	name = undash(name)
	for _, group := range s {
		for i, flag := range group.Flags {
			for known := range strings.FieldsSeq(flag.Names) {
				prefix, isFamily := strings.CutSuffix(undash(known), "*")
				rest, begins := strings.CutPrefix(name, prefix)
				switch {
				case begins && !isFamily && rest == "":
					return &group.Flags[i], ""
				case begins && isFamily && rest != "" && (len(prefix) > 1 || strings.Trim(rest, "0123456789") == ""):
					found, member = &group.Flags[i], rest
				}
			}
		}
	}
	return found, member
}

func undash(name string) string { return strings.TrimPrefix(name[1:], "-") }

// names lists every spelling, for suggestions. A family's * is filled in from what was typed.
func (s Set) names(typed string) []string {
	_, member, _ := strings.Cut(undash(typed), "-")
	var names []string
	for _, group := range s {
		for _, flag := range group.Flags {
			for name := range strings.FieldsSeq(flag.Names) {
				if prefix, isFamily := strings.CutSuffix(name, "*"); !isFamily {
					names = append(names, name)
				} else if member != "" {
					names = append(names, prefix+member)
				}
			}
		}
	}
	return names
}

// WriteHelp lists the flags that have help.
func (s Set) WriteHelp(w io.Writer) {
	const column = 28
	for _, group := range s {
		if group.Title == "" {
			continue
		}
		_, _ = fmt.Fprintf(w, "\n%s:\n", group.Title)
		for _, flag := range group.Flags {
			if flag.Help == "" {
				continue
			}
			usage := flag.usage()
			if len(usage) > column-4 {
				usage += "\n" + strings.Repeat(" ", column-2)
			}
			_, _ = fmt.Fprintf(w, "  %-*s  %s\n", column-4, usage, flag.Help)
		}
	}
}

func (f Flag) usage() string {
	names := strings.Join(strings.Fields(f.Names), ", ")
	if f.Value == Unused {
		return names
	} else if optional, ok := strings.CutPrefix(f.Value, "["); ok {
		return names + "[=" + optional
	}
	return strings.TrimSpace(names + " " + f.Value)
}
