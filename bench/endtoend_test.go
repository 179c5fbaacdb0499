//go:build endtoend

package main

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

func TestEachFaultCompiles(t *testing.T) {
	for _, f := range faults {
		path, source, err := f.plant("..")
		if err != nil {
			t.Fatal(err)
		}
		planted, overlay := filepath.Join(t.TempDir(), "planted.go"), filepath.Join(t.TempDir(), "overlay.json")
		replace, _ := json.Marshal(map[string]map[string]string{"Replace": {path: planted}})
		if os.WriteFile(planted, []byte(source), 0o666) != nil || os.WriteFile(overlay, replace, 0o666) != nil {
			t.Fatal("cannot write the overlay")
		}
		if _, err := capture(exec.Command("go", "build", "-overlay", overlay, filepath.Dir(path))); err != nil {
			t.Errorf("%s: %v", f.what, err)
		}
	}
}
