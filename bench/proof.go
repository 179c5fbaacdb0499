package main

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"wopt"
)

func proofSuite(b *bench, modules []*module) (*table, error) {
	level := b.levelOr("O3")
	flags := b.woptFlags(level)
	columns := []column{ratio("Share proved"), ratio("Code with `--require-proof`, over without"), ratio("Its CPU time, over wasm-opt's")}
	return tabulate("Proofs at `"+level+"`", modules, columns, func(m *module) ([]float64, error) {
		output := filepath.Join(b.scratch, "proved.wasm")
		out, err := capture(exec.Command(b.wopt, slices.Concat([]string{m.path, "--check=proof", "--no-check", "--json", "-q", "-o", output}, flags)...))
		if err != nil {
			return nil, err
		}
		var report struct {
			Proof struct{ Bytes, ProvedBytes float64 }
			Code  struct{ After float64 }
		}
		if err := json.Unmarshal(out, &report); err != nil {
			return nil, err
		}
		required, err := measure(slices.Concat([]string{b.wopt, m.path, "--require-proof", "-o", output}, flags))
		if err != nil {
			return nil, err
		}
		code, err := codeSize(output)
		if err != nil {
			return nil, err
		}
		theirs, err := b.otherCost(m, level)
		return []float64{report.Proof.ProvedBytes / report.Proof.Bytes, float64(code) / report.Code.After, required.CPU / theirs.CPU}, err
	})
}

// stepsSuite undoes what is not proved, so that no failure hides the steps after it.
func stepsSuite(_ *bench, modules []*module) (*table, error) {
	counts, levels := map[string]int{}, []wopt.Level{wopt.O3, wopt.Oz}
	for _, m := range modules {
		data, err := os.ReadFile(m.path)
		if err != nil {
			return nil, err
		}
		for _, level := range levels {
			result, err := wopt.Optimize(context.Background(), data, wopt.Options{Level: level, RequireProof: true})
			if err != nil {
				return nil, fmt.Errorf("%s at %v: %w", m.path, level, err)
			}
			for name, n := range result.Counts {
				counts[name] += n
			}
		}
	}
	t := &table{title: "Steps at `-O3` and `-Oz`", header: []string{"Pass", "Steps", "Not proved", "Share proved"}}
	for _, name := range slices.Sorted(maps.Keys(counts)) {
		pass, isProved := strings.CutPrefix(name, "proved/")
		pass, isUnproved := strings.CutPrefix(pass, "unproved/")
		if proved, unproved := counts["proved/"+pass], counts["unproved/"+pass]; isProved || isUnproved && proved == 0 {
			share := float64(10_000*proved/(proved+unproved)) / 100 // rounded down
			t.add("`"+pass+"`", fmt.Sprint(proved+unproved), fmt.Sprint(unproved), fmt.Sprintf("%.2f%%", share))
		}
	}
	return t, nil
}
