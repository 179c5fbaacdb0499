package ir

import "wopt/wasm"

// The ops that exist only in the IR. They have no row in Wasm's op table.
const (
	// OpParam is a block parameter.
	OpParam wasm.Op = wasm.NumOps + iota
	// OpResult is one result of an instruction that has several. It is in no block's list.
	OpResult
	// OpPad ends a block that chooses the handler for an exception.
	OpPad
	// opPending stands for a variable's value until Variables resolves it.
	opPending
)

type value struct {
	wasm.Instr
	typ      wasm.ValType
	firstArg uint32
	numArgs  uint32
	block    Block
	local    Local
	results  uint16
	guarded  bool
}

// Op returns v's op.
func (f *Func) Op(v Value) wasm.Op { return f.values[v].Op }

// Instr returns v's op with its immediates and position.
func (f *Func) Instr(v Value) wasm.Instr { return f.values[v].Instr }

// Type returns v's type, or zero if v has no result or several.
func (f *Func) Type(v Value) wasm.ValType { return f.values[v].typ }

// SetType changes the type of v, which has one. The caller keeps v's uses valid.
func (f *Func) SetType(v Value, t wasm.ValType) {
	if f.values[v].typ != t {
		f.values[v].typ = t
		f.edits++
	}
}

// BlockOf returns the block that defines v, or NoBlock for a constant.
func (f *Func) BlockOf(v Value) Block { return f.values[f.Producer(v)].block }

// NumResults returns how many values the instruction v yields.
func (f *Func) NumResults(v Value) int { return int(f.values[v].results) }

// Result returns the i'th result of v. A lone result is v itself.
func (f *Func) Result(v Value, i int) Value {
	if f.values[v].results == 1 {
		return v
	}
	return v + 1 + Value(i)
}

// Producer returns the instruction behind an OpResult, and any other value as it is.
func (f *Func) Producer(v Value) Value {
	if x := &f.values[v]; x.Op == OpResult {
		return v - 1 - Value(x.A)
	}
	return v
}

// Args returns v's operands in stack order.
func (f *Func) Args(v Value) []Value {
	x := &f.values[v]
	return f.resolveAll(f.args[x.firstArg : x.firstArg+x.numArgs : x.firstArg+x.numArgs])
}

// Arg returns v's i'th operand.
func (f *Func) Arg(v Value, i int) Value {
	x := &f.values[v]
	return f.Resolve(f.args[x.firstArg : x.firstArg+x.numArgs][i])
}

// SetArg changes v's i'th operand.
func (f *Func) SetArg(v Value, i int, arg Value) {
	x := &f.values[v]
	f.args[x.firstArg : x.firstArg+x.numArgs][i] = arg
	f.edits++
}

// Make returns a new instruction, not yet in a block, with one result of type
// t, or with none if t is zero.
func (f *Func) Make(in wasm.Instr, t wasm.ValType, args ...Value) Value {
	x := value{Instr: in, typ: t, firstArg: uint32(len(f.args)), numArgs: uint32(len(args))}
	if t != 0 {
		x.results = 1
	}
	f.args = append(f.args, args...)
	f.values = append(f.values, x)
	f.forward = append(f.forward, NoValue)
	return Value(len(f.values) - 1)
}

// MakeMulti is Make for any number of results.
func (f *Func) MakeMulti(in wasm.Instr, results []wasm.ValType, args ...Value) Value {
	if len(results) == 1 {
		return f.Make(in, results[0], args...)
	}
	v := f.Make(in, 0, args...)
	f.values[v].results = uint16(len(results))
	for i, t := range results {
		f.Make(wasm.Instr{Op: OpResult, A: uint32(i)}, t)
	}
	return v
}

// Rewrite gives v another op and other operands. Its results keep their types.
func (f *Func) Rewrite(v Value, in wasm.Instr, args ...Value) {
	x := &f.values[v]
	if len(args) > int(x.numArgs) {
		x.firstArg = uint32(len(f.args))
		f.args = append(f.args, args...)
	} else {
		copy(f.args[x.firstArg:], args)
	}
	if in.Pos == 0 {
		in.Pos = x.Pos
	}
	x.Instr, x.numArgs = in, uint32(len(args))
	f.edits++
}

// Replace makes every use of old, present and future, a use of with. Old stays
// where it is, with its effects, until something removes it.
func (f *Func) Replace(old, with Value) {
	if with = f.Resolve(with); with == old {
		return
	}
	f.forward[old] = with
	f.replaced = true
	f.edits++
	if x := &f.values[with]; x.local == NoLocal {
		x.local = f.values[old].local
	}
}

// Resolve returns what v has been replaced by, or v. Operands and edge
// arguments come resolved; a value kept from before a Replace may need this.
func (f *Func) Resolve(v Value) Value {
	if f.forward[v] == NoValue {
		return v
	}
	return f.resolveChain(v)
}

func (f *Func) resolveChain(v Value) Value {
	end := v
	for f.forward[end] != NoValue {
		end = f.forward[end]
	}
	for v != end {
		v, f.forward[v] = f.forward[v], end
	}
	return end
}

func (f *Func) resolveAll(list []Value) []Value {
	if f.replaced {
		for i, v := range list {
			if f.forward[v] != NoValue {
				list[i] = f.resolveChain(v)
			}
		}
	}
	return list
}

// Guard records that v cannot trap where it stands. It may then be removed if
// it is unused, but it still must not move to where its guard does not hold.
func (f *Func) Guard(v Value) {
	f.values[v].guarded = true
	f.edits++
}

// Guarded reports whether Guard was called on v.
func (f *Func) Guarded(v Value) bool { return f.values[v].guarded }

// CountUses returns, in buf's storage, how often each value is an operand or an edge argument.
func (f *Func) CountUses(buf []uint32) []uint32 {
	uses := append(buf[:0], make([]uint32, len(f.values))...)
	for _, b := range f.Blocks() {
		for _, v := range f.Insts(b) {
			for _, arg := range f.Args(v) {
				uses[arg]++
			}
		}
		for _, arg := range f.Args(f.Term(b)) {
			uses[arg]++
		}
		for _, e := range f.Succs(b) {
			for _, arg := range f.EdgeArgs(e) {
				uses[arg]++
			}
		}
	}
	return uses
}
