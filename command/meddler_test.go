//go:build endtoend

package command_test

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"wopt/check"
	"wopt/internal/testing/gen"
	"wopt/internal/testing/testenv"
	"wopt/wasm"
)

var recordedModules = flag.Uint64("recorded", 12, "how many generated modules to record")

// port is an import or an export, as meddler.cjs reads it.
type port struct {
	Module  string          `json:"module"`
	Name    string          `json:"name"`
	Kind    wasm.ExternKind `json:"kind"`
	Types   []string        `json:"types"`
	Results []string        `json:"results"`
	Min     uint64          `json:"min"`
	Max     *uint64         `json:"max"`
	Wide    bool            `json:"wide"`
	Mutable bool            `json:"mutable"`
}

func typeNames(types ...wasm.ValType) []string {
	names := []string{}
	for _, t := range types {
		names = append(names, t.String())
	}
	return names
}

func portOf(m *wasm.Module, module, name string, kind wasm.ExternKind, index uint32) port {
	p := port{Module: module, Name: name, Kind: kind}
	var limits wasm.Limits
	switch kind {
	case wasm.ExternFunc:
		t := m.FuncType(wasm.FuncIdx(index))
		p.Types, p.Results = typeNames(t.Params...), typeNames(t.Results...)
	case wasm.ExternTable:
		p.Types, limits = typeNames(m.Tables[index].Type), m.Tables[index].Limits
	case wasm.ExternMemory:
		limits = m.Memories[index].Limits
	case wasm.ExternGlobal:
		p.Types, p.Mutable = typeNames(m.Globals[index].Type), m.Globals[index].Mutable
	case wasm.ExternTag:
		p.Types = typeNames(m.TagType(wasm.TagIdx(index)).Params...)
	}
	if p.Min, p.Wide = limits.Min, limits.Is64; limits.HasMax {
		p.Max = &limits.Max
	}
	return p
}

func describeInterface(m *wasm.Module) string {
	imports, exports := []port{}, []port{}
	for kind := wasm.ExternFunc; kind <= wasm.ExternTag; kind++ {
		for index := range uint32(m.NumImports(kind.Space())) {
			from := m.ImportOf(kind.Space(), index)
			imports = append(imports, portOf(m, from.Module, from.Name, kind, index))
		}
	}
	for _, e := range m.Exports {
		exports = append(exports, portOf(m, "", e.Name, e.Kind, e.Index))
	}
	data, _ := json.Marshal(map[string][]port{"imports": imports, "exports": exports})
	return string(data)
}

// A generated module behaves alike when recorded, does in the replay what it did, and so does wopt's output.
func TestRecordingGeneratedModules(t *testing.T) {
	node := testenv.Node(t)
	var tried, replayed atomic.Uint64
	t.Cleanup(func() {
		if 2*replayed.Load() < tried.Load() {
			t.Errorf("only %d modules of %d were replayed", replayed.Load(), tried.Load())
		}
	})
	for seed := range *recordedModules {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			tried.Add(1)
			if recordGenerated(t, node, gen.Module(seed, []wasm.Features{gen.Runnable, wasm.AllFeatures &^ wasm.FeatureWideArithmetic}[seed%2])) {
				replayed.Add(1)
			}
		})
	}
}

func recordGenerated(t *testing.T, node string, m *wasm.Module) (replayed bool) {
	dir := t.TempDir()
	module, optimized := write(t, dir, "m.wasm", string(m.Encode(wasm.EncodeOptions{}))), filepath.Join(dir, "m.opt.wasm")
	host := []string{filepath.Join("testdata", "hosts", "meddler.cjs"), module, write(t, dir, "m.json", describeInterface(m))}
	ctx, cancel := context.WithTimeout(t.Context(), 5*time.Second)
	defer cancel()
	want, err := exec.CommandContext(ctx, node, host...).Output()
	if err != nil {
		t.Log("JavaScript cannot give it its imports, or it does not start or end:", err)
		return false
	}
	code, got, stderr := run(t, append([]string{"wopt", "record", module, "--", node}, host...)...)
	if code != 0 && strings.Contains(stderr, "cannot be recorded") && !strings.Contains(stderr, "the recorder failed") {
		t.Log(stderr)
		return false
	}
	if code != 0 || got != string(want) {
		t.Fatalf("exit %d: recorded, the host prints\n%s%s\nnot\n%s", code, got, stderr, want)
	}
	mustRun(t, "wopt", module, "-O3", "--no-check")
	report := replay(t, module, optimized, filepath.Join(dir, "m.recording"))
	if report.Verdict == check.Inconclusive && (strings.Contains(report.Reason, "bits of a NaN") || strings.Contains(report.Reason, "out of stack")) {
		t.Log(report)
	} else if report.Verdict != check.NoDifference {
		t.Error(report)
	}
	return report.Verdict == check.NoDifference
}
