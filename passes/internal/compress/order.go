// Package compress makes choices that cost no bytes, or few, in the way that
// suits a compressor, which gains from repeats that are long and near.
package compress

import (
	"encoding/binary"
	"math"
	"slices"

	"wopt/internal/dense"
	"wopt/internal/stackcode"
	"wopt/passes/pass"
	"wopt/wasm"
)

const (
	gramBytes = 6
	// maxHolders ignores an n-gram that more functions hold: one of them is in the compressor's window anyway.
	maxHolders = 200
	// fade is how much a function's pull, its similarity to those just placed, decays with each one.
	fade = 0.7
	// leastPull is where a function stops being a candidate for the next place.
	leastPull = 1.0 / 256
)

// OrderFuncs puts each function after those that it shares most bytes with.
func OrderFuncs(c *pass.Context, m *wasm.Module) error {
	imports := m.NumImports(wasm.FuncSpace)
	o := newOrderer(m)
	to := make([]uint32, len(m.Funcs))
	for n, unplaced := 0, wasm.FuncIdx(0); n < len(m.Funcs); n++ {
		f, ok := o.nearest()
		if !ok || n < imports {
			for o.placed[unplaced] {
				unplaced++
			}
			f = unplaced
		}
		to[f] = uint32(n)
		o.place(f)
	}
	c.Serial().Count("order/module")
	return stackcode.Renumber(c, m, &wasm.Renumbering{wasm.FuncSpace: to})
}

// gramID numbers an n-gram, a short string of bytes.
type gramID uint32

type orderer struct {
	grams      [][]gramID
	holders    dense.Groups[gramID, wasm.FuncIdx]
	placed     []bool
	pull       []float64 // what a function shares with those placed last
	candidates []wasm.FuncIdx
}

func newOrderer(m *wasm.Module) *orderer {
	o := &orderer{grams: make([][]gramID, len(m.Funcs)), placed: make([]bool, len(m.Funcs)), pull: make([]float64, len(m.Funcs))}
	numbers := map[uint32]gramID{}
	for f := range m.Funcs {
		for _, hash := range sample(m.Funcs[f].Body) {
			g, ok := numbers[hash]
			if !ok {
				g, numbers[hash] = gramID(len(numbers)), gramID(len(numbers))
			}
			o.grams[f] = append(o.grams[f], g)
			o.holders.Add(g, wasm.FuncIdx(f))
		}
	}
	o.holders.Seal(len(numbers))
	return o
}

// sample returns the hashes of half of a body's grams, the same half in every body.
func sample(body []byte) []uint32 {
	var hashes []uint32
	for ; len(body) >= 8; body = body[1:] {
		if hash := binary.LittleEndian.Uint64(body) << (64 - 8*gramBytes) * multiplier; hash>>63 == 0 {
			hashes = append(hashes, uint32(hash>>31))
		}
	}
	slices.Sort(hashes)
	return slices.Compact(hashes)
}

const multiplier = 0x9e3779b97f4a7c15

func (o *orderer) place(f wasm.FuncIdx) {
	o.placed[f] = true
	for _, g := range o.grams[f] {
		holders := o.holders.Of(g)
		if len(holders) > maxHolders {
			continue
		}
		for _, other := range holders {
			if o.pull[other] == 0 {
				o.candidates = append(o.candidates, other)
			}
			o.pull[other] += 1 / float64(len(holders))
		}
	}
}

// nearest returns the unplaced function with the most pull for its size, and lets all pulls fade.
func (o *orderer) nearest() (best wasm.FuncIdx, ok bool) {
	most := 0.0
	o.candidates = slices.DeleteFunc(o.candidates, func(f wasm.FuncIdx) bool {
		if o.placed[f] || o.pull[f] < leastPull {
			o.pull[f] = 0
			return true
		}
		if pull := o.pull[f] / math.Sqrt(float64(len(o.grams[f])+10)); pull > most {
			best, most = f, pull
		}
		o.pull[f] = float64(o.pull[f] * fade)
		return false
	})
	return best, most > 0
}
