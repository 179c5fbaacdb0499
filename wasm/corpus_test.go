package wasm_test

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"wopt/internal/testing/testenv"
	"wopt/wasm"
)

type corpusModule struct {
	name string
	data []byte
}

// coreModules returns the corpus without its components.
func coreModules(t testing.TB) (modules []corpusModule) {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join(testenv.Shared(t, "corpus"), "*.wasm"))
	if err != nil || len(paths) == 0 {
		t.Fatalf("no corpus modules: %v", err)
	}
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		if !wasm.IsComponent(data) {
			modules = append(modules, corpusModule{filepath.Base(path), data})
		}
	}
	return modules
}

func load(data []byte) (*wasm.Module, wasm.Features, error) {
	m, err := wasm.Decode(data)
	if err != nil {
		return nil, 0, err
	}
	features, err := wasm.Validate(m)
	return m, features, err
}

// checkRoundTrip checks that a valid module's encoding is valid, uses the same
// features, is no longer than the original, and encodes to itself.
func checkRoundTrip(t *testing.T, m *wasm.Module, features wasm.Features, size int) {
	t.Helper()
	options := wasm.EncodeOptions{Names: true}
	encoded := m.Encode(options)
	again, featuresAgain, err := load(encoded)
	if err != nil {
		t.Fatalf("the encoding is refused: %v", err)
	}
	if featuresAgain != features {
		t.Errorf("features were %v and are now %v", features, featuresAgain)
	}
	if len(encoded) > size {
		t.Errorf("%d bytes became %d", size, len(encoded))
	}
	if !bytes.Equal(again.Clone().Encode(options), encoded) {
		t.Error("the second encoding differs from the first")
	}
}

func TestCorpusRoundTrip(t *testing.T) {
	for _, c := range coreModules(t) {
		t.Run(c.name, func(t *testing.T) {
			m, features, err := load(c.data)
			if err != nil {
				t.Fatal(err)
			}
			t.Log(features)
			checkRoundTrip(t, m, features, len(c.data))
		})
	}
}

// BenchmarkValidate counts bytes of code. Run it with -cpu 1 for the speed of one core.
func BenchmarkValidate(b *testing.B) {
	var modules []*wasm.Module
	size := 0
	for _, c := range coreModules(b) {
		m, err := wasm.Decode(c.data)
		if err != nil {
			b.Fatal(err)
		}
		modules = append(modules, m)
		for i := range m.Funcs {
			size += len(m.Funcs[i].Body)
		}
	}
	b.SetBytes(int64(size))
	b.ReportAllocs()
	for b.Loop() {
		for _, m := range modules {
			if _, err := wasm.Validate(m); err != nil {
				b.Fatal(err)
			}
		}
	}
}
