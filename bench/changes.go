package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"wopt/check"
	"wopt/internal/format/profiledata"
	"wopt/wasm"
)

// The changes to one workload's module, which come to 200 in all.
const (
	changesOfPackage = 16
	changesOfGC      = 6
)

// changesSuite is mutantsSuite for modules that need their host. The check gets only the recording.
func changesSuite(b *bench, _ []*module) (*table, error) {
	list, err := b.workloads(npmWorkloads, gcWorkloads)
	if err != nil {
		return nil, err
	}
	t := &table{title: "Changes of one instruction that change what a workload prints", header: []string{"Workload", "Changes", "Found with `--calls=0`"}}
	var missed []error
	total := 0
	for _, w := range list {
		count := changesOfPackage
		if w.kind == kindGC {
			count = changesOfGC
		}
		misses, err := b.findChanges(w, count)
		if err != nil {
			return t, fmt.Errorf("%s: %w", w.name, err)
		}
		missed, total = append(missed, misses...), total+count
		t.add(w.name, fmt.Sprint(count), fmt.Sprint(count-len(misses)))
	}
	t.details = len(t.rows)
	t.add("**All**", fmt.Sprint(total), fmt.Sprint(total-len(missed)))
	return t, errors.Join(missed...)
}

func (b *bench) findChanges(w *workload, count int) (missed []error, err error) {
	start := time.Now()
	recording, want, err := b.record(w)
	if err != nil {
		return nil, err
	}
	timeout := 2*time.Since(start) + time.Second
	z, err := b.recordedMutator(w, recording)
	if err != nil {
		return nil, err
	}
	for path := filepath.Join(b.scratch, "mutant.wasm"); count > 0; {
		mutant, what, err := z.mutate()
		if err = errors.Join(err, os.WriteFile(path, mutant, 0o666)); err != nil {
			return nil, err
		}
		if got, ended := w.prints(path, timeout); !ended || bytes.Equal(got, want) {
			continue
		}
		report, err := b.replay(w, path, recording, "--calls=0")
		if err != nil {
			return nil, err
		}
		fmt.Fprintf(os.Stderr, "%s: %s: %s\n", w.name, what, report.Summary())
		if count--; report.Verdict != check.Different {
			kept := filepath.Join(b.scratch, fmt.Sprintf("%s-missed-%d.wasm", w.name, len(missed)))
			missed = append(missed, errors.Join(fmt.Errorf("%s: %s: %s", w.name, what, report.Summary()), os.Rename(path, kept)))
		}
	}
	return missed, nil
}

// prints runs a workload on a module, and reports whether it ended in time.
func (w *workload) prints(path string, timeout time.Duration) (output []byte, ended bool) {
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	args := w.command(path)
	output, _ = exec.CommandContext(ctx, args[0], args[1:]...).Output() // a trap only cuts the output short
	return output, ctx.Err() == nil
}

// recordedMutator changes the functions that a recording reaches.
func (b *bench) recordedMutator(w *workload, recording string) (*mutator, error) {
	z := &mutator{Rand: rand.New(rand.NewPCG(1, uint64(len(w.name))))}
	data, err := capture(exec.Command(b.wopt, "profile", w.path, "--recording", recording, "-o", "-"))
	if err != nil {
		return nil, err
	}
	if z.profile, err = profiledata.Parse(data); err != nil {
		return nil, err
	}
	if z.binary, err = os.ReadFile(w.path); err == nil {
		z.decoded, err = wasm.Decode(z.binary)
	}
	return z, err
}
