package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"wopt/check"
)

// replay runs wopt check on a workload's module and another, with its recording.
func (b *bench) replay(w *workload, other, recording string, flags ...string) (*check.Report, error) {
	cmd := exec.Command(b.wopt, append([]string{"check", w.path, other, "--recording", recording, "--json"}, flags...)...)
	cmd.Stderr = os.Stderr
	out, err := cmd.Output()
	report := new(check.Report)
	if json.Unmarshal(out, report) != nil {
		return nil, fmt.Errorf("%s: no report: %w", w.name, err)
	}
	return report, nil
}

// recordSuite takes the best of a few runs, in turns, since each is short.
func recordSuite(b *bench, _ []*module) (*table, error) {
	const runs = 3
	list, err := b.workloads(npmWorkloads, gcWorkloads, largeWorkloads)
	if err != nil {
		return nil, err
	}
	t := &table{
		title:  "Wall time of `wopt record` over that of the workload alone. Each prints the same both ways.",
		header: []string{"Workload", "Time", "Alone s", "Recording kB", "Calls in", "Calls out", "Replay s", "Code reached"},
	}
	for _, w := range list {
		var recording string
		alone, recorded := time.Hour, time.Hour
		for range runs {
			start, args := time.Now(), w.command(w.path)
			want, errAlone := capture(exec.Command(args[0], args[1:]...))
			alone, start = min(alone, time.Since(start)), time.Now()
			var got []byte
			recording, got, err = b.record(w)
			recorded = min(recorded, time.Since(start))
			if err := cmp.Or(errAlone, err); err != nil {
				return t, err
			} else if !bytes.Equal(got, want) {
				return t, fmt.Errorf("%s prints something else while it is recorded", w.name)
			}
		}
		start := time.Now()
		report, err := b.replay(w, w.path, recording, "--calls=0")
		info, errSize := os.Stat(recording)
		if err := cmp.Or(err, errSize); err != nil {
			return t, err
		} else if report.Verdict != check.NoDifference {
			return t, fmt.Errorf("%s: %s", w.name, report)
		}
		t.add(w.name, fmt.Sprintf("%.1f", recorded.Seconds()/alone.Seconds()), fmt.Sprintf("%.2f", alone.Seconds()), fmt.Sprintf("%.1f", float64(info.Size())/1000),
			fmt.Sprint(report.Calls), fmt.Sprint(report.HostCalls), fmt.Sprintf("%.1f", time.Since(start).Seconds()), fmt.Sprintf("%.0f%%", report.Reached.Percent()))
	}
	return t, nil
}

// replaysSuite looks for false alarms. An output that two levels share is checked once.
func replaysSuite(b *bench, _ []*module) (*table, error) {
	list, err := b.workloads(npmWorkloads, gcWorkloads)
	if err != nil {
		return nil, err
	}
	t := &table{title: "Verdicts of `wopt check --quick --recording`", header: []string{"Second module", "No difference found", "Different", "Inconclusive or not checked"}}
	var titles []string
	var faults []error
	verdicts := map[string]map[check.Verdict]int{}
	for _, w := range list {
		recording, _, err := b.record(w)
		if err != nil {
			return t, err
		}
		variants, err := b.variants(w)
		if err != nil {
			return t, err
		}
		reports := map[string]*check.Report{}
		for _, v := range variants {
			data, err := os.ReadFile(v.path)
			if err == nil && reports[string(data)] == nil {
				reports[string(data)], err = b.replay(w, v.path, recording, "--quick")
			}
			if err != nil {
				return t, err
			}
			report := reports[string(data)]
			fmt.Fprintf(os.Stderr, "%s, %s: %s\n", w.name, v.title, report.Summary())
			if verdicts[v.title] == nil {
				titles, verdicts[v.title] = append(titles, v.title), map[check.Verdict]int{}
			}
			if verdicts[v.title][report.Verdict]++; report.Verdict != check.NoDifference {
				faults = append(faults, fmt.Errorf("%s, %s: %s", w.name, v.title, report))
			}
		}
	}
	for _, title := range titles {
		n := verdicts[title]
		t.add(title, fmt.Sprint(n[check.NoDifference]), fmt.Sprint(n[check.Different]), fmt.Sprint(n[check.Inconclusive]+n[check.NotChecked]))
	}
	return t, errors.Join(faults...)
}

// variant is a module that should behave as a workload's does.
type variant struct{ title, path string }

func (b *bench) variants(w *workload) (list []variant, err error) {
	levels := everyLevel
	if b.level != "" {
		levels = []string{b.levelOr("")}
	}
	for _, level := range levels {
		out, err := b.optimize(w.path, strings.Fields(level+" "+b.flags)...)
		if err != nil {
			return nil, err
		}
		list = append(list, variant{"`wopt " + level + "`", out.path})
	}
	if w.kind == kindGC {
		return append(list, variant{"wasm-opt, as Dart and Kotlin run it", filepath.Join(filepath.Dir(w.path), "peer", w.name+".wasm")}), nil
	}
	for _, level := range []string{"-O3", "-Oz"} {
		path, err := b.peerOutput(w.module, level)
		if err != nil {
			return nil, err
		}
		list = append(list, variant{"`wasm-opt " + level + "`", path})
	}
	return list, nil
}

// lengthSuite records and replays ever more calls.
func lengthSuite(b *bench, _ []*module) (*table, error) {
	list, err := b.workloads([]string{"oniguruma"})
	if err != nil {
		return nil, err
	}
	w := list[0]
	t := &table{title: "Peak memory of the largest process, by the length of a workload", header: []string{"Calls", "Alone MiB", "Recorded MiB", "Replay MiB", "Replay s"}}
	for _, calls := range []string{"250000", "1000000", "4000000"} {
		command := []string{w.script[0], w.script[1], "calls", w.path, calls}
		args, recording := b.recordCommand(w, command)
		alone, errAlone := measure(command)
		recorded, errRecord := measure(args)
		replayed, err := measure([]string{b.wopt, "check", w.path, w.path, "--recording", recording, "--calls=0"})
		if err := cmp.Or(errAlone, errRecord, err); err != nil {
			return t, err
		}
		t.add(calls, fmt.Sprintf("%.0f", alone.PeakMiB), fmt.Sprintf("%.0f", recorded.PeakMiB), fmt.Sprintf("%.0f", replayed.PeakMiB), fmt.Sprintf("%.1f", replayed.Wall))
	}
	return t, nil
}

// largeSuite is quickSuite for modules over 3 MB.
func largeSuite(b *bench, _ []*module) (*table, error) {
	list, err := b.workloads([]string{"go-json", "go-flate", "cpp-grammar", "pglite", "esbuild", "z3"})
	if err != nil {
		return nil, err
	}
	var modules []*module
	for _, w := range list {
		modules = append(modules, &module{name: w.name, path: w.path}) // in no group
	}
	return quickSuite(b, modules)
}
