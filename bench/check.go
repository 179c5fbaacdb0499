package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"wopt"
	"wopt/check"
	"wopt/wasm"
)

func compareFiles(a, b, stdin string) (*check.Report, error) {
	first, errA := os.ReadFile(a)
	second, errB := os.ReadFile(b)
	input, errInput := os.ReadFile(stdin)
	if err := errors.Join(errA, errB, errInput); err != nil {
		return nil, err
	}
	return check.Compare(context.Background(), first, second, check.Options{WASI: check.WASI{Stdin: input}})
}

// alarmsSuite checks modules that should behave the same.
func alarmsSuite(b *bench, modules []*module) (*table, error) {
	itself := func(m *module) string { return m.path }
	peer := func(m *module) string { return filepath.Join(b.corpus, "peer", m.name+".wasm") }
	noInput := func(*module) string { return os.DevNull }
	cases := []struct {
		title        string
		modules      []*module
		other, stdin func(*module) string
	}{
		{"Each module against itself", modules, itself, noInput},
		{"Each command against wasm-opt's output, with its input", keep(modules, isRun), peer, (*module).stdin},
		{"The same, without its input", keep(modules, isRun), peer, noInput},
	}
	t := &table{title: "Verdicts of `wopt check`", header: []string{"Pairs", "No difference found", "Different", "Inconclusive or not checked"}}
	var faults []error
	for _, c := range cases {
		verdicts := map[check.Verdict]int{}
		for _, m := range c.modules {
			report, err := compareFiles(m.path, c.other(m), c.stdin(m))
			if err != nil {
				return t, fmt.Errorf("%s: %w", m.name, err)
			}
			fmt.Fprintf(os.Stderr, "%s: %s\n", m.name, report.Summary())
			if verdicts[report.Verdict]++; report.Verdict == check.Different || isRun(m) && report.Verdict != check.NoDifference {
				faults = append(faults, fmt.Errorf("%s: %s: %s", c.title, m.name, report))
			}
		}
		t.add(c.title, fmt.Sprint(verdicts[check.NoDifference]), fmt.Sprint(verdicts[check.Different]), fmt.Sprint(verdicts[check.Inconclusive]+verdicts[check.NotChecked]))
	}
	return t, errors.Join(faults...)
}

func deepSuite(b *bench, modules []*module) (*table, error) {
	flag := b.levelOr("O2")
	levels := []wopt.Level{wopt.O1, wopt.O2, wopt.O3, wopt.O4, wopt.Os, wopt.Oz}
	level := slices.IndexFunc(levels, func(l wopt.Level) bool { return l.String() == flag })
	if level < 0 {
		return nil, fmt.Errorf("%s changes no function", flag)
	}
	title := "The share of the changed code that `wopt " + flag + " --check=deep` compares"
	columns := []column{ratio("Functions"), ratio("Blocks"), amount("Calls", "%.0f")}
	return tabulate(title, modules, columns, func(m *module) ([]float64, error) {
		report, err := checkDeeply(m.path, levels[level])
		if err != nil {
			return nil, err
		}
		if report.Verdict != check.NoDifference {
			return nil, errors.New(report.String())
		}
		c := report.Changed
		fmt.Fprintf(os.Stderr, "%s: %s\n", m.name, c)
		return []float64{float64(c.Functions) / float64(c.TotalFunctions), float64(c.Blocks) / float64(c.TotalBlocks), float64(report.Calls)}, nil
	})
}

func checkDeeply(path string, level wopt.Level) (*check.Report, error) {
	input, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	result, err := wopt.Optimize(context.Background(), input, wopt.Options{Level: level})
	if err != nil {
		return nil, err
	}
	before, err := wasm.Decode(input)
	if err != nil {
		return nil, err
	}
	return check.CompareModules(context.Background(), before, result.Modules[0].Module, check.Options{Effort: check.Deep})
}

func quickSuite(b *bench, modules []*module) (*table, error) {
	level := b.levelOr("O2")
	title := "CPU time and peak memory of `wopt " + level + "`: with its check over without"
	columns := []column{
		ratio("CPU time"), ratio("Peak memory"),
		amount("With s", "%.2f"), amount("Without s", "%.2f"), amount("With MiB", "%.0f"),
	}
	return tabulate(title, modules, columns, func(m *module) ([]float64, error) {
		unchecked, err := b.optimize(m.path, level)
		if err != nil {
			return nil, err
		}
		checked, err := measure([]string{b.wopt, m.path, level, "-o", unchecked.path})
		return []float64{checked.CPU / unchecked.CPU, checked.PeakMiB / unchecked.PeakMiB, checked.CPU, unchecked.CPU, checked.PeakMiB}, err
	})
}
