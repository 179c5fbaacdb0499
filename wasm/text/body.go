package text

import (
	"strings"

	"wopt/internal/format/watlex"
	"wopt/wasm"
)

// frame is a construct that is open. Frames stand on an explicit stack, so
// that nesting costs no recursion.
type frame struct {
	kind  frameKind
	instr wasm.Instr // that opened it
	arm   wasm.Op    // that began the current arm; zero before the first
	label string
}

type frameKind uint8

const (
	flatBlock   frameKind = iota // block ... end
	foldedBlock                  // (block ...)
	foldedOp                     // (i32.add ...), which is emitted after its operands
	foldedArms                   // (if ...) or (try ...), outside their arms
	foldedArm                    // (then ...), (else ...), (do ...) or (catch ...)
)

// instructions reads up to the parenthesis that closes the enclosing form.
func (p *parser) instructions() {
	for len(p.frames) > 0 || !p.at(watlex.Close) {
		p.step()
	}
}

func (p *parser) foldedInstruction() {
	if !p.at(watlex.Open) {
		p.expected("an expression in parentheses")
	}
	for p.step(); len(p.frames) > 0; {
		p.step()
	}
}

func (p *parser) emit(in wasm.Instr) { p.code.Instrs = append(p.code.Instrs, in) }

func (p *parser) emitHere(op wasm.Op) { p.emit(wasm.Instr{Op: op, Pos: uint32(p.tok.Offset)}) }

// top returns the innermost frame. Outside all, it is as inside an arm.
func (p *parser) top() *frame {
	if len(p.frames) == 0 {
		return &outermost
	}
	return &p.frames[len(p.frames)-1]
}

var outermost = frame{kind: foldedArm}

func (p *parser) popFrame() { p.frames = p.frames[:len(p.frames)-1] }

// step reads one instruction, or the start or end of a folded form.
func (p *parser) step() {
	hint, top := p.hint(), p.top()
	switch {
	case p.at(watlex.Close):
		p.closeFolded(top)
	case top.kind == foldedArms && p.openArm(top):
	case p.at(watlex.Open):
		p.next()
		p.folded(hint)
	case top.kind == foldedOp || top.kind == foldedArms:
		p.expected(`an operand in parentheses, or ")"`)
	default:
		p.flat(top, hint)
	}
}

func (p *parser) op() wasm.Instr {
	t := p.expect(watlex.Word, "an instruction")
	op, ok := wasm.OpByName(t.Text)
	if !ok {
		p.refuse(t.Offset, "unknown instruction "+describe(t), respelling(t.Text))
	}
	return wasm.Instr{Op: op, Pos: uint32(t.Offset)}
}

var oldNames = strings.NewReplacer(
	"get_local", "local.get", "set_local", "local.set", "tee_local", "local.tee", "get_global", "global.get",
	"set_global", "global.set", "grow_memory", "memory.grow", "current_memory", "memory.size",
	"_s/i32", "_i32_s", "_s/i64", "_i64_s", "_s/f32", "_f32_s", "_s/f64", "_f64_s",
	"_u/i32", "_i32_u", "_u/i64", "_i64_u", "_u/f32", "_f32_u", "_u/f64", "_f64_u", "/", "_",
)

// respelling gives advice on a name from before Wasm 1.0, or from Binaryen's dialect.
func respelling(name string) string {
	if name == "pop" || strings.HasPrefix(name, "tuple.") {
		return "only Binaryen reads it, so turn the file into a binary with wasm-as"
	}
	if op, ok := wasm.OpByName(oldNames.Replace(name)); ok {
		return "it is now written " + op.String()
	}
	return ""
}

// frameFor reads the label and the immediates of in.
func (p *parser) frameFor(in wasm.Instr, kind frameKind, hint wasm.Hint) frame {
	f := frame{kind: kind, instr: in}
	if opensBlock(in.Op) && p.at(watlex.ID) {
		f.label = p.next().Value()
	}
	f.instr.Small = uint8(hint)
	p.immediates(&f.instr)
	return f
}

func opensBlock(op wasm.Op) bool {
	imm := op.Info().Imm
	return imm == wasm.ImmBlock || imm == wasm.ImmTryTable
}

