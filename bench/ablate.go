package main

import (
	"bytes"
	"errors"
	"os"
	"slices"
	"strings"

	"wopt"
	"wopt/passes"
)

// passesSuite turns each pass off in turn. Size is taken at -Oz, and run time at -O3.
func passesSuite(b *bench, modules []*module) (*table, error) {
	t := &table{title: "Without each pass, over with it. A blank means that the level does not run the pass.", header: []string{"Pass", "What it does"}}
	var losses []loss
	for _, g := range groups {
		if members := keep(modules, func(m *module) bool { return m.group() == g.group }); len(members) > 0 {
			t.header = append(t.header, "`-Oz` code, "+g.title)
			losses = append(losses, loss{wopt.Oz, members, codeRatio})
		}
	}
	for _, e := range b.engines {
		if members := keep(modules, isRun); len(members) > 0 {
			t.header = append(t.header, "`-O3` time, "+string(e))
			losses = append(losses, loss{wopt.O3, members, func(m *module, without, with string) (float64, error) {
				return b.timeRatio(e, m, without, with)
			}})
		}
	}
	for _, p := range passes.All() {
		row := []string{"`" + p.Name + "`", p.Summary}
		for _, l := range losses {
			figure, err := b.lossWithout(p.Name, l)
			if err != nil {
				return t, err
			}
			row = append(row, ratio("").show(figure))
		}
		t.add(row...)
	}
	return t, nil
}

// loss is one column of the table: what is measured, at which level and on which modules.
type loss struct {
	level   wopt.Level
	modules []*module
	ratio   func(m *module, without, with string) (float64, error)
}

func codeRatio(_ *module, without, with string) (float64, error) {
	a, errA := codeSize(without)
	b, errB := codeSize(with)
	return a / b, errors.Join(errA, errB)
}

func (b *bench) lossWithout(pass string, l loss) (float64, error) {
	if !slices.Contains(wopt.Options{Level: l.level}.Pipeline(), pass) {
		return noFigure, nil
	}
	flags := append([]string{l.level.String()}, strings.Fields(b.flags)...)
	var ratios []float64
	for _, m := range l.modules {
		with, errWith := b.optimize(m.path, flags...)
		without, errWithout := b.optimize(m.path, append(flags, "--skip-pass="+pass)...)
		if err := errors.Join(errWith, errWithout); err != nil {
			return 0, err
		}
		r := 1.0
		same, err := sameBytes(with.path, without.path)
		if err == nil && !same {
			r, err = l.ratio(m, without.path, with.path)
		}
		if err != nil {
			return 0, err
		}
		ratios = append(ratios, r)
	}
	return geometricMean(ratios), nil
}

func sameBytes(pathA, pathB string) (bool, error) {
	a, errA := os.ReadFile(pathA)
	b, errB := os.ReadFile(pathB)
	return bytes.Equal(a, b), errors.Join(errA, errB)
}
