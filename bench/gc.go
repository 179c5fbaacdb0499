package main

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"

	"wopt/check"
	"wopt/internal/assume"
)

// gcFolder returns the folder of Dart and Kotlin programs.
func (b *bench) gcFolder() string { return cmp.Or(b.gc, filepath.Join(b.corpus, "..", "gc")) }

// gcPrograms returns those that -m names, or else all.
func (b *bench) gcPrograms() ([]*module, error) {
	manifest, err := readRecords(filepath.Join(b.gcFolder(), "manifest.tsv"))
	var list []*module
	for _, row := range manifest {
		m := &module{name: row["name"], path: filepath.Join(b.gcFolder(), row["name"]+".wasm"), kind: kindGC}
		// wasm-opt 121 does not know this feature, which the programs do not use.
		m.flags = strings.Fields(strings.Replace(row["wasm-opt flags"], "--enable-stack-switching", "", 1))
		for _, flag := range m.flags {
			if feature, ok := strings.CutPrefix(flag, "--enable-"); ok {
				m.features = append(m.features, feature)
			}
		}
		if b.modules == "" || slices.ContainsFunc(strings.Split(b.modules, ","), m.matches) {
			list = append(list, m)
		}
	}
	return list, err
}

// assumptions returns the flags by which m's toolchain makes promises.
func (m *module) assumptions() []string {
	return slices.DeleteFunc(assume.All.Flags(), func(flag string) bool { return !slices.Contains(m.flags, flag) })
}

func (m *module) toolchainOutput() string {
	return filepath.Join(filepath.Dir(m.path), "peer", m.name+".wasm")
}

// gcTable is tabulate for the Dart and Kotlin programs.
func (b *bench) gcTable(title string, columns []column, measure func(*module) ([]float64, error)) (*table, error) {
	programs, err := b.gcPrograms()
	if err != nil || len(programs) == 0 {
		return nil, cmp.Or(err, fmt.Errorf("%s has no such programs", b.gcFolder()))
	}
	return tabulate(title, programs, columns, measure)
}

// asToolchain runs wopt with the flags that m's toolchain gives wasm-opt, and some more.
func (b *bench) asToolchain(m *module, more ...string) (output, error) {
	return b.optimize(m.path, slices.Concat(m.flags, more, strings.Fields(b.flags))...)
}

func gcSizeSuite(b *bench, _ []*module) (*table, error) {
	columns := []column{ratio("Bytes"), ratio("Code"), ratio("Brotli, `--compressed`"), ratio("`-Oz`, nothing assumed"), amount("wopt bytes", "%.0f")}
	return b.gcTable("Size: wopt over wasm-opt, with the toolchain's flags", columns, func(m *module) ([]float64, error) {
		own, errOwn := b.asToolchain(m)
		compressed, errCompressed := b.asToolchain(m, "--compressed")
		plain, errPlain := b.optimize(m.path, append(strings.Fields(b.flags), "-Oz")...)
		theirPlain, err := b.peerOutput(m, "-Oz")
		if err := cmp.Or(errOwn, errCompressed, errPlain, err); err != nil {
			return nil, err
		}
		var s [5]sizes
		for i, path := range []string{own.path, m.toolchainOutput(), compressed.path, plain.path, theirPlain} {
			if s[i], err = sizesOf(path); err != nil {
				return nil, err
			}
		}
		return []float64{s[0].bytes / s[1].bytes, s[0].code / s[1].code, s[2].brotli / s[1].brotli, s[3].bytes / s[4].bytes, s[0].bytes}, nil
	})
}

func gcCostSuite(b *bench, _ []*module) (*table, error) {
	columns := []column{ratio("CPU time"), ratio("Peak memory"), amount("wopt s", "%.2f"), amount("Other s", "%.2f")}
	return b.gcTable("CPU time and peak memory: wopt over native wasm-opt, with the toolchain's flags", columns, func(m *module) ([]float64, error) {
		ours, errOurs := b.asToolchain(m)
		theirs, err := measure(append([]string{b.timedPeer, m.path, "-o", filepath.Join(b.scratch, "peer.wasm")}, m.flags...))
		return []float64{ours.CPU / theirs.CPU, ours.PeakMiB / theirs.PeakMiB, ours.CPU, theirs.CPU}, cmp.Or(errOurs, err)
	})
}