func endsBlock(op wasm.Op) bool { return op == wasm.End || op == wasm.Delegate }

// endsArm reports whether op ends a block or one of its arms.
func endsArm(op wasm.Op) bool {
	return endsBlock(op) || op == wasm.Else || op == wasm.CatchTag || op == wasm.CatchAll
}

// canFollow reports whether next may end an arm that the op arm began.
func canFollow(arm, next wasm.Op) bool {
	switch next {
	case wasm.Else:
		return arm == wasm.If
	case wasm.CatchTag, wasm.CatchAll:
		return arm == wasm.Try || arm == wasm.CatchTag
	case wasm.Delegate:
		return arm == wasm.Try
	}
	return next == wasm.End
}

// enter emits the instruction that opens f, and brings its label into scope.
func (p *parser) enter(f *frame) {
	f.arm = f.instr.Op
	p.emit(f.instr)
	p.labels.push(f.label)
}

// endArm reads the immediates of in, which ends an arm of f, and emits it.
func (p *parser) endArm(f *frame, in wasm.Instr) {
	if endsBlock(in.Op) {
		p.labels.pop()
	}
	f.arm = in.Op
	p.immediates(&in)
	p.emit(in)
}

func (p *parser) flat(top *frame, hint wasm.Hint) {
	in := p.op()
	switch {
	case opensBlock(in.Op):
		p.frames = append(p.frames, p.frameFor(in, flatBlock, hint))
		p.enter(p.top())
	case !endsArm(in.Op):
		in.Small = uint8(hint)
		p.immediates(&in)
		p.emit(in)
	case top.kind != flatBlock || !canFollow(top.arm, in.Op):
		p.failAt(int(in.Pos), "%s has no matching block here", in.Op)
	default:
		p.repeatedLabel(top, in.Op)
		p.endArm(top, in)
		if endsBlock(in.Op) {
			p.popFrame()
		}
	}
}

// repeatedLabel passes the label that may follow an end, else or catch.
func (p *parser) repeatedLabel(f *frame, op wasm.Op) {
	if !p.at(watlex.ID) || op.Info().Imm != wasm.ImmNone && !isIndex(p.ahead) {
		return
	}
	if id := p.next(); id.Value() != f.label {
		p.failAt(id.Offset, "%s is not the label of this block", describe(id))
	}
}

func (p *parser) folded(hint wasm.Hint) {
	in := p.op()
	kind := foldedOp
	switch {
	case endsArm(in.Op):
		p.failAt(int(in.Pos), "%s has no matching block here", in.Op)
	case in.Op == wasm.If || in.Op == wasm.Try:
		kind = foldedArms
	case opensBlock(in.Op):
		kind = foldedBlock
	}
	p.frames = append(p.frames, p.frameFor(in, kind, hint))
	if kind == foldedBlock {
		p.enter(p.top())
	}
}

func firstArm(op wasm.Op) string {
	if op == wasm.If {
		return "then"
	}
	return "do"
}

// openArm starts the next arm of a folded if or try. It reports false at what
// can only be a condition.
func (p *parser) openArm(f *frame) bool {
	if f.arm == 0 {
		if !p.form(firstArm(f.instr.Op)) {
			return false
		}
		p.enter(f)
	} else {
		op, _ := wasm.OpByName(p.ahead.Text)
		if !p.at(watlex.Open) || op == wasm.End || !canFollow(f.arm, op) {
			p.expected(`")"`)
		}
		p.next()
		if p.endArm(f, p.op()); op == wasm.Delegate {
			p.close()
			return true
		}
	}
	p.frames = append(p.frames, frame{kind: foldedArm})
	return true
}

func (p *parser) closeFolded(f *frame) {
	switch {
	case f.kind == flatBlock:
		p.failAt(int(f.instr.Pos), "this %s has no end", f.instr.Op)
	case f.kind == foldedOp:
		p.emit(f.instr)
	case f.kind == foldedArm, f.arm == wasm.Delegate:
	case f.arm == 0:
		p.expected("(" + firstArm(f.instr.Op) + " ...)")
	default:
		p.emitHere(wasm.End)
		p.labels.pop()
	}
	p.popFrame()
	p.next()
}
