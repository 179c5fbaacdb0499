// Package assume defines what a toolchain may promise about a module. The
// optimizer relies on those promises; the check and the prover leave out the
// runs that break one.
package assume

import (
	"slices"
	"strings"
)

// Set is a set of assumptions.
type Set uint8

// The assumptions, each with the meaning of wasm-opt's flag.
const (
	// ClosedWorld says that the host does not read, make or call objects and
	// functions of the module's private types. It may hold them and hand them back.
	ClosedWorld Set = 1 << iota
	// TrapsNeverHappen says that no run reaches a trap, unreachable included.
	TrapsNeverHappen
	// IgnoreImplicitTraps says that no instruction but unreachable traps.
	IgnoreImplicitTraps
	// LowMemoryUnused says that no instruction touches the first LowMemory bytes of a memory.
	LowMemoryUnused
	// ZeroFilledMemory says that an imported memory holds only zeros when the module is instantiated.
	ZeroFilledMemory
	// FastMath says that the program does not depend on the bits of a NaN.
	FastMath
	// ImmutableTables says that the slots which active segments fill never change afterwards.
	ImmutableTables

	// All holds every assumption.
	All = ImmutableTables<<1 - 1
)

// LowMemory is the number of bytes that LowMemoryUnused is about.
const LowMemory = 1024

// names follows the order of the bits, and wasm-opt's spelling.
var names = []string{
	"closed-world", "traps-never-happen", "ignore-implicit-traps", "low-memory-unused",
	"zero-filled-memory", "fast-math", "directize-initial-contents-immutable",
}

// Has reports whether s holds all of other.
func (s Set) Has(other Set) bool { return s&other == other }

// NoImplicitTraps reports whether s says that no load, cast, division or the like traps.
func (s Set) NoImplicitTraps() bool { return s&(TrapsNeverHappen|IgnoreImplicitTraps) != 0 }

// Names returns the name of each assumption in s.
func (s Set) Names() []string {
	var list []string
	for bit, name := range names {
		if s.Has(1 << bit) {
			list = append(list, name)
		}
	}
	return list
}

// String lists the assumptions' names, or returns "none".
func (s Set) String() string {
	if s == 0 {
		return "none"
	}
	return strings.Join(s.Names(), ", ")
}

// Flags returns the arguments that give s on the command line.
func (s Set) Flags() []string {
	flags := s.Names()
	for i := range flags {
		flags[i] = "--" + flags[i]
	}
	return flags
}

// ByName returns the assumption with a name that Names gives.
func ByName(name string) (Set, bool) {
	bit := slices.Index(names, name)
	if bit < 0 {
		return 0, false
	}
	return 1 << bit, true
}
