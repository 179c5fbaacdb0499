package wopt

import (
	"slices"
	"strings"

	"wopt/internal/match"
	"wopt/internal/profile"
	"wopt/passes"
	"wopt/passes/pass"
	"wopt/wasm"
)

// Names that stand where a pass's name can.
const (
	noPasses = "none" // in Options.Passes
	ssaStage = "ssa"  // in Options.Skip: the way into SSA and back
)

// lowerings names the pass that removes each feature.
var lowerings = []struct {
	feature wasm.Features
	pass    string
}{
	{wasm.FeatureSignExt, "signext-lowering"},
	{wasm.FeatureSatConversion, "llvm-nontrapping-fptoint-lowering"},
	{wasm.FeatureBulkMemory, "llvm-memory-copy-fill-lowering"},
}

// check returns an *OptionError for the first value in o that means nothing.
func (o *Options) check() error {
	switch {
	case o.Level > Oz:
		return optionErrorf("there is no level %d", o.Level)
	case o.Workers < 0:
		return optionErrorf("the number of workers cannot be %d", o.Workers)
	case o.Lower&^Lowerable != 0:
		return optionErrorf("cannot lower %v", o.Lower&^Lowerable)
	case o.Compressed && !o.Level.ForSize():
		return optionErrorf("aiming at compressed size needs -Os or -Oz, not %v", o.Level)
	}
	var known []string
	for _, p := range passes.All() {
		known = append(known, p.Name)
	}
	for _, plugin := range o.Plugins {
		if err := plugin.check(known); err != nil {
			return err
		}
		known = append(known, plugin.Pass.Name)
	}
	for _, name := range o.Passes {
		if name != noPasses && !slices.Contains(known, name) {
			return unknownPass(name, known)
		}
	}
	for _, entry := range o.Skip {
		name, _, some := strings.Cut(entry, "@")
		if p, ok := o.find(name); !ok && name != ssaStage {
			return unknownPass(name, known)
		} else if ok && some && p.Func == nil {
			return optionErrorf("%s works on the whole module, so it cannot skip single functions", name)
		}
	}
	return nil
}

func unknownPass(name string, known []string) error {
	return optionErrorf("there is no pass %q%s", name, match.Suggest(name, known))
}

func (p Plugin) check(known []string) error {
	name, bodies := p.Pass.Name, 0
	for _, set := range []bool{p.Pass.Func != nil, p.Pass.Module != nil, p.Pass.Code != nil} {
		if set {
			bodies++
		}
	}
	switch {
	case name == "" || strings.ContainsAny(name, "@, "):
		return optionErrorf("a plugin's name must be one word without @ or a comma, not %q", name)
	case name == noPasses || name == ssaStage || slices.Contains(known, name):
		return optionErrorf("the plugin name %q is taken", name)
	case bodies != 1:
		return optionErrorf("the plugin %s must set exactly one of Func, Module and Code", name)
	case p.After != "" && !slices.Contains(known, p.After):
		return unknownPass(p.After, known)
	}
	return nil
}

// find returns the pass or plugin with the given name.
func (o *Options) find(name string) (passes.Pass, bool) {
	for _, plugin := range o.Plugins {
		if plugin.Pass.Name == name {
			return plugin.Pass, true
		}
	}
	return passes.ByName(name)
}

// Pipeline returns the names of the passes that o runs, in the order of their
// first runs. Passes that only lower a feature are not among them.
func (o Options) Pipeline() []string {
	var names []string
	var add func(steps []passes.Pass)
	add = func(steps []passes.Pass) {
		for _, p := range steps {
			if !slices.Contains(names, p.Name) {
				names = append(names, p.Name)
			}
			add(p.Then)
		}
	}
	settings := pass.Settings{Level: o.Level, Compressed: o.Compressed, Features: wasm.AllFeatures}
	if o.Profile != nil {
		settings.Profile = new(profile.Counts)
	}
	add(o.steps(settings, 0))
	return names
}

// steps returns the passes to run on a module that uses these features.
func (o *Options) steps(settings pass.Settings, used wasm.Features) []passes.Pass {
	var lowering, steps []passes.Pass
	for _, row := range lowerings {
		if p, ok := passes.ByName(row.pass); ok && o.Lower&used&row.feature != 0 {
			lowering = append(lowering, p)
		}
	}
	for _, name := range o.Passes {
		if p, ok := o.find(name); ok {
			steps = append(steps, p)
		}
	}
	if len(o.Passes) == 0 && o.Level != O0 {
		steps = passes.Pipeline(settings)
		added := map[string]bool{}
		for _, plugin := range o.Plugins {
			at := plugin.place(steps)
			for at < len(steps) && added[steps[at].Name] {
				at++
			}
			steps, added[plugin.Pass.Name] = slices.Insert(steps, at, plugin.Pass), true
		}
	}
	return append(lowering, o.withoutSkipped(steps)...)
}

// place returns the plugin's index among steps.
func (p Plugin) place(steps []passes.Pass) int {
	for i, step := range slices.Backward(steps) {
		if step.Name == p.After {
			return i + 1
		}
	}
	return max(0, slices.IndexFunc(steps, func(step passes.Pass) bool { return step.Code == nil }))
}

func (o *Options) withoutSkipped(steps []passes.Pass) []passes.Pass {
	var kept []passes.Pass
	for _, p := range steps {
		if !slices.Contains(o.Skip, p.Name) {
			p.Then = o.withoutSkipped(p.Then)
			kept = append(kept, p)
		}
	}
	return kept
}
