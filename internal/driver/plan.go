package driver

import (
	"slices"

	"wopt/internal/cost"
	"wopt/internal/profile"
	"wopt/passes"
	"wopt/passes/pass"
	"wopt/wasm"
)

// Names that stand where a pass's name can.
const (
	NoPasses = "none" // in Options.Passes
	SSAStage = "ssa"  // in Options.Skip: the way into SSA and back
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

// Plugin mirrors wopt.Plugin.
type Plugin struct {
	Pass  passes.Pass
	After string
}

func (o *Options) isPlugin(step passes.Pass) bool {
	return slices.ContainsFunc(o.Plugins, func(p Plugin) bool { return p.Pass.Name == step.Name })
}

// Find returns the pass or plugin with the given name.
func (o *Options) Find(name string) (passes.Pass, bool) {
	for _, plugin := range o.Plugins {
		if plugin.Pass.Name == name {
			return plugin.Pass, true
		}
	}
	return passes.ByName(name)
}

// PassNames lists the passes that o runs, in the order of their first runs.
func (o *Options) PassNames() []string {
	settings := pass.Settings{Level: o.Level, Compressed: o.Compressed, Assume: o.Assume, Objects: true, Features: wasm.AllFeatures}
	if o.Profile != nil && o.Level != pass.O0 && o.Level != pass.O1 {
		_, settings.Level = cost.Guided(o.Level)
		settings.Profile = new(profile.Counts)
	}
	return appendNames(nil, o.steps(settings, 0, nil)...)
}

// appendNames adds to names those of the steps, and of the passes that follow them, that it lacks.
func appendNames(names []string, steps ...passes.Pass) []string {
	for _, p := range steps {
		if !slices.Contains(names, p.Name) {
			names = append(names, p.Name)
		}
		names = appendNames(names, p.Then...)
	}
	return names
}

// steps returns the passes to run on a module that uses these features, but for those that are undone.
func (o *Options) steps(settings pass.Settings, used wasm.Features, undone []string) []passes.Pass {
	var lowering, steps []passes.Pass
	for _, row := range lowerings {
		if p, ok := passes.ByName(row.pass); ok && o.Lower&used&row.feature != 0 {
			lowering = append(lowering, p)
		}
	}
	for _, name := range o.Passes {
		if p, ok := o.Find(name); ok {
			steps = append(steps, p)
		}
	}
	if len(o.Passes) == 0 && o.Level != pass.O0 {
		steps = passes.Pipeline(settings)
		for _, plugin := range o.Plugins {
			at := plugin.place(steps)
			for at < len(steps) && o.isPlugin(steps[at]) {
				at++
			}
			steps = slices.Insert(steps, at, plugin.Pass)
		}
	}
	return append(lowering, without(steps, slices.Concat(o.Skip, undone))...)
}

// place returns the plugin's index among steps.
func (p Plugin) place(steps []passes.Pass) int {
	for i, step := range slices.Backward(steps) {
		if slices.Contains(appendNames(nil, step), p.After) {
			return i + 1
		}
	}
	return max(0, slices.IndexFunc(steps, func(step passes.Pass) bool { return step.Code == nil }))
}

func without(steps []passes.Pass, names []string) []passes.Pass {
	var kept []passes.Pass
	for _, p := range steps {
		if !slices.Contains(names, p.Name) {
			p.Then = without(p.Then, names)
			kept = append(kept, p)
		}
	}
	return kept
}
