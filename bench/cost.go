package main

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

// bigCode is the code size above which an optimizer's start-up no longer shows.
const bigCode = 50_000

// cost is what one process took.
type cost struct {
	CPU, Wall float64 // seconds
	PeakMiB   float64
}

const measureCommand = "-measure"

// measure runs a command through a fresh copy of bench. Started from this
// process, it would inherit this process's peak memory as its own.
func measure(args []string) (cost, error) {
	self, err := os.Executable()
	if err != nil {
		return cost{}, err
	}
	out, err := capture(exec.Command(self, append([]string{measureCommand}, args...)...))
	if err != nil {
		return cost{}, err
	}
	var c cost
	return c, json.Unmarshal(out, &c)
}

func measureMain(args []string) error {
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Stderr = os.Stderr
	start := time.Now()
	if err := cmd.Run(); err != nil {
		return err
	}
	state := cmd.ProcessState
	return json.NewEncoder(os.Stdout).Encode(cost{
		CPU:     (state.UserTime() + state.SystemTime()).Seconds(),
		Wall:    time.Since(start).Seconds(),
		PeakMiB: peakMiB(state),
	})
}

func isBig(m *module) bool {
	code, err := codeSize(m.path)
	return err != nil || isGrouped(m) && code > bigCode
}

func costSuite(b *bench, modules []*module) (*table, error) {
	level := b.levelOr("O3")
	title := b.title("CPU time and peak memory", level)
	if b.recordedCost(modules[0], level) {
		title += ", as recorded in baseline.tsv (-live measures it again)"
	}
	columns := []column{
		ratio("CPU time"), ratio("Peak memory"),
		amount("wopt s", "%.2f"), amount("Other s", "%.2f"), amount("wopt MiB", "%.0f"), amount("Other MiB", "%.0f"),
	}
	return tabulate(title, modules, columns, func(m *module) ([]float64, error) {
		ours, err := b.optimize(m.path, b.woptFlags(level)...)
		if err != nil {
			return nil, err
		}
		theirs, err := b.otherCost(m, level)
		return []float64{ours.CPU / theirs.CPU, ours.PeakMiB / theirs.PeakMiB, ours.CPU, theirs.CPU, ours.PeakMiB, theirs.PeakMiB}, err
	})
}

func (b *bench) recordedCost(m *module, level string) bool {
	return b.against == "wasm-opt" && !b.live && m.baseline != nil && peerLevel(level) == "-O3"
}

func (b *bench) otherCost(m *module, level string) (cost, error) {
	switch {
	case b.recordedCost(m, level):
		return cost{CPU: m.baseline.number("O3_cpu_s"), PeakMiB: m.baseline.number("O3_peak_mib")}, nil
	case b.against == "wasm-opt":
		return measure(peerCommand(b.timedPeer, m, level, filepath.Join(b.scratch, "peer.wasm")))
	case !strings.HasPrefix(b.against, "-"):
		return cost{}, fmt.Errorf("-against %s has no cost; give wasm-opt, or flags for wopt", b.against)
	}
	out, err := b.optimize(m.path, strings.Fields(b.against)...)
	return out.cost, err
}

func threadsSuite(b *bench, modules []*module) (*table, error) {
	flags := b.woptFlags(b.levelOr("O3"))
	title := "Wall time of `wopt " + strings.Join(flags, " ") + "`: `-j 2` over `-j 1`"
	columns := []column{ratio("Wall time"), amount("-j 1 s", "%.2f"), amount("-j 2 s", "%.2f")}
	return tabulate(title, modules, columns, func(m *module) ([]float64, error) {
		one, err := b.optimize(m.path, append(flags, "-j", "1")...)
		if err != nil {
			return nil, err
		}
		two, err := b.optimize(m.path, append(flags, "-j", "2")...)
		return []float64{two.Wall / one.Wall, one.Wall, two.Wall}, err
	})
}
