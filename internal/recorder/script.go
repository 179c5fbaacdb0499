package recorder

import (
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"wopt/internal/format/recording"
	"wopt/wasm"
)

//go:embed js/*.js
var scripts embed.FS

// plan is what the scripts know of the module; hooks.js describes it.
type plan struct {
	Mark    string            `json:"mark"`
	Size    int               `json:"size"`
	Journal string            `json:"journal"`
	Shadows []string          `json:"shadows"`
	Strings bool              `json:"strings"`
	State   [][2]string       `json:"state"`
	Folder  string            `json:"folder"`
	Modules map[string][]byte `json:"modules"`
}

func (m *Module) plan() *plan {
	p := &plan{
		Mark: fmt.Sprintf("wopt.record.%x", m.identity), Size: len(m.binary), Journal: "wopt.journal",
		Strings: recording.UsesStrings(m.source), State: m.state,
	}
	var fast, portable []byte
	var wait sync.WaitGroup
	wait.Go(func() { portable, p.Shadows = m.copy(p.Journal, false) })
	fast, _ = m.copy(p.Journal, true)
	wait.Wait()
	p.Modules = map[string][]byte{"module": m.binary, "fast": fast, "portable": portable, "shadow": shadowModule().Encode(wasm.EncodeOptions{})}
	return p
}

// script returns the recorder for one platform, as a single script that defines no global.
func (p *plan) script(platform string) []byte {
	out := []byte("(() => {\n\"use strict\";\n")
	for _, name := range []string{"journal", "hooks", platform} {
		source, _ := scripts.ReadFile("js/" + name + ".js") // it is embedded
		out = append(out, source...)
	}
	argument, _ := json.Marshal(p) // no field can fail to marshal
	return fmt.Appendf(out, "start(%s);\n})();\n", argument)
}

// ForNode puts what Node needs in a working folder, and returns what to add to NODE_OPTIONS.
func (m *Module) ForNode(folder string) (option string, err error) {
	p, path := m.plan(), filepath.Join(folder, "record.cjs")
	for name, module := range p.Modules {
		err = errors.Join(err, os.WriteFile(filepath.Join(folder, name+".wasm"), module, 0o600))
	}
	p.Folder, p.Modules = folder, nil
	quoted := strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(path)
	return `--require "` + quoted + `"`, errors.Join(err, os.WriteFile(path, p.script("node"), 0o600))
}
