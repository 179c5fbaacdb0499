package outline

import (
	"wopt/internal/stackcode"
	"wopt/wasm"
)

// place numbers the instructions of all bodies, laid end to end.
type place = uint32

// stream is the module's code in the form that the search reads. Each slice
// but the last three has one entry for each place.
type stream struct {
	tokens  []token
	operand []uint32 // a local's index, or an index in constants
	offset  []uint16 // the low bits of the bytes before the place, if each access to a local took two
	live    []stackcode.LocalSet
	price   []price

	first     []place // of each function, and one past the last
	shapes    []shape
	constants []constant
}

// token is an index in shapes, above a bit for a write of a local, and seven that say
// how far back the same local was last accessed. Two runs do the same with their own
// locals if their tokens agree once the distances that do not matter are cleared.
type token uint32

const (
	barrier   token = 0 // cannot be moved to another function
	backBits  token = maxLength - 1
	writeBit  token = maxLength
	maxShapes       = 1 << 24
)

// within returns t as seen after length instructions of a run, inside depth of its constructs. A write
// that is sure to run starts a new variable, whichever local the allocator happened to reuse for it.
func (t token) within(length, depth int) token {
	if t.back() > length || depth == 0 && t&writeBit != 0 {
		return t &^ backBits
	}
	return t
}

func (t token) back() int { return int(t & backBits) }

// shape is an instruction without the value of a constant or the index of a local.
type shape struct {
	pops, pushes []wasm.ValType
	role         role
	reach        uint8 // the number of constructs around it that its branches need
}

type role uint8

const (
	plain role = iota
	pushesConstant
	getsLocal
	setsLocal // or tees it
	opens
	inner // divides a construct
	closes
)

type constant struct {
	instr wasm.Instr
	size  int
}

func (s *stream) shapeAt(p place) *shape { return &s.shapes[s.tokens[p]>>8] }

// largestInstr bounds the bytes that one instruction counts for, so that those of a run fit an offset.
const largestInstr = 1<<16/maxLength - 1

// bytes returns the size of a run.
func (s *stream) bytes(p place, length int) int { return int(s.offset[p+place(length)] - s.offset[p]) }
