package fuzz

import (
	"math/rand/v2"

	"wopt/internal/format/profiledata"
	"wopt/wasm"
)

// inventProfile returns counts for a valid module that no run could give. They must not change its behaviour.
func inventProfile(module []byte, seed uint64) []byte {
	m, _ := wasm.Decode(module)
	r, file := rand.New(rand.NewPCG(seed, 2)), profiledata.New(module)
	var code wasm.Code
	// With counts of one size, most code is hot, and functions seem to be entered through tables.
	even := r.IntN(2) == 0
	for f := m.NumImports(wasm.FuncSpace); f < len(m.Funcs); f++ {
		_ = code.Decode(&m.Funcs[f])
		most := uint64(1) << (r.IntN(2) * 62)
		fn := profiledata.Func{Index: uint32(f), Calls: 1 + r.Uint64N(most)}
		if even {
			most, fn.Calls = 16, 64+r.Uint64N(256)
		}
		for _, in := range code.Instrs[1:] {
			if r.IntN(8) == 0 || even && fn.Blocks == nil {
				fn.Blocks = append(fn.Blocks, profiledata.Block{Offset: in.Pos - m.Funcs[f].Offset, Count: r.Uint64N(most) >> (r.IntN(3) * 32)})
			}
		}
		file.Functions = append(file.Functions, fn)
	}
	return file.Encode()
}
