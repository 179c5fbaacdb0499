package machine

import (
	"slices"

	"wopt/check/internal/engine"
	"wopt/check/internal/seeded"
	"wopt/internal/assume"
	"wopt/wasm"
)

// TargetKind says how a step names the function that it calls.
type TargetKind uint8

// The kinds of target.
const (
	Export   TargetKind = iota // Item is a place in Side.Funcs
	Slot                       // Item is a place in Side.Tables
	Escaped                    // Slot counts the functions that the host has been handed
	Function                   // Func is of the second module, and Origin ties it to the first
)

// Target names a function on both sides.
type Target struct {
	Kind   TargetKind
	Item   int
	Slot   uint32
	Func   wasm.FuncIdx
	Origin *wasm.FuncOrigin
}

// Step is a call and what the host does before it. Its slices are never changed in place.
type Step struct {
	Target
	Args    []seeded.Value // for the first module's parameters; missing ones are zero
	Pages   uint32         // grows the first shared memory to this size
	Writes  []Write        // to the first shared memory
	Globals []SetGlobal
	Host    Mood
}

// Write puts bytes in memory, if they fit.
type Write struct {
	Address uint64
	Bytes   []byte
}

// SetGlobal sets the global at a place in Side.Globals.
type SetGlobal struct {
	Item  int
	Value seeded.Value
}

// Limits bounds a call.
type Limits struct {
	Fuel uint64
	// Depth is how many frames are on the stack before the call.
	Depth uint32
	// Events, if not zero, stops the call at that event, with its state intact.
	Events int
}

// End says how a call ended.
type End uint8

// The ends. Those from OutOfFuel on prove nothing.
const (
	Returned End = iota
	Threw
	Trapped
	Exited
	NoFunction // the target is an empty slot
	OutOfFuel
	Overflowed
	Stopped
	Unfollowed // at a pause: the guest switched stacks itself, or saved more than the host has room for
	Void       // only of a run as a whole: it broke an assumption
)

// Finished reports whether the call ran to its end.
func (e End) Finished() bool { return e < OutOfFuel }

// Outcome is how a call ended, in terms that mean the same on both sides.
type Outcome struct {
	End    End
	Trap   engine.Trap
	Tag    int            // the place in Side.Tags of an exception's tag; past them if the host cannot know it
	Values []seeded.Value // the results, the payload or the exit code
	types  []wasm.ValType
}

// Equal reports whether a host could not tell o from other.
func (o Outcome) Equal(other Outcome) bool {
	return o.End == other.End && o.Trap == other.Trap && o.Tag == other.Tag && slices.Equal(o.Values, other.Values)
}

func (o Outcome) hash() uint64 {
	return hashValues(seeded.Mix(uint64(o.End)<<32|uint64(o.Trap), uint64(o.Tag)), o.Values)
}

func hashValues(hash uint64, values []seeded.Value) uint64 {
	for _, v := range values {
		hash = seeded.Mix(seeded.Mix(hash, v.Low), v.High)
	}
	return hash
}

// Result is all that the host saw of a call.
type Result struct {
	Outcome
	// Events holds a hash for each call to the host, with the state at that
	// time, and one for the end of each call that the host made back.
	Events    []uint64
	HostCalls int
	State     uint64 // a hash of the state after the call
	Fuel      uint64 // used
	TailCalls uint32
	Broken    assume.Set // as TakeBroken gives it
	Misfit    int        // the first of the step's writes that did not fit, from one
	Output    []byte     // the start of what the run has printed
}

// Flooded reports whether the call was cut off for its number of events, not for its fuel.
func (r *Result) Flooded() bool { return len(r.Events) == mostEvents }
