package main

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"wopt/internal/format/input"
)

// peerFeatures respells the features that wasm-opt names otherwise.
var peerFeatures = strings.NewReplacer(
	"nontrapping-fptoint", "nontrapping-float-to-int", "simd128", "simd", "atomics", "threads",
	"exnref", "exception-handling", "function-references", "gc",
)

// inferManifest describes a plain folder of modules. One with a .stdout file
// beside it can be run; any other counts as shipped.
func inferManifest(dir string) ([]record, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	var manifest []record
	for _, entry := range entries {
		name, ok := strings.CutSuffix(entry.Name(), ".wasm")
		if !ok {
			continue
		}
		data, readErr := os.ReadFile(filepath.Join(dir, entry.Name()))
		_, features, err := input.Module(data)
		if err := cmp.Or(readErr, err); err != nil {
			return nil, fmt.Errorf("%s: %w", entry.Name(), err)
		}
		k := kindShipped
		if exists(filepath.Join(dir, name+".stdout")) {
			k = kindRun
		}
		list := peerFeatures.Replace(strings.Join(features.Names(), ","))
		manifest = append(manifest, record{"name": name, "kind": string(k), "features": list})
	}
	if manifest == nil {
		return nil, fmt.Errorf("%s holds no .wasm file; name another folder with -corpus", dir)
	}
	return manifest, nil
}
