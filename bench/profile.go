package main

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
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

// train returns the path of m's profile on its training input.
func (b *bench) train(m *module) (string, error) {
	stdin, profile := filepath.Join(b.scratch, m.name+".training"), filepath.Join(b.scratch, m.name+".profile.json")
	if err := os.WriteFile(stdin, trainingFor(m)(newTrainer()), 0o666); err != nil {
		return "", err
	}
	_, err := capture(exec.Command(b.wopt, "profile", m.path, "--stdin", stdin, "-o", profile))
	return profile, err
}
