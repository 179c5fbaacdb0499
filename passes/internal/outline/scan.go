package outline

import (
	"encoding/binary"
	"slices"

	"wopt/internal/cost"
	"wopt/internal/cost/bytecost"
	"wopt/internal/stackcode"
	"wopt/passes/pass"
	"wopt/wasm"
)

// scanner appends functions to a stream.
type scanner struct {
	*stream
	m          *wasm.Module
	callBytes  []uint8                  // of a call of each function, once functions are numbered by use
	recent     [1 << recentBits]reading // by a hash of the instruction
	byKey      map[shapeKey]token
	byConstant map[wasm.Instr]uint32
	tables     map[string]uint64

	code     wasm.Code
	nesting  stackcode.Nesting
	liveness stackcode.Liveness
	operands stackcode.Operands
	reach    []int32
	open     []int32
	room     []uint32 // the most bytes that a run from each instruction can save
	accessed []place  // of each local, the place after its last access
	settings *pass.Settings
	policy   cost.Policy
}

// reading is what an instruction becomes in the stream.
type reading struct {
	instr   wasm.Instr // with a local's type in place of its index
	token   token
	operand uint32
	size    int
}

const recentBits = 11

type shapeKey struct {
	instr   wasm.Instr
	operand wasm.ValType
}

func newScanner(m *wasm.Module, callBytes []uint8) *scanner {
	bytes := m.CodeSize()
	n := bytes/2 + bytes/16 + 1
	return &scanner{
		stream: &stream{
			tokens: make([]token, 0, n), operand: make([]uint32, 0, n), offset: make([]uint16, 1, n),
			live: make([]stackcode.LocalSet, 0, n), price: make([]price, 0, n),
			first: []place{0}, shapes: []shape{{}},
		},
		m: m, callBytes: callBytes, byKey: map[shapeKey]token{}, byConstant: map[wasm.Instr]uint32{}, tables: map[string]uint64{},
	}
}

// skip adds a function from which nothing is to be taken.
func (s *scanner) skip() { s.first = append(s.first, place(len(s.tokens))) }

// scan adds the function whose instructions are in s.code, but for its prices.
func (s *scanner) scan(fn *wasm.Func) {
	s.nesting.Find(&s.code)
	s.liveness.Find(&s.code, &s.nesting)
	s.operands.Start(s.m, fn)
	s.findReach()
	s.accessed = slices.Grow(s.accessed[:0], len(s.operands.Locals))[:len(s.operands.Locals)]
	clear(s.accessed)
	s.live = append(s.live, s.liveness.Before...)
	offset := s.offset[len(s.offset)-1]
	for i := range s.code.Instrs {
		t, operand, size := s.tokenize(i)
		offset += uint16(min(size, largestInstr))
		s.tokens, s.operand, s.offset = append(s.tokens, t), append(s.operand, operand), append(s.offset, offset)
	}
	s.first = append(s.first, place(len(s.tokens)))
}

// findReach counts, for each branch and opener, the labels outside it that it names.
func (s *scanner) findReach() {
	s.reach, s.open = slices.Grow(s.reach[:0], len(s.code.Instrs))[:len(s.code.Instrs)], s.open[:0]
	for i := range s.code.Instrs {
		var reach int32
		switch in := &s.code.Instrs[i]; {
		case in.Op > wasm.Delegate:
			s.reach[i] = 0
			continue
		case stackcode.Opens(in.Op):
			s.reach[i], s.open = 0, append(s.open, int32(i))
			continue
		case stackcode.Closes(in.Op) && len(s.open) > 0:
			s.reach[i], s.open = 0, s.open[:len(s.open)-1]
			reach = s.reach[s.nesting.Partner(i)]
		case in.Op == wasm.Br || in.Op == wasm.BrIf:
			reach = int32(in.Label()) + 1
			s.reach[i] = reach
		case in.Op == wasm.BrTable:
			reach = int32(slices.Max(s.code.Targets(*in))) + 1
			s.reach[i] = reach
		case stackcode.Diverts(in.Op):
			s.reach[i] = 1 // validation must still see that the rest of its construct is dead
		default:
			s.reach[i] = 0
		}
		if n := len(s.open); n > 0 {
			s.reach[s.open[n-1]] = max(s.reach[s.open[n-1]], reach-1)
		}
	}
}

// tokenize moves past instruction i. Most instructions read the same wherever they stand, and have been seen lately.
func (s *scanner) tokenize(i int) (t token, operand uint32, size int) {
	in := &s.code.Instrs[i]
	if in.Op < wasm.LocalGet && in.Op != wasm.Call || typedByOperand(in.Op) || s.operands.Dead() {
		return s.read(i)
	}
	key, onLocal := *in, in.Op.Info().Imm == wasm.ImmLocal
	if key.Pos = 0; s.settings.KeepTrapSites {
		key.Pos = stackcode.TrapSite(s.settings, in)
	}
	if onLocal {
		key.A = uint32(s.operands.Locals[in.A])
	}
	r := &s.recent[(uint64(key.Op)<<48^uint64(key.A)<<24^key.Bits)*0x9e3779b97f4a7c15>>(64-recentBits)]
	if r.instr == key && r.token != barrier {
		sh := &s.shapes[r.token>>8]
		s.operands.Exchange(len(sh.pops), sh.pushes)
	} else {
		r.instr = key
		r.token, r.operand, r.size = s.read(i)
	}
	if onLocal {
		return s.localToken(i, r.token), in.A, r.size
	}
	return r.token, r.operand, r.size
}

