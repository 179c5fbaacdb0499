package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// profileSuite profiles each command on an input of its own, and then measures it on the corpus's.
func profileSuite(b *bench) (*table, error) {
	trainable := func(m *module) bool { return isRun(m) && trainingFor(m) != nil }
	modules, err := b.pick(trainable, trainable)
	if err != nil {
		return nil, err
	}
	engines, err := b.engines()
	if err != nil {
		return nil, err
	}
	level := b.levelOr("Os")
	columns := []column{ratio("Bytes"), ratio("Bytes over no profile's")}
	for _, e := range engines {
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
		row, err := b.guidedSizes(m, level, guided.path)
		for i := 0; err == nil && i < len(engines); i++ {
			var figure float64
			figure, err = b.overFastest(engines[i], m, guided.path)
			row = append(row, figure)
		}
		return row, err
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

// guidedSizes returns the bytes of a file over the other side's, and over those of the same level without a profile.
func (b *bench) guidedSizes(m *module, level, path string) ([]float64, error) {
	guided, _, err := strippedSizes(path)
	if err != nil {
		return nil, err
	}
	plain, theirs, err := b.compareSizes(m, b.woptFlags(level))
	return []float64{guided.bytes / theirs.bytes, guided.bytes / plain.bytes}, err
}

// overFastest returns the run time of a file over that of wopt's -O3.
func (b *bench) overFastest(e engine, m *module, path string) (float64, error) {
	fastest, err := b.optimize(m.path, "-O3")
	if err != nil {
		return 0, err
	}
	times, err := b.race(e, m, b.seconds, path, fastest.path)
	if err != nil {
		return 0, err
	}
	return times[0] / times[1], nil
}
