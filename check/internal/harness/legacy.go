package harness

import (
	"slices"

	"wopt/wasm"
)

// This file translates legacy exceptions, which wazero cannot run.
//
//	try body catch $t first catch_all second end
//
// becomes
//
//	block  block  block  try_table (catch $t 0) (catch_all 1) body end  br 2
//	              end first br 1
//	       end second
//	end
//
// An arm that a delegate names gets a landing pad that throws again:
//
//	block  block arm br 1 end  throw_ref  end

// arm is a stretch of a construct: its body, its else or one of its catches.
type arm struct {
	start     wasm.Instr
	rethrown  bool
	delegated bool
}

// construct is what the translation must know before it opens one.
type construct struct {
	arms            []arm
	params, results types
	delegate        int // the place in the stack that a try delegates to, or -1
	current         int // the arm being read
	label, pad      int // depths in the output
}

// survey lists the constructs of the function in order, itself first.
func (r *rewriter) survey(results types) []*construct {
	all := []*construct{{arms: []arm{{}}, results: results, delegate: -1}}
	stack := slices.Clone(all)
	lastArm := func(depth int) *arm { return &stack[depth].arms[len(stack[depth].arms)-1] }
	for _, in := range r.in.Instrs {
		switch top := len(stack) - 1; in.Op {
		case wasm.Block, wasm.Loop, wasm.If, wasm.Try, wasm.TryTable:
			c := &construct{arms: []arm{{start: in}}, delegate: -1}
			c.params, c.results = r.m.BlockSignature(in.Block())
			all, stack = append(all, c), append(stack, c)
		case wasm.Else, wasm.CatchTag, wasm.CatchAll:
			stack[top].arms = append(stack[top].arms, arm{start: in})
		case wasm.Rethrow:
			lastArm(top - int(in.Label())).rethrown = true
		case wasm.Delegate:
			stack[top].delegate = top - 1 - int(in.Label())
			lastArm(stack[top].delegate).delegated = true
			stack = stack[:top]
		case wasm.End:
			stack = stack[:top]
		}
	}
	return all
}

// translation writes a function without legacy exceptions, or with landings.
type translation struct {
	*rewriter
	out      *wasm.Code
	stack    []*construct
	landings bool // add landings to the try_tables
	depth    int  // of the output; the function's own label is at 0
}

// translate replaces r.in, the code of f.
func (r *rewriter) translate(f wasm.FuncIdx, landings bool) {
	constructs := r.survey(r.source.FuncType(f).Results)
	t := &translation{rewriter: r, out: &r.spare, stack: constructs[:1:1], landings: landings}
	t.out.Reset()
	t.beginArm(constructs[0], nil)
	for _, in := range r.in.Instrs {
		switch in.Op {
		case wasm.Block, wasm.Loop, wasm.If, wasm.Try, wasm.TryTable:
			constructs = constructs[1:]
			t.open(constructs[0], in)
		case wasm.Else, wasm.CatchTag, wasm.CatchAll:
			t.nextArm(in)
		case wasm.End, wasm.Delegate:
			t.close()
		case wasm.Rethrow:
			t.put(get(t.exception(len(t.stack)-1-int(in.Label()))), op(wasm.ThrowRef))
		default:
			t.put(t.relabel(in))
		}
	}
	r.in, r.spare = r.spare, r.in
}

func (t *translation) put(instrs ...wasm.Instr) {
	for _, in := range instrs {
		switch in.Op {
		case wasm.Block, wasm.Loop, wasm.If, wasm.TryTable:
			t.depth++
		case wasm.End:
			t.depth--
		}
	}
	t.out.Instrs = append(t.out.Instrs, instrs...)
}

func (t *translation) exception(place int) uint32 { return t.temp(wasm.ExnRef, roleException+place) }

func (t *translation) newLabel(old wasm.LabelIdx) wasm.LabelIdx {
	return wasm.LabelIdx(t.depth - t.stack[len(t.stack)-1-int(old)].label)
}

