package main

import (
	"encoding/json"
	"os/exec"
	"path/filepath"
	"slices"
)

func proofSuite(b *bench, modules []*module) (*table, error) {
	level := b.levelOr("O3")
	flags := b.woptFlags(level)
	columns := []column{ratio("Share proved"), ratio("Code with `--require-proof`, over without"), ratio("Its CPU time, over wasm-opt's")}
	return tabulate("Proofs at `"+level+"`", modules, columns, func(m *module) ([]float64, error) {
		plain := filepath.Join(b.scratch, "proved.wasm")
		out, err := capture(exec.Command(b.wopt, slices.Concat([]string{m.path, "--check=proof", "--no-check", "--json", "-q", "-o", plain}, flags)...))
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
		required, err := b.optimize(m.path, append(slices.Clip(flags), "--require-proof")...)
		if err != nil {
			return nil, err
		}
		code, err := codeSize(required.path)
		if err != nil {
			return nil, err
		}
		theirs, err := b.otherCost(m, level)
		return []float64{report.Proof.ProvedBytes / report.Proof.Bytes, float64(code) / report.Code.After, required.CPU / theirs.CPU}, err
	})
}