func typedByOperand(op wasm.Op) bool {
	return op == wasm.Drop || op == wasm.Select || op == wasm.RefIsNull || op == wasm.RefAsNonNull
}

// read is tokenize in full, but for how an access to a local relates to others.
func (s *scanner) read(i int) (t token, operand uint32, size int) {
	in := &s.code.Instrs[i]
	pops, pushes, known := s.operands.Step(in)
	sh := shape{pops: pops, pushes: pushes, reach: uint8(min(s.reach[i], maxLength))}
	key := shapeKey{instr: in.Unplaced()}
	if s.settings.KeepTrapSites {
		key.instr.Pos = stackcode.TrapSite(s.settings, in)
	}
	switch op := in.Op; {
	case op == wasm.End && s.nesting.Partner(i) != stackcode.Body:
		sh.role = closes
	case op == wasm.Else:
		sh.role = inner
	case !known || !movable(op) || s.policy.KeepsApart(op, op.Info().Effects):
		return barrier, 0, 0
	case op.Info().Imm == wasm.ImmLocal:
		if sh.role = setsLocal; op == wasm.LocalGet {
			sh.role = getsLocal
		}
		return s.intern(shapeKey{wasm.Instr{Op: op}, s.operands.Locals[in.A]}, sh), 0, bytecost.LocalAccess
	case s.isConstant(in):
		operand = s.constantIndex(key.instr)
		sh.role = pushesConstant
		return s.intern(shapeKey{wasm.Instr{Op: wasm.I32Const}, pushes[0]}, sh), operand, s.constants[operand].size
	case stackcode.Opens(op):
		length := s.nesting.Partner(i) - i
		if length >= maxLength {
			return barrier, 0, 0
		}
		sh.role, key.instr.A, key.instr.B = opens, uint32(length), uint32(sh.reach)
	case op == wasm.Call:
		return s.intern(key, sh), 0, int(s.callBytes[in.A])
	case op == wasm.BrTable:
		key.instr.A, key.instr.Bits = 0, s.tableIndex(s.code.Targets(*in))
	case typedByOperand(op):
		key.operand = pops[0]
	}
	return s.intern(key, sh), 0, s.code.Size(*in)
}

// movable reports whether op means the same in any function.
func movable(op wasm.Op) bool {
	switch op {
	case wasm.Return, wasm.Try, wasm.TryTable, wasm.Rethrow:
		return false
	}
	return !stackcode.IsTailCall(op)
}

func (s *scanner) isConstant(in *wasm.Instr) bool {
	return stackcode.IsConst(in.Op) || in.Op == wasm.GlobalGet && !s.m.Globals[in.Global()].Mutable
}

// localToken fits t, the token of an access to a local, to instruction i.
func (s *scanner) localToken(i int, t token) token {
	in, here := &s.code.Instrs[i], place(len(s.tokens))
	previous := s.accessed[in.A]
	s.accessed[in.A] = here + 1
	// A handler must see a write at once, and validation must see where a
	// local without a default is first written.
	if (s.liveness.Caught[i]&stackcode.Only(in.Local()) != 0 || !s.operands.Locals[in.A].Defaultable()) && in.Op != wasm.LocalGet {
		return barrier
	}
	if back := here + 1 - previous; t != barrier && previous != 0 && back < maxLength {
		t |= token(back)
	}
	if t != barrier && in.Op != wasm.LocalGet {
		t |= writeBit
	}
	return t
}

func (s *scanner) intern(key shapeKey, sh shape) token {
	t, ok := s.byKey[key]
	if !ok && len(s.shapes) < maxShapes {
		t = token(len(s.shapes)) << 8
		sh.pops, sh.pushes = slices.Clone(sh.pops), slices.Clone(sh.pushes)
		s.byKey[key], s.shapes = t, append(s.shapes, sh)
	}
	return t
}

func (s *scanner) constantIndex(in wasm.Instr) uint32 {
	index, ok := s.byConstant[in]
	if !ok {
		index = uint32(len(s.constants))
		s.byConstant[in], s.constants = index, append(s.constants, constant{in, in.Size()})
	}
	return index
}

func (s *scanner) tableIndex(labels []wasm.LabelIdx) uint64 {
	var key []byte
	for _, label := range labels {
		key = binary.AppendUvarint(key, uint64(label))
	}
	index, ok := s.tables[string(key)]
	if !ok {
		index = uint64(len(s.tables))
		s.tables[string(key)] = index
	}
	return index
}