func gcSpeedSuite(b *bench, _ []*module) (*table, error) {
	columns := []column{ratio("The toolchain's flags"), ratio("With `-O3` last"), amount("wasm-opt's ms", "%.0f")}
	return b.gcTable("Run time under V8: wopt over wasm-opt", columns, func(m *module) ([]float64, error) {
		own, errOwn := b.asToolchain(m)
		fast, err := b.asToolchain(m, "-O3")
		if err := cmp.Or(errOwn, err); err != nil {
			return nil, err
		}
		ms, err := b.raceInGlue(m, own.path, fast.path, m.toolchainOutput())
		if err != nil {
			return nil, err
		}
		return []float64{ms[0] / ms[2], ms[1] / ms[2], ms[2]}, nil
	})
}

// raceInGlue returns the mean CPU milliseconds that each file takes to compile and run. In each round
// they run at the same time on the same core, so that they meet the same noise.
func (b *bench) raceInGlue(m *module, files ...string) ([]float64, error) {
	sums, errs, rounds := make([]float64, len(files)), make([]error, len(files)), 0.0
	for ; rounds == 0 || sums[0] < 1000*b.seconds/float64(len(files)); rounds++ {
		var round sync.WaitGroup
		for i, file := range files {
			round.Go(func() {
				var ms float64
				ms, errs[i] = b.runInGlue(m, file)
				sums[i] += ms
			})
		}
		round.Wait()
		if err := errors.Join(errs...); err != nil {
			return nil, err
		}
	}
	for i := range sums {
		sums[i] /= rounds
	}
	return sums, nil
}

// runInGlue runs a variant of m, checks what it prints, and returns its CPU milliseconds.
func (b *bench) runInGlue(m *module, file string) (ms float64, err error) {
	cmd := exec.Command("taskset", "-c", strconv.Itoa(runtime.NumCPU()-1), b.node, filepath.Join(b.gcFolder(), "run.mjs"), m.name, file)
	var stderr bytes.Buffer
	cmd.Env, cmd.Stderr = append(os.Environ(), "TIME=1"), &stderr
	got, errRun := cmd.Output()
	want, err := os.ReadFile(m.beside(".stdout"))
	if err := cmp.Or(errRun, err); err != nil {
		return 0, fmt.Errorf("%w\n%s", err, &stderr)
	} else if !bytes.Equal(got, want) {
		return 0, fmt.Errorf("it prints %q, not %q", got, want)
	}
	_, err = fmt.Fscanf(&stderr, "time %f", &ms)
	return ms, err
}

// gcOutputsSuite runs each level's output, with and without the toolchain's assumptions.
func gcOutputsSuite(b *bench, _ []*module) (*table, error) {
	title := "Outputs that print what the input does, and that pass on its recording"
	return b.gcTable(title, []column{amount("Print the same", "%.0f"), amount("Crossings checked", "%.0f")}, func(m *module) ([]float64, error) {
		runs := 0.0
		for _, level := range everyLevel {
			for _, assumed := range [][]string{nil, m.assumptions()} {
				flags := append(strings.Fields(level+" "+b.flags), assumed...)
				out, err := b.optimize(m.path, flags...)
				if runs++; err == nil {
					_, err = b.runInGlue(m, out.path)
				}
				if err != nil {
					return nil, fmt.Errorf("%s: %w", strings.Join(flags, " "), err)
				}
			}
		}
		w := &workload{m, []string{b.node, filepath.Join(b.gcFolder(), "run.mjs"), m.name}}
		recording, _, errRecord := b.record(w)
		out, err := b.asToolchain(m)
		if err := cmp.Or(errRecord, err); err != nil {
			return nil, err
		}
		report, err := b.replay(w, out.path, recording, append(m.assumptions(), "--quick")...)
		if err == nil && (report.Verdict != check.NoDifference || report.Warnings != nil) {
			err = errors.New(report.String())
		}
		if err != nil {
			return nil, err
		}
		return []float64{runs, float64(report.Replayed.Calls + report.HostCalls)}, nil
	})
}
