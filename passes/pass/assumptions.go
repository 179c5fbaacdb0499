package pass

import "wopt/internal/assume"

// Assumptions is a set of promises about the input's runs. The output may do
// anything on a run that breaks one.
type Assumptions = assume.Set

// The assumptions, each with the meaning of wasm-opt's flag.
const (
	ClosedWorld         = assume.ClosedWorld         // the host does not read, make or call objects of private types
	TrapsNeverHappen    = assume.TrapsNeverHappen    // no run reaches a trap, unreachable included
	IgnoreImplicitTraps = assume.IgnoreImplicitTraps // no instruction but unreachable traps
	LowMemoryUnused     = assume.LowMemoryUnused     // no instruction touches the first 1,024 bytes of a memory
	ZeroFilledMemory    = assume.ZeroFilledMemory    // an imported memory starts with zeros
	FastMath            = assume.FastMath            // the bits of a NaN do not matter
	ImmutableTables     = assume.ImmutableTables     // the slots that active segments fill never change
)
