package gen

import (
	"bytes"
	"testing"

	"wopt/wasm"
)

func encoded(seed uint64, allowed wasm.Features) []byte {
	return Module(seed, allowed).Encode(wasm.EncodeOptions{})
}

func TestModulesAreValidAndKeepToTheirFeatures(t *testing.T) {
	for seed := range uint64(3000) {
		allowed := []wasm.Features{Runnable, wasm.AllFeatures, 0}[seed%3]
		m, err := wasm.Decode(encoded(seed, allowed))
		if err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
		used, err := wasm.Validate(m)
		if err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
		if !allowed.Has(used) {
			t.Fatalf("seed %d uses %v", seed, used&^allowed)
		}
	}
}

func TestModulesOfObjectsAreValid(t *testing.T) {
	for seed := range uint64(1000) {
		if used, err := wasm.Validate(Objects(seed)); err != nil || !used.Has(wasm.FeatureGC) {
			t.Fatalf("seed %d uses %v: %v", seed, used, err)
		}
	}
}

func TestSeedDecidesTheModule(t *testing.T) {
	for seed := range uint64(50) {
		first := encoded(seed, wasm.AllFeatures)
		if !bytes.Equal(first, encoded(seed, wasm.AllFeatures)) {
			t.Errorf("seed %d gives two modules", seed)
		}
		if bytes.Equal(first, encoded(seed+1, wasm.AllFeatures)) {
			t.Errorf("seeds %d and %d give one module", seed, seed+1)
		}
	}
}

func TestNearlyEveryOpIsWritten(t *testing.T) {
	unwritten := map[wasm.Op]bool{wasm.MemoryAtomicWait32: true, wasm.MemoryAtomicWait64: true}
	var (
		seen [wasm.NumOps]bool
		code wasm.Code
	)
	for seed := range uint64(8000) {
		for _, fn := range Module(seed, wasm.AllFeatures).Funcs {
			if err := code.Decode(&fn); err != nil {
				t.Fatal(err)
			}
			for _, in := range code.Instrs {
				seen[in.Op] = true
			}
		}
	}
	for op := wasm.Op(1); op < wasm.NumOps; op++ {
		if !seen[op] && !unwritten[op] {
			t.Errorf("no module holds %v", op)
		}
	}
}
