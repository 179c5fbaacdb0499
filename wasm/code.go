package wasm

import "slices"

// Code is a decoded function body. Its buffers are meant to be reused from one
// function to the next.
type Code struct {
	Instrs  []Instr    // ends with the function's final End
	Labels  []LabelIdx // the lists of the br_tables
	Catches []Catch    // the lists of the try_tables

	encoded []byte
}

// Reset empties c and keeps its buffers.
func (c *Code) Reset() {
	c.Instrs, c.Labels, c.Catches = c.Instrs[:0], c.Labels[:0], c.Catches[:0]
}

// Targets returns the labels of a br_table. The last is the default.
func (c *Code) Targets(in Instr) []LabelIdx { return c.Labels[in.A : in.A+in.B : in.A+in.B] }

// Clauses returns the catch clauses of a try_table.
func (c *Code) Clauses(in Instr) []Catch { return c.Catches[in.A : in.A+in.B : in.A+in.B] }

// Decode replaces c's contents with fn's instructions, their positions and
// their hints. It does not validate them.
func (c *Code) Decode(fn *Func) error {
	c.Reset()
	r := reader{buf: fn.Body, base: int(fn.Offset)}
	instrs := slices.Grow(c.Instrs, len(fn.Body)/2)
	for r.more() {
		start := r.pos
		instrs = append(instrs, Instr{})
		in := &instrs[len(instrs)-1]
		if word, form := shortAt(r.buf[start:]); form != nil {
			form.read(word, in)
			r.pos += int(form.size)
		} else {
			r.instr(in, c)
		}
		if fn.Offset != 0 || fn.Hints != nil {
			in.Pos = fn.Offset + uint32(start)
		}
	}
	c.Instrs = instrs
	c.applyHints(fn)
	for i := range min(len(instrs), len(fn.Positions)) {
		instrs[i].Pos = fn.Positions[i]
	}
	return r.result()
}

// applyHints finds the hinted instructions by their positions, which it clears if fn has none.
func (c *Code) applyHints(fn *Func) {
	hints := fn.Hints
	for i := 0; i < len(c.Instrs) && fn.Hints != nil; i++ {
		in := &c.Instrs[i]
		for start := in.Pos - fn.Offset; len(hints) > 0 && hints[0].Offset <= start; hints = hints[1:] {
			if hints[0].Offset == start && in.Op.takesHint() {
				in.Small = uint8(hints[0].Hint)
			}
		}
		if fn.Offset == 0 {
			in.Pos = 0
		}
	}
}

// DecodeIndices is a quick Decode for callers that only want a valid body's
// indices. It leaves out most instructions that have none, and most accesses
// to the first memory but the first. Each Pos is an offset in fn.Body.
func (c *Code) DecodeIndices(fn *Func) error {
	c.Reset()
	wanted := uint64(1<<ImmGlobal | 1<<ImmFunc | 1<<ImmMemArg)
	r := reader{buf: fn.Body}
	for r.more() {
		start := r.pos
		if _, form := shortAt(r.buf[start:]); form != nil {
			if wanted>>(form.imm&63)&1 == 0 {
				r.pos += int(form.size)
				continue
			}
			if form.imm == ImmMemArg {
				wanted &^= 1 << ImmMemArg
			}
		}
		c.Instrs = append(c.Instrs, Instr{})
		in := &c.Instrs[len(c.Instrs)-1]
		r.instr(in, c)
		in.Pos = uint32(start)
	}
	return r.result()
}

func (op Op) takesHint() bool { return op == BrIf || op == If }

// Store makes c the body of fn, in its shortest encoding. Positions are kept
// only on request, since they take more room than the body.
func (c *Code) Store(fn *Func, keepPositions bool) {
	fn.Offset, fn.Positions, fn.Hints = 0, nil, nil
	b := c.encoded[:0]
	for i := range c.Instrs {
		in := &c.Instrs[i]
		if in.Small != 0 && in.Op.takesHint() {
			fn.Hints = append(fn.Hints, BranchHint{Offset: uint32(len(b)), Hint: in.Hint()})
		}
		if form := &shortByOp[in.Op]; form.fits(in) {
			b = form.append(b, in)
			continue
		}
		b = appendInstr(b, in)
		switch in.Op {
		case BrTable:
			for _, label := range c.Targets(*in) {
				b = appendUnsigned(b, label)
			}
		case TryTable:
			for _, clause := range c.Clauses(*in) {
				b = appendCatch(b, clause)
			}
		}
	}
	c.encoded = b
	fn.Body = slices.Clip(slices.Clone(b))
	if keepPositions {
		fn.Positions = make([]uint32, len(c.Instrs))
		for i := range c.Instrs {
			fn.Positions[i] = c.Instrs[i].Pos
		}
	}
}

// Size returns the length of in's shortest encoding, with its lists.
func (c *Code) Size(in Instr) int {
	size := in.Size()
	switch in.Op {
	case BrTable:
		for _, label := range c.Targets(in) {
			size += UnsignedSize(uint64(label))
		}
	case TryTable:
		var scratch [16]byte
		for _, clause := range c.Clauses(in) {
			size += len(appendCatch(scratch[:0], clause))
		}
	}
	return size
}
