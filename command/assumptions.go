package command

import (
	"wopt/command/internal/flags"
	"wopt/internal/assume"
)

// assumptionFlags returns the flags that add to the set p.
func assumptionFlags(title string, p *assume.Set) flags.Group {
	flag := func(a assume.Set, short, help string) flags.Flag {
		return flags.Flag{Names: short + " --" + a.String(), Value: flags.Unused, Help: help, Set: func(string) error {
			*p |= a
			return nil
		}}
	}
	return flags.Group{Title: title, Flags: []flags.Flag{
		flag(assume.ClosedWorld, "-cw", "the host does not read, make or call objects of private types"),
		flag(assume.TrapsNeverHappen, "-tnh", "no run reaches a trap"),
		flag(assume.IgnoreImplicitTraps, "-iit", "no instruction but unreachable traps"),
		flag(assume.LowMemoryUnused, "-lmu", "no load or store touches the first 1,024 bytes of a memory"),
		flag(assume.ZeroFilledMemory, "-uim", "an imported memory starts with zeros"),
		flag(assume.FastMath, "-ffm", "the bits of a NaN do not matter"),
		flag(assume.ImmutableTables, "", "the slots that active segments fill never change; also a --pass-arg"),
	}}
}
