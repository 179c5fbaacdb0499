// Package bisect finds the pass, and the function, behind a fault of the optimizer.
package bisect

import (
	"fmt"
	"slices"
	"sort"
	"strconv"

	"wopt"
	"wopt/internal/debuginfo/symbols"
	"wopt/internal/display"
	"wopt/internal/format/input"
	"wopt/passes"
	"wopt/wasm"
)

// ssa is the name under which lifting and lowering are skipped.
const ssa = "ssa"

// Skip is a pass to turn off. The zero value means that none helps.
type Skip struct {
	Pass string
	Func string // its index in the input; empty for all
	Name string // of that function, if it has one
}

// String returns the entry for wopt.Options.Skip.
func (s Skip) String() string {
	if s.Func == "" {
		return s.Pass
	}
	return s.Pass + "@" + s.Func
}

// Describe names the pass and the function for a person.
func (s Skip) Describe() string {
	text := "the pass " + s.Pass
	if s.Pass == ssa {
		text = "the way into SSA and back"
	}
	if s.Func != "" {
		text += ", on function " + s.Func
	}
	if s.Name != "" {
		text += " (" + display.Shorten(display.Text(s.Name), 100) + ")"
	}
	return text
}

// Search is a run that fails, and the means to try it again.
type Search struct {
	Options wopt.Options
	Input   []byte
	Module  int // the core module that fails, in a component
	// Fails reports whether the fault shows under other options. An error ends the search.
	Fails func(o wopt.Options) (bool, error)

	err error
}

// Named returns what to skip for a fault that names its own pass and function.
func (s *Search) Named(fault *wopt.Fault) (Skip, bool) {
	p, known := s.pass(fault.Pass)
	switch {
	case known && p.Func == nil:
		return Skip{Pass: fault.Pass}, true
	case fault.Func == "":
		return Skip{}, false
	case known:
		return Skip{Pass: fault.Pass, Func: fault.Func}, true
	}
	return Skip{Pass: ssa, Func: fault.Func}, true
}

// Run returns a pass, narrowed to one function if possible, whose skipping hides the fault.
func (s *Search) Run() (Skip, error) {
	name := s.findPass()
	if p, _ := s.pass(name); p.Func == nil && name != ssa {
		return Skip{Pass: name}, s.err
	}
	skip := s.findFunc(name)
	return skip, s.err
}

func (s *Search) findPass() string {
	bare := s.Options
	bare.Passes = []string{"none"}
	if s.fails(bare) {
		return s.firstCure(ssa)
	}
	// Bisect for the shortest prefix of the pipeline that fails. Its last pass is the first suspect.
	names := s.Options.Pipeline()
	first := sort.Search(len(names), func(i int) bool { return s.failsWithout(names[i+1:]...) })
	suspects := slices.Clone(names[:min(first+1, len(names))])
	slices.Reverse(suspects)
	return s.firstCure(append(suspects, ssa)...)
}

// firstCure returns the first of the passes without which the fault is gone, or "".
func (s *Search) firstCure(names ...string) string {
	for _, name := range names {
		if !s.failsWithout(name) {
			return name
		}
	}
	return ""
}

// findFunc returns the first function that the pass breaks.
func (s *Search) findFunc(pass string) Skip {
	names := s.funcNames()
	from := func(first int) string { return fmt.Sprintf("%s@%d-%d", pass, first, len(names)) }
	if len(names) == 0 || s.failsWithout(from(0)) {
		return Skip{Pass: pass}
	}
	f := sort.Search(len(names)-1, func(f int) bool { return s.failsWithout(from(f + 1)) })
	return Skip{Pass: pass, Func: strconv.Itoa(f), Name: names[f]}
}

func (s *Search) funcNames() []string {
	binary, _ := input.Binary(s.Input) // the optimizer has read it
	modules, _, _ := input.Modules(binary)
	if s.Module >= len(modules) {
		return nil
	}
	m, err := wasm.Decode(modules[s.Module])
	if err != nil {
		return nil
	}
	return symbols.Names(m)
}

func (s *Search) pass(name string) (passes.Pass, bool) {
	for _, plugin := range s.Options.Plugins {
		if plugin.Pass.Name == name {
			return plugin.Pass, true
		}
	}
	return passes.ByName(name)
}

func (s *Search) failsWithout(skips ...string) bool {
	o := s.Options
	o.Skip = slices.Concat(o.Skip, skips)
	return s.fails(o)
}

func (s *Search) fails(o wopt.Options) (fails bool) {
	if s.err == nil {
		fails, s.err = s.Fails(o)
	}
	return fails
}
