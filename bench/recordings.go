package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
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
	t := &table{title: "Verdicts of `wopt check --recording`", header: []string{"Second module", "No difference found", "Exports merged", "Any other verdict"}}
	var titles []string
	var faults []error
	const same, merged, other = 0, 1, 2
	counts := map[string]*[3]int{}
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
				reports[string(data)], err = b.replay(w, v.path, recording, v.effort)
			}
			if err != nil {
				return t, err
			}
			report := reports[string(data)]
			fmt.Fprintf(os.Stderr, "%s, %s: %s\n", w.name, v.title, report.Summary())
			if counts[v.title] == nil {
				titles, counts[v.title] = append(titles, v.title), new([3]int)
			}
			switch {
			case report.Verdict == check.NoDifference:
				counts[v.title][same]++
			case report.Verdict == check.Different && v.isPeers && strings.HasPrefix(report.Difference.B, "the same object as the export"):
				counts[v.title][merged]++
			default:
				counts[v.title][other]++
				faults = append(faults, fmt.Errorf("%s, %s: %s", w.name, v.title, report))
			}
		}
	}
	for _, title := range titles {
		t.add(title, fmt.Sprint(counts[title][same]), fmt.Sprint(counts[title][merged]), fmt.Sprint(counts[title][other]))
	}
	return t, errors.Join(faults...)
}

// variant is a module that should behave as a workload's does.
type variant struct {
	title, path string
	effort      string // a flag of wopt check
	isPeers     bool
}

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
		list = append(list, variant{"`wopt " + level + "`", out.path, "--quick", false})
	}
	if w.kind == kindGC {
		// It was told that traps never happen, which generated calls do not respect.
		return append(list, variant{"wasm-opt, as Dart and Kotlin run it", w.toolchainOutput(), "--calls=0", true}), nil
	}
	for _, level := range []string{"-O3", "-Oz"} {
		path, err := b.peerOutput(w.module, level)
		if err != nil {
			return nil, err
		}
		list = append(list, variant{"`wasm-opt " + level + "`", path, "--quick", true})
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
	for _, calls := range []string{"100000", "1000000", "2000000"} {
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
