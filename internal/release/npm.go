package main

import (
	"cmp"
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"

	"wopt"
)

// npmSource is the folder of the main package's JavaScript.
const npmSource = "internal/release/npm"

// manifest is a package.json.
type manifest struct {
	Name        string `json:"name"`
	Version     string `json:"version"`
	Description string `json:"description"`
	License     string `json:"license"`

	OS              []string `json:"os,omitempty"`
	CPU             []string `json:"cpu,omitempty"`
	PreferUnplugged bool     `json:"preferUnplugged,omitempty"` // Yarn must not leave a program inside a zip

	Bin                  map[string]string `json:"bin,omitempty"`
	Main                 string            `json:"main,omitempty"`
	Types                string            `json:"types,omitempty"`
	Engines              map[string]string `json:"engines,omitempty"`
	OptionalDependencies map[string]string `json:"optionalDependencies,omitempty"`
}

// nodeNames returns what Node calls the target's system and processor.
func (t target) nodeNames() (system, cpu string) {
	names := map[string]string{"windows": "win32", "amd64": "x64", "386": "ia32"}
	return cmp.Or(names[t.goos], t.goos), cmp.Or(names[t.goarch], t.goarch)
}

func (t target) npmName() string {
	system, cpu := t.nodeNames()
	return "@wopt/" + system + "-" + cpu
}

// platformPackage holds one native build. npm installs it only on a machine that it fits.
func platformPackage(b *build) (artifact, error) {
	system, cpu := b.nodeNames()
	program := b.program
	program.name = "bin/" + program.name
	return npmPackage(manifest{
		Name: b.npmName(), Description: "The " + system + " " + cpu + " build of wopt", OS: []string{system}, CPU: []string{cpu},
	}, append(slices.Clip(b.licences), program))
}

// mainPackage holds the command, the API and the WASI build. It offers each of the targets' packages, and has no install script.
func mainPackage(fallback *build, targets []target) (artifact, error) {
	m := manifest{
		Name: "wopt", Description: "A WebAssembly optimizer that checks its output",
		Bin: map[string]string{"wopt": "cli.js"}, Main: "index.js", Types: "api.d.ts",
		Engines: map[string]string{"node": ">=20"}, OptionalDependencies: map[string]string{},
	}
	for _, t := range targets {
		if t != wasi {
			m.OptionalDependencies[t.npmName()] = wopt.Version
		}
	}
	scripts, err := readEntries(npmSource + "/*")
	if err != nil {
		return artifact{}, err
	}
	for i, e := range scripts {
		if scripts[i].name = filepath.Base(e.name); scripts[i].name == m.Bin["wopt"] {
			scripts[i].mode = 0o755
		}
	}
	manual, err := readManual()
	if err != nil {
		return artifact{}, err
	}
	return npmPackage(m, slices.Concat(scripts, manual, fallback.licences, []entry{fallback.program}))
}

// npmPackage returns a tarball, named as npm pack would name it.
func npmPackage(m manifest, entries []entry) (artifact, error) {
	m.Version, m.License, m.PreferUnplugged = wopt.Version, "Apache-2.0", true
	text, err := json.MarshalIndent(m, "", "  ")
	if err != nil {
		return artifact{}, err
	}
	data, err := tarred("package", append([]entry{{"package.json", append(text, '\n'), 0o644}}, entries...))
	return artifact{strings.NewReplacer("@", "", "/", "-").Replace(m.Name) + "-" + m.Version + ".tgz", data}, err
}