func (t *translation) relabel(in wasm.Instr) wasm.Instr {
	switch in.Op.Info().Imm {
	case wasm.ImmLabel, wasm.ImmCastLabel:
		in.A = uint32(t.newLabel(in.Label()))
	case wasm.ImmLabelTable:
		labels := t.in.Targets(in)
		in.A = uint32(len(t.out.Labels))
		for _, label := range labels {
			t.out.Labels = append(t.out.Labels, t.newLabel(label))
		}
	case wasm.ImmTryTable:
		clauses := t.in.Clauses(in)
		in.A = uint32(len(t.out.Catches))
		for _, clause := range clauses {
			clause.Label = t.newLabel(clause.Label)
			t.out.Catches = append(t.out.Catches, clause)
		}
	}
	return in
}

func (t *translation) open(c *construct, in wasm.Instr) {
	c.label = t.depth + 1
	switch {
	case in.Op == wasm.Try:
		t.openTry(c, in)
	case in.Op == wasm.TryTable && t.landings:
		t.openLandings(c, in)
	default:
		t.put(t.relabel(in))
	}
	t.stack = append(t.stack, c)
	t.beginArm(c, c.params)
}

func (t *translation) openTry(c *construct, in wasm.Instr) {
	handlers := c.arms[1:]
	if len(handlers) > 0 {
		t.put(open(wasm.Block, in.Block()))
	}
	for _, handler := range slices.Backward(handlers) {
		caught := t.caught(handler.start)
		if handler.rethrown {
			caught = append(slices.Clip(caught), wasm.ExnRef)
		}
		t.put(open(wasm.Block, t.blockType(c.params, caught)))
	}
	first := len(t.out.Catches)
	for i, handler := range handlers {
		clause := wasm.Catch{All: handler.start.Op == wasm.CatchAll, WithRef: handler.rethrown, Tag: handler.start.Tag(), Label: wasm.LabelIdx(i)}
		t.out.Catches = append(t.out.Catches, clause)
	}
	if c.delegate >= 0 {
		t.out.Catches = append(t.out.Catches, wasm.Catch{All: true, WithRef: true, Label: wasm.LabelIdx(t.depth - t.stack[c.delegate].pad)})
	}
	t.put(wasm.Instr{Op: wasm.TryTable, A: uint32(first), B: uint32(len(t.out.Catches) - first), Bits: in.Bits})
}

func (t *translation) caught(start wasm.Instr) types {
	if start.Op == wasm.CatchAll {
		return nil
	}
	return t.payload(start.Tag())
}

func (t *translation) beginArm(c *construct, params types) {
	if c.arms[c.current].delegated {
		t.put(open(wasm.Block, t.blockType(params, c.results)), open(wasm.Block, t.blockType(params, types{wasm.ExnRef})))
		c.pad = t.depth
	}
}

func (t *translation) endArm(c *construct) {
	if c.arms[c.current].delegated {
		t.put(br(1), op(wasm.End), op(wasm.ThrowRef), op(wasm.End))
	}
}

func (t *translation) nextArm(in wasm.Instr) {
	c := t.stack[len(t.stack)-1]
	t.endArm(c)
	c.current++
	if in.Op == wasm.Else {
		t.put(in)
		t.beginArm(c, c.params)
		return
	}
	if c.current == 1 {
		t.put(op(wasm.End)) // of the try_table
	}
	t.put(br(uint32(t.depth-c.label)), op(wasm.End))
	if c.arms[c.current].rethrown {
		t.put(set(t.exception(len(t.stack) - 1)))
	}
	t.beginArm(c, t.caught(in))
}

func (t *translation) close() {
	c := t.stack[len(t.stack)-1]
	t.endArm(c)
	t.put(op(wasm.End))
	t.stack = t.stack[:len(t.stack)-1]
	if start := c.arms[0].start; start.Op == wasm.TryTable && t.landings {
		t.closeLandings(c, start)
	}
}
