package harness

import (
	"context"
	"slices"

	"wopt/internal/assume"
	"wopt/wasm"
)

// The roles of scratch locals.
const (
	roleAddress = iota
	roleValue
	roleSecondValue
	roleException // and all above it, by depth
)

// mostSources keeps a chain of empty blocks from taking quadratic time.
const mostSources = 16

// rewriter copies the guest's functions, one at a time.
type rewriter struct {
	body
	in, spare wasm.Code
	frames    []frame
	relaxed   []bool   // the locals that were made nullable; nil if none was
	live      bool     // the next instruction can be reached
	sources   []uint32 // the blocks that lead here, with Config.Capture
	unmarked  bool     // a block has begun and has no mark yet
}

// frame is an open construct.
type frame struct {
	op              wasm.Op
	start           int // in the input
	charge          int // where a loop's cost stands in the output
	entered         bool
	sources, before []uint32 // the blocks that lead to its end, and to its start
	targeted        bool     // by a live branch, or by the end of its first arm
}

func (b *builder) rewriteFuncs(ctx context.Context) error {
	r := &rewriter{body: body{builder: b}}
	aliased := slices.ContainsFunc(b.Side.Alias[:], func(to []uint32) bool { return to != nil })
	for i := range b.source.Funcs {
		b.FirstBlock = append(b.FirstBlock, b.blocks)
		fn, f := &b.source.Funcs[i], wasm.FuncIdx(i)
		if fn.Import != nil {
			continue
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := r.in.Decode(fn); err != nil {
			return err
		}
		if aliased {
			r.in.MapIndices(b.Side.Alias.Map)
		}
		r.begin(f + FuncShift)
		if b.Exceptions && slices.ContainsFunc(r.in.Instrs, func(in wasm.Instr) bool { return in.Op == wasm.Try }) {
			r.translate(f, false)
		}
		if slices.ContainsFunc(r.in.Catches, b.needsLanding) {
			r.translate(f, true)
		}
		r.relaxLocals(f)
		r.rewrite(f)
		r.store(f + FuncShift)
	}
	b.FirstBlock = append(b.FirstBlock, b.blocks)
	return nil
}

func (r *rewriter) rewrite(f wasm.FuncIdx) {
	r.Labels, r.Catches = append(r.Labels, r.in.Labels...), append(r.Catches, r.in.Catches...)
	r.frames, r.live, r.unmarked = append(r.frames[:0], frame{op: wasm.Block, entered: true}), true, true
	if r.sources = r.sources[:0]; r.Capture {
		r.reportEntry(f)
	}
	if len(r.in.Instrs) > shortFunction || slices.ContainsFunc(r.in.Instrs, isCall) {
		r.charge(cost(len(r.in.Instrs)))
	}
	r.markBlock()
	for i, in := range r.in.Instrs {
		switch in.Op {
		case wasm.Block, wasm.Loop, wasm.If, wasm.TryTable:
			r.openConstruct(i, in)
		case wasm.Else, wasm.End:
			r.closeArm(i, in)
		case wasm.Nop:
		default:
			r.markBlock()
			r.instruction(i, in)
			r.followBranch(in)
		}
		r.noteStart(in)
	}
}

func isCall(in wasm.Instr) bool { return in.Op >= wasm.Call && in.Op <= wasm.ReturnCallRef }

func (r *rewriter) markBlock() {
	if !r.unmarked || !r.live {
		return
	}
	if r.Coverage {
		r.setByte(r.Layout.Coverage+uint64(r.blocks), 1)
	}
	if r.Counts {
		r.countBlock()
	}
	if r.Capture {
		r.Successors = append(r.Successors, nil)
		for _, from := range r.sources {
			r.Successors[from] = append(r.Successors[from], r.blocks)
		}
		r.sources = append(r.sources[:0], r.blocks)
	}
	r.unmarked = false
	r.blocks++
}

// link notes that the present place leads to the end of f.
func (r *rewriter) link(f *frame) {
	if r.live {
		f.targeted, f.sources = true, append(f.sources, r.sources...)
	}
}

func (r *rewriter) label(l wasm.LabelIdx) *frame { return &r.frames[len(r.frames)-1-int(l)] }

func (r *rewriter) target(l wasm.LabelIdx) { r.link(r.label(l)) }

func (r *rewriter) openConstruct(i int, in wasm.Instr) {
	f := frame{op: in.Op, start: i, entered: r.live}
	switch in.Op {
	case wasm.If:
		r.markBlock()
		r.unmarked, f.before = true, slices.Clone(r.sources)
	case wasm.TryTable:
		for _, clause := range r.in.Clauses(in) {
			r.target(clause.Label)
		}
	}
	r.emit(in)
	if in.Op == wasm.Loop {
		f.charge, r.unmarked = r.charge(0), true
	}
	r.frames = append(r.frames, f)
}

func (r *rewriter) closeArm(i int, in wasm.Instr) {
	f := r.label(0)
	r.emit(in)
	switch {
	case in.Op == wasm.Else:
		r.link(f)
		f.op, r.live, r.unmarked, r.sources, f.before = wasm.Else, f.entered, true, f.before, nil
		return
	case f.op == wasm.Loop:
		r.Instrs[f.charge] = i32(cost(i - f.start))
	case f.targeted || f.op == wasm.If && f.entered:
		r.link(f)
		r.live, r.unmarked, r.sources = true, true, append(f.sources, f.before...)
		r.sources = r.sources[:min(len(r.sources), mostSources)]
	}
	r.frames = r.frames[:len(r.frames)-1]
}

// followBranch tracks where blocks begin, and what cannot be reached.
func (r *rewriter) followBranch(in wasm.Instr) {
	switch in.Op {
	case wasm.BrIf, wasm.BrOnNull, wasm.BrOnNonNull, wasm.BrOnCast, wasm.BrOnCastFail:
		r.target(in.Label())
		r.unmarked = true
	case wasm.Br:
		r.target(in.Label())
		r.live = false
	case wasm.BrTable:
		for _, label := range r.in.Targets(in) {
			r.target(label)
		}
		r.live = false
	case wasm.Unreachable, wasm.Return, wasm.Throw, wasm.ThrowRef, wasm.ReturnCall, wasm.ReturnCallIndirect, wasm.ReturnCallRef:
		r.live = false
	}
}

func (r *rewriter) instruction(i int, in wasm.Instr) {
	info := in.Op.Info()
	switch info.Imm {
	case wasm.ImmLocal:
		r.Instrs = append(r.Instrs, in)
		if r.relaxed != nil && r.relaxed[in.A] && in.Op != wasm.LocalSet {
			r.op(wasm.RefAsNonNull)
		}
		return
	case wasm.ImmI32, wasm.ImmI64:
		r.Instrs = append(r.Instrs, in)
		return
	case wasm.ImmMemArg, wasm.ImmMemArgLane:
		r.access(in.Unplaced(), r.in.Instrs[i+1:])
		return
	case wasm.ImmMemory, wasm.ImmMemoryMemory, wasm.ImmMemoryData:
		r.wholeMemory(in.Unplaced())
		return
	case wasm.ImmFunc:
		in.A += FuncShift
	case wasm.ImmTypeData, wasm.ImmData:
		r.usesData = true
	case wasm.ImmTypeTable:
		r.noteSlot(in)
	}
	switch {
	case in.Op >= wasm.ReturnCall && in.Op <= wasm.ReturnCallRef:
		r.countTailCall()
		r.emit(in)
	case isCall(in):
		r.emit(in)
	case isComparison(in.Op) && r.mayRecord():
		r.recordComparison(in)
		r.emit(in)
	case in.Op == wasm.Throw:
		r.throw(in.Tag())
	case selectsReference(in) && r.ForWazero:
		r.viaHelper(in.Unplaced(), (*body).choose)
	case info.Effects&(wasm.AnyWrite|wasm.TrapTableBounds) != 0:
		r.stateAccess(in)
	default:
		r.emit(in)
		if t := nanResult[in.Op]; t != 0 && !r.RawNaNs {
			r.MakesNaNs = true
			r.canonicalize(t)
		}
	}
}

func (w *body) countTailCall() {
	counter := w.Layout.Flags + TailCalls
	w.emit(w.base(), w.base(), private(wasm.I32Load, counter), i32(1), op(wasm.I32Add), private(wasm.I32Store, counter))
}

// stateAccess copies an instruction that writes anything but memory, or that reads a table.
func (w *body) stateAccess(in wasm.Instr) {
	if in.Op == wasm.GlobalSet {
		w.WrittenGlobals[in.Global()] = true
		if !w.m.Globals[in.Global()].Type.IsRef() {
			w.emit(in)
			return
		}
	}
	if in.Op.Info().Effects&wasm.WritesTable != 0 && (w.isShared(in.Table()) || w.Watch.Has(assume.ImmutableTables)) {
		w.viaHelper(in.Unplaced(), (*body).writeTable)
	} else {
		w.flagged(in)
	}
}

// flagged emits such an instruction, with the flags that it must raise.
func (w *body) flagged(in wasm.Instr) {
	effects, flags := in.Op.Info().Effects, w.Layout.Flags
	if effects&wasm.AnyWrite != 0 {
		w.setByte(flags+Unrestorable, 1)
	}
	if effects&wasm.WritesTable != 0 {
		w.WrittenTables[in.Table()] = true
		w.charge(tableWriteCost)
	}
	if effects&wasm.TrapTableBounds == 0 {
		w.emit(in)
		return
	}
	w.setByte(flags+InTableOp, 1)
	w.emit(in)
	w.setByte(flags+InTableOp, 0)
}

func (w *body) reportEntry(f wasm.FuncIdx) {
	w.emit(w.base(), private(wasm.I32Load8U, w.Layout.Watch+uint64(f)), op(wasm.If))
	w.putLocals(w.source.FuncType(f).Params)
	w.emit(call(w.saver()), i32(CodeEnter-int32(f)), call(hostCall), op(wasm.Drop), op(wasm.End))
}
