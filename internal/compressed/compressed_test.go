package compressed_test

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"

	"wopt/internal/compressed"
)

func TestLarger(t *testing.T) {
	noise := make([]byte, 80_000)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	far := slices.Concat(noise[:40_000], noise[:40_000]) // the repeat is beyond gzip's window
	for name, c := range map[string]struct {
		a, b   []byte
		larger bool
	}{
		"equal":             {noise[:900], noise[:900], false},
		"longer, but plain": {bytes.Repeat(noise[:90], 90), noise[:900], false},
		"shorter, but not":  {noise[:900], bytes.Repeat(noise[:90], 90), true},
		"only after gzip":   {far, noise[:60_000], true},
		"only after brotli": {noise[:60_000], far, true},
	} {
		if got, err := compressed.Larger(t.Context(), c.a, c.b); err != nil || got != c.larger {
			t.Errorf("%s: %v, %v", name, got, err)
		}
	}
}
