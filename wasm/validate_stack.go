package wasm

import (
	"slices"
	"sort"
)

// unknown is the type of an operand in unreachable code. It matches every type.
const unknown ValType = 0

// frame is an open construct.
type frame struct {
	block       BlockType
	height      uint32 // of the operand stack below the construct
	inits       uint32 // length of locals.inits at its start
	stamp       uint32 // the last br_table that was checked against it
	lone        [1]ValType
	op          Op // what opened its current arm; zero for a function or an expression
	unreachable bool
}

// begin starts a function or a constant expression.
func (v *validator) begin(t BlockType) {
	v.operands, v.frames = v.operands[:0], v.frames[:0]
	v.pushFrame(0, t)
}

func (v *validator) pushFrame(op Op, t BlockType) {
	v.floor = len(v.operands)
	v.frames = append(v.frames, frame{
		op: op, block: t, lone: [1]ValType{t.Result()}, height: uint32(v.floor), inits: uint32(len(v.locals.inits)),
	})
	v.limit("nested blocks", len(v.frames)-1, MaxNesting)
}

func (v *validator) popFrame() {
	if v.frames = v.frames[:len(v.frames)-1]; len(v.frames) > 0 {
		v.floor = int(v.top().height)
	}
}

func (v *validator) top() *frame { return &v.frames[len(v.frames)-1] }

// signature returns slices that are good until the next frame is pushed.
func (v *validator) signature(f *frame) (params, results []ValType) {
	if f.block == 0 {
		return nil, nil
	}
	if index, ok := f.block.Index(); ok {
		return v.m.Types[index].Params, v.m.Types[index].Results
	}
	return nil, f.lone[:]
}

// target returns the frame that a label names, or the innermost one after an error.
func (v *validator) target(label LabelIdx) *frame {
	if uint64(label) >= uint64(len(v.frames)) {
		v.fail("unknown label %d", label)
		return v.top()
	}
	return &v.frames[len(v.frames)-1-int(label)]
}

// carried returns the types of the values that a branch to f takes along.
func (v *validator) carried(f *frame) []ValType {
	params, results := v.signature(f)
	if f.op == Loop {
		return params
	}
	return results
}

func (v *validator) markUnreachable() {
	v.operands = v.operands[:v.floor]
	v.top().unreachable = true
}

func (v *validator) push(t ValType) { v.operands = append(v.operands, t) }

func (v *validator) pushAll(types []ValType) {
	for _, t := range types {
		v.push(t)
	}
	// Only ops with many results can make the stack outgrow the body.
	if len(v.operands) > MaxOperands {
		v.limit("operands on the stack", len(v.operands), MaxOperands)
	}
}

func (v *validator) popAny() ValType {
	last := len(v.operands) - 1
	if last < v.floor {
		if !v.top().unreachable {
			v.fail("type mismatch: expected a value but the stack is empty")
		}
		return unknown
	}
	t := v.operands[last]
	v.operands = v.operands[:last]
	return t
}

func (v *validator) pop(want ValType) {
	if last := len(v.operands) - 1; last >= v.floor && v.operands[last] == want {
		v.operands = v.operands[:last]
		return
	}
	v.popAll([]ValType{want})
}

func (v *validator) popAll(want []ValType) { v.operands = v.operands[:v.match(want)] }

// match checks the top of the stack against want, and returns the height below the values found.
func (v *validator) match(want []ValType) int {
	height := len(v.operands)
	for i := len(want) - 1; i >= 0; i-- {
		if height == v.floor {
			if !v.top().unreachable {
				v.fail("type mismatch: expected %v but the stack is empty", want[i])
			}
			break
		}
		height--
		if got := v.operands[height]; got != want[i] && got != unknown && !v.types.IsSubtype(got, want[i]) {
			v.fail("type mismatch: expected %v but found %v", want[i], got)
		}
	}
	return height
}

func (v *validator) popRef() ValType {
	t := v.popAny()
	if t.IsRef() {
		return t
	}
	if t != unknown {
		v.fail("type mismatch: expected a reference but found %v", t)
	}
	return RefTo(bottomHeap, false)
}

// locals holds a function's local types, and which of those without a default value are set.
type locals struct {
	// types covers the first locals. A few bytes can declare thousands, so the
	// work to list them is bounded by the size of the body.
	types []ValType
	ends  []LocalRun // for each run, Count is the index after its last local
	set   []bool
	inits []LocalIdx // the locals that are set, in order
}

func (v *validator) declareLocals(fn *Func) {
	l := &v.locals
	l.forget(0)
	l.types, l.ends = append(l.types[:0], v.m.Types[fn.Type].Params...), l.ends[:0]
	total, listed := len(l.types), len(l.types)+len(fn.Body)
	l.ends = append(l.ends, LocalRun{Count: uint32(total)})
	for _, run := range fn.Locals {
		total += int(run.Count)
		if v.limit("locals", total, MaxLocals); v.err != nil {
			return
		}
		before := v.features
		if v.valType(run.Type); run.Count == 0 {
			v.features = before // the encoder leaves the run out
		}
		l.ends = append(l.ends, LocalRun{Count: uint32(total), Type: run.Type})
		for len(l.types) < min(total, listed) {
			l.types = append(l.types, run.Type)
		}
	}
}

func (v *validator) localType(local LocalIdx) ValType {
	l := &v.locals
	if uint64(local) < uint64(len(l.types)) {
		return l.types[local]
	}
	run := sort.Search(len(l.ends), func(i int) bool { return l.ends[i].Count > uint32(local) })
	if run == len(l.ends) {
		v.fail("unknown local %d", local)
		return I32
	}
	return l.ends[run].Type
}

func (l *locals) isSet(local LocalIdx) bool {
	return uint32(local) < l.ends[0].Count || int(local) < len(l.set) && l.set[local]
}

func (l *locals) markSet(local LocalIdx) {
	if l.isSet(local) {
		return
	}
	if missing := int(local) + 1 - len(l.set); missing > 0 {
		l.set = slices.Grow(l.set, missing)[:local+1]
	}
	l.set[local], l.inits = true, append(l.inits, local)
}

// forget unsets all but the first n locals that were set.
func (l *locals) forget(n uint32) {
	for _, local := range l.inits[n:] {
		l.set[local] = false
	}
	l.inits = l.inits[:n]
}
