package wopt

import (
	"maps"
	"slices"
	"strings"

	"wopt/internal/assume"
	"wopt/internal/driver"
	"wopt/internal/match"
	"wopt/passes"
)

// check returns an *OptionError for the first value in o that means nothing.
func (o *Options) check() error {
	switch {
	case o.Level > Oz:
		return optionErrorf("there is no level %d", o.Level)
	case o.Assume&^assume.All != 0:
		return optionErrorf("there is no assumption %#x", uint(o.Assume&^assume.All))
	case o.Workers < 0:
		return optionErrorf("the number of workers cannot be %d", o.Workers)
	case o.Lower&^Lowerable != 0:
		return optionErrorf("cannot lower %v", o.Lower&^Lowerable)
	case o.Compressed && !o.Level.ForSize():
		return optionErrorf("aiming at compressed size needs -Os or -Oz, not %v", o.Level)
	}
	for _, l := range slices.Sorted(maps.Keys(o.Limits)) {
		if l.String() == "" || o.Limits[l] < 0 {
			return optionErrorf("the limit %q cannot be %d", l, o.Limits[l])
		}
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
		if name != driver.NoPasses && !slices.Contains(known, name) {
			return unknownPass(name, known)
		}
	}
	for _, entry := range o.Skip {
		name, _, some := strings.Cut(entry, "@")
		if p, ok := o.forDriver().Find(name); !ok && name != driver.SSAStage {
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
	case name == driver.NoPasses || name == driver.SSAStage || slices.Contains(known, name):
		return optionErrorf("the plugin name %q is taken", name)
	case bodies != 1:
		return optionErrorf("the plugin %s must set exactly one of Func, Module and Code", name)
	case p.After != "" && !slices.Contains(known, p.After):
		return unknownPass(p.After, known)
	}
	return nil
}
