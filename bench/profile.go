package main

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// profileSuite profiles each command on an input of its own, and then measures it on the corpus's.
func profileSuite(b *bench, modules []*module) (*table, error) {
	level := b.levelOr("Os")
	columns := []column{ratio("Bytes"), ratio("Bytes over no profile's")}
	for _, e := range b.engines {
		columns = append(columns, ratio(string(e)))
	}
	title := "`wopt " + strings.Join(b.woptFlags(level), " ") + " --profile`: bytes over " + b.otherName(level) + ", run time over `wopt -O3`"
	forSpeed := peerLevel(level) == "-O3"
	if forSpeed {
		title = "`wopt " + strings.Join(b.woptFlags(level), " ") + " --profile`: bytes and run time over " + b.otherName(level)
	}
	return tabulate(title, modules, columns, func(m *module) ([]float64, error) {
		profile, err := b.train(m)
		if err != nil {
			return nil, err
		}
		guided, err := b.optimize(m.path, append(b.woptFlags(level), "--profile", profile)...)
		if err != nil {
			return nil, err
		}
		fastest, errFastest := b.optimize(m.path, "-O3")
		size, _, errSize := strippedSizes(guided.path)
		plain, theirs, err := b.compareSizes(m, b.woptFlags(level))
		if err := cmp.Or(errFastest, errSize, err); err != nil {
			return nil, err
		}
		if forSpeed {
			if fastest.path, err = b.otherSide(m, level); err != nil {
				return nil, err
			}
		}
		row := []float64{size.bytes / theirs.bytes, size.bytes / plain.bytes}
		for _, e := range b.engines {
			figure, err := b.timeRatio(e, m, guided.path, fastest.path)
			if err != nil {
				return nil, err
			}
			row = append(row, figure)
		}
		return row, nil
	})
}

// train returns the path of m's profile on its training input. A program that makes its own input is profiled on that.
func (b *bench) train(m *module) (string, error) {
	stdin, profile := filepath.Join(b.scratch, m.name+".training"), filepath.Join(b.scratch, m.name+".profile.json")
	if train := trainingFor(m); train == nil {
		stdin = m.stdin()
	} else if err := os.WriteFile(stdin, train(newTrainer()), 0o666); err != nil {
		return "", err
	}
	_, err := capture(exec.Command(b.wopt, "profile", m.path, "--stdin", stdin, "-o", profile))
	return profile, err
}

// repeatableWorkloads are those that can run many times in one process.
var repeatableWorkloads = []string{"sqljs", "oniguruma", "mozjpeg", "squoosh-png", "dprint-toml", "tree-sitter"}

// hostedSuite profiles each package's module from a recording of its workload, and then races that workload.
func hostedSuite(b *bench, _ []*module) (*table, error) {
	list, err := b.workloads(repeatableWorkloads)
	if err != nil {
		return nil, err
	}
	var modules []*module
	for _, w := range list {
		modules = append(modules, w.module)
	}
	flags := b.woptFlags(b.levelOr("O3"))
	title := "`wopt " + strings.Join(flags, " ") + "` over the module as published: a workload's time under V8, glue included"
	return tabulate(title, modules, []column{ratio("No profile"), ratio("With a profile"), ratio("Bytes with it")}, func(m *module) ([]float64, error) {
		w, profile := list[slices.Index(modules, m)], filepath.Join(b.scratch, m.name+".profile.json")
		recording, want, err := b.record(w)
		if err == nil {
			_, err = capture(exec.Command(b.wopt, "profile", m.path, "--recording", recording, "-o", profile))
		}
		if err != nil {
			return nil, err
		}
		plain, errPlain := b.optimize(m.path, flags...)
		guided, errGuided := b.optimize(m.path, append(flags, "--profile", profile)...)
		before, _, errBefore := strippedSizes(m.path)
		after, _, errAfter := strippedSizes(guided.path)
		got, err := capture(exec.Command(b.node, w.command(guided.path)[1:]...))
		if err := cmp.Or(errPlain, errGuided, errBefore, errAfter, err); err != nil {
			return nil, err
		} else if !bytes.Equal(got, want) {
			return nil, errors.New("the output prints something else")
		}
		var commands [][]string
		for _, file := range []string{m.path, plain.path, guided.path} {
			commands = append(commands, b.topTierNode(append(w.command(file)[1:], "race", fmt.Sprint(b.seconds))...))
		}
		times, err := raceCommands(engineV8, commands)
		if err != nil {
			return nil, err
		}
		return []float64{times[1] / times[0], times[2] / times[0], after.bytes / before.bytes}, nil
	})
}
