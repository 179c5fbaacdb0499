package main

import (
	_ "embed"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
)

//go:embed pauser.mjs
var nodePauser []byte

// hasOwnStack leaves out Go, which can pause by itself, and AssemblyScript, whose output has been through Binaryen.
func hasOwnStack(m *module) bool { return m.group() == groupOther && !strings.HasPrefix(m.name, "as-") }

// asyncifySuite lets every import pause, as both optimizers do by default.
func asyncifySuite(b *bench, modules []*module) (*table, error) {
	level := b.levelOr("O3")
	flags := append(b.woptFlags(level), "--asyncify")
	title := fmt.Sprintf("`wopt %s` over `wasm-opt %s --asyncify`", strings.Join(flags, " "), peerLevel(level))
	columns := []column{ratio("Code"), ratio("Brotli"), ratio("Optimizer's CPU time")}
	for _, e := range b.engines {
		columns = append(columns, ratio("Run time, "+string(e)))
	}
	return tabulate(title, modules, append(columns, amount("Pauses", "%.0f")), func(m *module) ([]float64, error) {
		ours, err := b.optimize(m.path, flags...)
		if err != nil {
			return nil, err
		}
		theirs := output{path: filepath.Join(b.scratch, m.name+"-peer.wasm")}
		if theirs.cost, err = measure(append(peerCommand(b.timedPeer, m, level, theirs.path), "--asyncify")); err != nil {
			return nil, err
		}
		var size [2]sizes
		for i, path := range []string{ours.path, theirs.path} {
			if size[i], err = sizesOf(path); err != nil {
				return nil, err
			}
		}
		row := []float64{size[0].code / size[1].code, size[0].brotli / size[1].brotli, ours.CPU / theirs.CPU}
		for _, e := range b.engines {
			time, err := b.timeRatio(e, m, ours.path, theirs.path)
			if err != nil {
				return nil, err
			}
			row = append(row, time)
		}
		pauses, err := b.runPausing(m, ours.path)
		return append(row, pauses), err
	})
}

// runPausing does m's job with a pause at every read and write, checks what it prints, and counts the pauses.
func (b *bench) runPausing(m *module, file string) (float64, error) {
	script := filepath.Join(b.scratch, "pauser.mjs")
	if err := os.WriteFile(script, nodePauser, 0o666); err != nil {
		return 0, err
	}
	out, err := capture(exec.Command(b.node, "--no-warnings", script, file, m.stdin(), m.beside(".stdout"), script+".stdout"))
	if err != nil {
		return 0, err
	}
	return strconv.ParseFloat(strings.TrimSpace(string(out)), 64)
}
