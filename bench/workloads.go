package main

import (
	"cmp"
	"crypto/sha256"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"wopt/internal/format/input"
)

//go:embed workload.mjs
var workloadScript []byte

// packages are what workload.mjs uses, and z3, which is only optimized.
var packages = []string{
	"sql.js@1.17.0", "vscode-oniguruma@2.0.1", "@jsquash/jpeg@1.6.0", "@jsquash/png@3.1.1", "@dprint/toml@0.8.0", "@dprint/formatter@0.6.0",
	"sh-syntax@0.7.0", "@vscode/tree-sitter-wasm@0.3.1", "@resvg/resvg-wasm@2.6.2", "wasmoon@1.16.0", "quickjs-emscripten@0.32.0",
	"esbuild-wasm@0.28.2", "@electric-sql/pglite@0.6.4", "z3-solver@5.2.0",
}

// packaged holds the modules that are not in the corpus, by their paths in node_modules.
var packaged = map[string]string{
	"grammar":     "@vscode/tree-sitter-wasm/wasm/tree-sitter-javascript.wasm",
	"cpp-grammar": "@vscode/tree-sitter-wasm/wasm/tree-sitter-cpp.wasm",
	"lua":         "wasmoon/dist/glue.wasm",
	"quickjs":     "@jitl/quickjs-wasmfile-release-asyncify/dist/emscripten-module.wasm",
	"pglite":      "@electric-sql/pglite/dist/pglite.wasm",
	"z3":          "z3-solver/build/z3-built.wasm",
}

var (
	npmWorkloads = []string{"sqljs", "oniguruma", "mozjpeg", "squoosh-png", "dprint-toml", "sh-syntax", "tree-sitter", "resvg", "grammar", "lua", "quickjs"}
	gcWorkloads  = []string{"dart-json", "dart-ray", "kt-coll", "kt-async"}
	// A replay of one of these takes minutes.
	largeWorkloads = []string{"esbuild", "pglite"}
)

const (
	kindPackaged kind = "packaged"
	kindGC       kind = "gc"
)

// workload is a module, and a script that runs it in its real host.
type workload struct {
	*module
	script []string // a command that takes a file to use as the module
}

func (w *workload) command(file string) []string { return append(slices.Clone(w.script), file) }

// installPackages returns a folder in the user's cache that has the packages, and workload.mjs.
func installPackages() (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	key := sha256.Sum256(fmt.Append(nil, packages))
	folder := filepath.Join(cache, "wopt-bench", fmt.Sprintf("packages-%x", key[:8]))
	script := filepath.Join(folder, "workload.mjs")
	if !exists(script) {
		args := []string{"install", "--loglevel=error", "--no-audit", "--no-fund", "--ignore-scripts", "--prefix", folder}
		if _, err := capture(exec.Command("npm", append(args, packages...)...)); err != nil {
			return "", err
		}
	}
	return folder, os.WriteFile(script, workloadScript, 0o666)
}

// workloads returns those that -m names, or else the usual ones.
func (b *bench) workloads(usual ...[]string) ([]*workload, error) {
	folder, err := installPackages()
	if err != nil {
		return nil, err
	}
	names := slices.Concat(usual...)
	if b.modules != "" {
		names = strings.Split(b.modules, ",")
	}
	var list []*workload
	for _, name := range names {
		w := &workload{&module{name: name}, []string{b.node, filepath.Join(folder, "workload.mjs"), name}}
		switch i := slices.IndexFunc(b.all, func(m *module) bool { return m.name == name }); {
		case i >= 0:
			w.module = b.all[i]
		case slices.Contains(gcWorkloads, name):
			gc := b.gcFolder()
			w.kind, w.path, w.script[1] = kindGC, filepath.Join(gc, name+".wasm"), filepath.Join(gc, "run.mjs")
		case packaged[name] != "":
			w.kind, w.path = kindPackaged, filepath.Join(folder, "node_modules", packaged[name])
			data, errRead := os.ReadFile(w.path)
			_, features, err := input.Module(data)
			if err := cmp.Or(errRead, err); err != nil {
				return nil, err
			}
			w.features = strings.Fields(peerFeatures.Replace(strings.Join(features.Names(), " ")))
		default:
			return nil, errors.New("no workload is called " + name)
		}
		list = append(list, w)
	}
	return list, nil
}

// recordCommand returns the command that records another, and where the recording goes.
func (b *bench) recordCommand(w *workload, command []string) (args []string, recording string) {
	recording = filepath.Join(b.scratch, w.name+".recording")
	return append([]string{b.wopt, "record", "-q", w.path, "-o", recording, "--"}, command...), recording
}

// record returns a recording of a workload, and what it printed.
func (b *bench) record(w *workload) (recording string, printed []byte, err error) {
	args, recording := b.recordCommand(w, w.command(w.path))
	printed, err = capture(exec.Command(args[0], args[1:]...))
	return recording, printed, err
}
