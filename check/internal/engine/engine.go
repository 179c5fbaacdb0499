// Package engine runs the copies that package harness makes, under wazero or Node.
package engine

import "wopt/wasm"

// Program is a compiled copy. It has at most one instance at a time.
type Program interface {
	// Instantiate replaces the instance with a new one, whose memories hold only zeros.
	// It may import globals from "objects", each named by a place in that list.
	Instantiate(host Host, objects []Reference) (Instance, error)
	// Release drops the instance, and gives back its memory.
	Release()
	Close()
}

// Host answers the copy's calls. An error ends the call in progress, which returns it.
type Host func(code int32) (int32, error)

// Instance is a running copy.
type Instance interface {
	// Call calls an export, also from inside a Host. It fails with a Trap, with
	// the host's error or, if the engine broke, with any other. Under wazero, calls
	// that wait in a Host may end in any order, if only one runs at a time.
	Call(export string, args ...uint32) (uint32, error)
	// Size returns the length of a memory in bytes.
	Size(memory int) uint64
	// Shrink cuts off the end of a memory, which must hold zeros, if the engine can.
	Shrink(memory int, size uint64) bool
	// Read returns bytes that are good until the next use of the instance.
	Read(memory int, address, length uint64) []byte
	// Hash returns a hash of the bytes at each address, or zero where they are all zeros. Addresses
	// and the length are multiples of four. The result is good until the next use of the instance.
	Hash(memory int, addresses []uint64, length uint64) []uint64
	Write(memory int, address uint64, bytes []byte)
	// Lend returns an id for a reference, which the guest may resolve once.
	Lend(r Reference) uint64
	// Forget lets go of a guest's object, whose id the host will not use again.
	Forget(id uint64)
}

// The copy and its host know each externref by an id: zero for null, a number
// that stands for itself, or one in the ranges that start here.
const (
	// GuestObjects are numbered as the host first sees them.
	GuestObjects uint64 = 1 << 32
	// HostObjects have no content but their id.
	HostObjects uint64 = 1 << 60
	// Strings are known by a hash.
	Strings uint64 = 2 << 60
	// SmallIntegers hold an i31 that the host gives. It comes back as a number.
	SmallIntegers uint64 = 3 << 60
	lentStrings   uint64 = 4 << 60
)

// Reference is an id or, if that is Strings, a string.
type Reference struct {
	ID   uint64
	Text []byte // UTF-16, little end first
}

// Trap is a kind of trap, as one of the trap bits of wasm.Effects or as a constant below.
type Trap wasm.Effects

// The traps that have no effect bit.
const (
	// Exhausted says that the stack ran out, or that an object was too large.
	Exhausted = Trap(wasm.MayNotReturn)
	// UnsharedWait is a wait on a memory that is not shared.
	UnsharedWait = Trap(wasm.Synchronizes)
)

var trapNames = map[Trap]string{
	Exhausted:                        "stack overflow",
	UnsharedWait:                     "wait on unshared memory",
	Trap(wasm.TrapUnreachable):       "unreachable",
	Trap(wasm.TrapMemoryBounds):      "memory bounds",
	Trap(wasm.TrapTableBounds):       "table bounds",
	Trap(wasm.TrapIndirectCall):      "bad indirect call",
	Trap(wasm.TrapDivideByZero):      "division by zero",
	Trap(wasm.TrapOverflow):          "integer overflow",
	Trap(wasm.TrapInvalidConversion): "invalid conversion",
	Trap(wasm.TrapNullReference):     "null reference",
	Trap(wasm.TrapFailedCast):        "failed cast",
	Trap(wasm.TrapArrayBounds):       "array bounds",
	Trap(wasm.TrapUnaligned):         "unaligned atomic",
}

func (t Trap) Error() string { return trapNames[t] }
