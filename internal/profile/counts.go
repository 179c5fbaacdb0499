// Package profile maps the execution counts of a stored profile onto a module, for the passes to consult.
package profile

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"wopt/internal/debuginfo/position"
	"wopt/internal/format/profiledata"
	"wopt/wasm"
)

// hotShare is the share of all instructions run that the hot code accounts for.
const hotShare = 0.998

// Counts is a profile laid over its module. Code finds its counts by Instr.Pos
// and a function by its Origin, so they follow both through the passes.
//
// A nil *Counts is no profile: nothing is hot, and nothing is cold.
type Counts struct {
	// Positions holds the positions that are not offsets, in a run that has any.
	Positions *position.Table

	at      []float32  // by position
	funcs   []activity // by index in the input
	hot     float32    // the least count of hot code
	average float32    // over all instructions of the input
}

type activity struct{ calls, direct, highest float32 }

// stretch is some instructions with one count.
type stretch struct {
	count  float32
	length int
}

// Place lays f over m, which must be as it was decoded, but for its positions.
// Where instructions share a position, the highest count stands for them all.
func Place(f *profiledata.File, m *wasm.Module) (*Counts, error) {
	c := &Counts{funcs: make([]activity, len(m.Funcs))}
	p := placer{Counts: c}
	for i := range m.Funcs {
		if fn := &m.Funcs[i]; fn.Import == nil {
			p.end, p.idleBytes = int(fn.Offset)+len(fn.Body), p.idleBytes+len(fn.Body)
		}
	}
	c.at = make([]float32, p.end)
	for i, counted := range f.Functions {
		switch {
		case int(counted.Index) >= len(m.Funcs) || m.Funcs[counted.Index].Import != nil:
			return nil, fmt.Errorf("the module defines no function %d", counted.Index)
		case i > 0 && counted.Index <= f.Functions[i-1].Index:
			return nil, fmt.Errorf("function %d is out of order", counted.Index)
		}
		if err := p.place(counted, m.Funcs[counted.Index]); err != nil {
			return nil, fmt.Errorf("function %d: %w", counted.Index, err)
		}
	}
	if !p.findHot() {
		return nil, errors.New("every count is zero")
	}
	return c, nil
}

type placer struct {
	*Counts
	code      wasm.Code
	stretches []stretch
	end       int // of the last body
	idleBytes int // of the bodies that have no counts
}

func (p *placer) place(counted profiledata.Func, fn wasm.Func) error {
	shared := fn.Positions
	fn.Positions = nil
	if err := p.code.Decode(&fn); err != nil {
		return err
	}
	p.idleBytes -= len(fn.Body)
	calls, blocks := float32(counted.Calls), counted.Blocks
	p.stretches = append(p.stretches, stretch{count: calls, length: 1}) // entering takes time too
	highest := calls
	for i, in := range p.code.Instrs {
		if len(blocks) > 0 && blocks[0].Offset == in.Pos-fn.Offset {
			p.stretches, blocks = append(p.stretches, stretch{count: float32(blocks[0].Count)}), blocks[1:]
		}
		if shared != nil {
			in.Pos = shared[i]
		}
		s := &p.stretches[len(p.stretches)-1]
		if in.Op != wasm.Block && in.Op != wasm.End { // these take no time
			s.length++
		}
		if in.Op == wasm.Call || in.Op == wasm.ReturnCall {
			p.funcs[in.Func()].direct += s.count
		}
		p.at[in.Pos], highest = max(p.at[in.Pos], s.count), max(highest, s.count)
	}
	if len(blocks) > 0 {
		return fmt.Errorf("offset %d is out of order, or no instruction starts there", blocks[0].Offset)
	}
	p.funcs[counted.Index].calls, p.funcs[counted.Index].highest = calls, highest
	return nil
}

// findHot sets the average and the hot count. It reports whether anything ran.
func (p *placer) findHot() bool {
	const bytesPerInstr = 2
	// The conversions keep a product from being fused with its sum, as some machines would.
	work := func(s stretch) float64 { return float64(float64(s.count) * float64(s.length)) }
	slices.SortStableFunc(p.stretches, func(a, b stretch) int { return cmp.Compare(b.count, a.count) })
	total, instrs := 0.0, p.idleBytes/bytesPerInstr
	for _, s := range p.stretches {
		total, instrs = total+work(s), instrs+s.length
	}
	left := float64(total * hotShare)
	for _, s := range p.stretches {
		if left > 0 && s.count > 0 {
			p.hot, left = s.count, left-work(s)
		}
	}
	p.average = float32(total / float64(instrs))
	return total > 0
}

// At returns how often the instruction at pos ran, over all copies that the
// passes have made of it. It is false for one that a pass made up.
func (c *Counts) At(pos uint32) (count float32, known bool) {
	if c == nil {
		return 0, false
	}
	if pos = c.Positions.Plain(pos); pos == 0 || int(pos) >= len(c.at) {
		return 0, false
	}
	return c.at[pos], true
}

// Calls returns how often fn was called. It is false for a function that a pass made.
func (c *Counts) Calls(fn *wasm.Func) (count float32, known bool) {
	if c == nil || !fn.Origin.Known {
		return 0, false
	}
	return c.funcs[fn.Origin.Index].calls, true
}

// IndirectCalls returns how often fn was entered other than by a direct call.
func (c *Counts) IndirectCalls(fn *wasm.Func) float32 {
	if calls, known := c.Calls(fn); known {
		return max(calls-c.funcs[fn.Origin.Index].direct, 0)
	}
	return 0
}

// Heat returns a count as a multiple of the average instruction's.
func (c *Counts) Heat(count float32) float32 { return count / c.average }

// IsHot reports whether code that ran count times is hot.
func (c *Counts) IsHot(count float32) bool { return c != nil && count >= c.hot }

// HoldsHot reports whether any of fn's own code is hot.
func (c *Counts) HoldsHot(fn *wasm.Func) bool {
	return c != nil && fn.Origin.Known && c.IsHot(c.funcs[fn.Origin.Index].highest)
}
