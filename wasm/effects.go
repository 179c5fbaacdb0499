package wasm

// Effects is the set of things that an op may do besides computing its results.
type Effects uint32

// The effects. Each kind of state has a read bit, and a write bit just above it.
const (
	ReadsMemory Effects = 1 << iota
	WritesMemory
	ReadsMemorySize // memory.size and memory.grow; a plain access only ReadsMemory
	WritesMemorySize
	ReadsGlobal
	WritesGlobal
	ReadsTable
	WritesTable
	ReadsHeap // fields of structs and arrays
	WritesHeap
	ReadsSegment
	WritesSegment

	Allocates    // the result has an identity of its own
	Throws       // may raise an exception
	MayNotReturn // may run or wait forever
	Synchronizes // an atomic op: no access moves across it
	Relaxed      // the result is the engine's choice, so it cannot be folded

	TrapUnreachable
	TrapMemoryBounds
	TrapTableBounds
	TrapIndirectCall
	TrapDivideByZero
	TrapOverflow
	TrapInvalidConversion
	TrapNullReference
	TrapFailedCast
	TrapArrayBounds
	TrapUnaligned

	// AssumedSafe stands for the traps of an op that does not trap where it
	// is. It may go if it is unused, but not move ahead of what may stop the run.
	AssumedSafe
)

// Unions of effects.
const (
	AnyRead  = ReadsMemory | ReadsMemorySize | ReadsGlobal | ReadsTable | ReadsHeap | ReadsSegment
	AnyWrite = AnyRead << 1
	AnyTrap  = TrapUnaligned<<1 - TrapUnreachable
	// AnyEffect is what a call to an unknown function may do.
	AnyEffect = TrapUnaligned<<1 - 1
	// Observable are the effects that keep an op alive when its results are unused.
	Observable = AnyWrite | AnyTrap | Throws | MayNotReturn | Synchronizes
)

// Commutes reports whether an op with effects e and one with effects other can
// run in either order. Traps of one kind cannot be told apart, so they may swap.
func (e Effects) Commutes(other Effects) bool {
	return e.allows(other) && other.allows(e)
}

func (e Effects) allows(other Effects) bool {
	written := e & AnyWrite
	if (written|written>>1)&other != 0 {
		return false
	}
	if e&Synchronizes != 0 && other&(AnyRead|Observable) != 0 {
		return false
	}
	if e&AssumedSafe != 0 && other&(Throws|MayNotReturn|AnyTrap|WritesMemorySize) != 0 {
		return false
	}
	if e&(Throws|MayNotReturn) != 0 {
		return other&Observable == 0
	}
	if e&AnyTrap == 0 {
		return true
	}
	traps := (e | other) & AnyTrap
	return other&AnyWrite == 0 && (other&AnyTrap == 0 || traps&(traps-1) == 0)
}
