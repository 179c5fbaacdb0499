package command_test

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"wopt/check"
	"wopt/internal/format/profiledata"
)

// released returns the path of a file that users of the first release may have stored.
// testdata/released/README.md says how each was made.
func released(name string) string { return filepath.Join("testdata", "released", name) }

func TestReleasedScenarios(t *testing.T) {
	// This module differs only on bytes over 127, which the scenarios write to a page that they add.
	signed := write(t, t.TempDir(), "signed.wat", strings.Replace(read(t, released("lib.wat")), "load8_u", "load8_s", 1))
	for _, name := range []string{"saved.scenario.json", "full.scenario.json"} {
		mustRun(t, "wopt", "check", released("lib.wasm"), released("lib.wat"), "--calls=0", "--scenario", released(name))
		code, stdout, stderr := run(t, "wopt", "check", released("lib.wasm"), signed, "--calls=0", "--scenario", released(name))
		if code != 1 || !strings.Contains(stdout, "sum(65536, 5)") {
			t.Errorf("%s: exit %d\n%s%s", name, code, stdout, stderr)
		}

		stored := []byte(read(t, released(name)))
		scenario, err := check.ParseScenario(stored)
		if err != nil {
			t.Fatal(err)
		}
		wantWhole(t, stored, scenario.Encode())
	}
}

func TestReleasedProfile(t *testing.T) {
	path := released("lib.profile.json")
	stderr := mustRun(t, "wopt", released("lib.wasm"), "-Os", "--profile", path, "-o", filepath.Join(t.TempDir(), "out.wasm"))
	if strings.Contains(stderr, "warning") {
		t.Error(stderr)
	}
	profile, err := profiledata.Parse([]byte(read(t, path)))
	if err != nil {
		t.Fatal(err)
	}
	wantWhole(t, []byte(read(t, path)), profile.Encode())
}

func TestReleasedSymbolMap(t *testing.T) {
	_, stdout, _ := run(t, "wopt", "size", released("lib.wasm"), "--symbol-map", released("lib.symbols"))
	wantText(t, stdout, " 9  scale\n") // it is not exported, so only the map names it
}

// wantWhole requires that what was read from a JSON file and written again holds all of its values.
func wantWhole(t *testing.T, stored, again []byte) {
	t.Helper()
	var old, now any
	if json.Unmarshal(stored, &old) != nil || json.Unmarshal(again, &now) != nil || !holdsAll(now, old) {
		t.Errorf("%s\ncame back as\n%s", stored, again)
	}
}

func holdsAll(now, old any) bool {
	switch old := old.(type) {
	case map[string]any:
		fields, _ := now.(map[string]any)
		for name, value := range old {
			if name != "version" && !holdsAll(fields[name], value) {
				return false
			}
		}
		return true
	case []any:
		items, _ := now.([]any)
		return slices.EqualFunc(items, old, holdsAll)
	}
	return fmt.Sprint(now) == fmt.Sprint(old) // an argument may be a number or a string
}
