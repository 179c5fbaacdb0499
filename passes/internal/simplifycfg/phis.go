package simplifycfg

import (
	"cmp"
	"slices"

	"wopt/internal/dense"
	"wopt/ir"
)

// maxSweeps bounds the search for parameters that always hold one value. It needs about two more than loops nest deep.
const maxSweeps = 24

// replaceParams is phi simplification. It replaces each parameter that always holds one other value, and
// each that repeats another of its block. It first takes every parameter to hold
// nothing, so that a cycle of them which only passes one value round is found too.
func (c *cleaner) replaceParams() {
	f := c.f
	c.same = dense.Cleared(c.same, f.NumValues())
	for _, p := range f.Params(ir.Entry) {
		c.same[p] = p
	}
	settled := false
	for sweep := 0; sweep < maxSweeps && !settled; sweep++ {
		settled = true
		for _, b := range f.Blocks()[1:] {
			for i, p := range f.Params(b) {
				if c.same[p] != p && !c.merge(b, i, p) {
					settled = false
				}
			}
		}
	}
	for _, b := range f.Blocks()[1:] {
		c.hashes = c.hashes[:0]
		for _, p := range f.Params(b) {
			if settled && c.same[p] != p {
				f.Replace(p, c.same[p])
				c.w.Count("cleanup/one-value parameter")
			} else {
				c.hashes = append(c.hashes, hashed{param: p})
			}
		}
		if len(c.hashes) > 1 {
			c.replaceRepeats(b)
		}
	}
}

// merge works out what the i'th parameter of b holds, and reports whether that is final unless something before it changes.
func (c *cleaner) merge(b ir.Block, i int, p ir.Value) (settled bool) {
	f, held := c.f, ir.NoValue
	settled = true
	for _, e := range f.Preds(b) {
		arg := f.EdgeArg(e, i)
		if f.Op(arg) == ir.OpParam {
			arg = c.same[arg]
		}
		if arg == ir.NoValue {
			settled = false
		} else if held == ir.NoValue {
			held = arg
		} else if arg != held {
			held, settled = p, true
			break
		}
	}
	settled = settled && (c.same[p] == ir.NoValue || c.same[p] == held)
	c.same[p] = held
	return settled
}

type hashed struct {
	hash  uint64
	param ir.Value
}

func (c *cleaner) replaceRepeats(b ir.Block) {
	f := c.f
	// A parameter that an edge hands back to itself counts as the same argument for all.
	arg := func(e ir.Edge, p ir.Value) ir.Value {
		if v := f.EdgeArg(e, f.ParamIndex(p)); v != p {
			return v
		}
		return ir.NoValue
	}
	for i := range c.hashes {
		h := &c.hashes[i]
		h.hash = uint64(f.Type(h.param))
		for _, e := range f.Preds(b) {
			h.hash = (h.hash + uint64(arg(e, h.param))) * 0x9e3779b97f4a7c15
		}
	}
	slices.SortFunc(c.hashes, func(x, y hashed) int { return cmp.Or(cmp.Compare(x.hash, y.hash), cmp.Compare(x.param, y.param)) })
	first := c.hashes[0]
	for _, h := range c.hashes[1:] {
		if h.hash != first.hash || f.Type(h.param) != f.Type(first.param) {
			first = h
		} else if !slices.ContainsFunc(f.Preds(b), func(e ir.Edge) bool { return arg(e, h.param) != arg(e, first.param) }) {
			f.Replace(h.param, first.param)
			c.w.Count("cleanup/repeated parameter")
		}
	}
}
