package recorder

import (
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"wopt/internal/format/recording"
	"wopt/internal/format/section"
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

func (c *Copy) plan() *plan {
	module := section.Filter(c.original, func(string) bool { return false })
	p := &plan{
		Mark: fmt.Sprintf("wopt.record.%x", recording.IdentityOf(module)), Size: len(module), Journal: c.Journal,
		Strings: recording.UsesStrings(c.source), Shadows: []string{}, State: c.state,
		Modules: map[string][]byte{"module": module, "copy": c.Binary, "shadow": c.Shadow},
	}
	for i := range c.Shadows {
		p.Shadows = append(p.Shadows, ShadowName(i))
	}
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
func (c *Copy) ForNode(folder string) (option string, err error) {
	p, path := c.plan(), filepath.Join(folder, "record.cjs")
	for name, module := range p.Modules {
		err = errors.Join(err, os.WriteFile(filepath.Join(folder, name+".wasm"), module, 0o600))
	}
	p.Folder, p.Modules = folder, nil
	quoted := strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(path)
	return `--require "` + quoted + `"`, errors.Join(err, os.WriteFile(path, p.script("node"), 0o600))
}
