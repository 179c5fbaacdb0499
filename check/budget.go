package check

import (
	"cmp"
	"math"
)

// budget says how much work a session does. All is counted in fuel and calls,
// never in time, so that a report does not depend on the machine.
type budget struct {
	long     uint64 // for a WASI run, a start function or a scenario's call
	patient  uint64 // for one more try at an export that never ended
	retry    uint64 // for a generated call that ran out, but was getting somewhere
	short    uint64 // for a generated call
	explore  uint64 // for all generated calls, on both sides together
	calls    int    // generated
	texts    int    // inputs to a command that may reach nothing new, in a row
	probes   int    // the fewest calls of each changed function, in a deep check
	growth   uint64 // pages that a memory may gain
	compiles uint64 // from this much fuel on, the compiler is worth its set-up

	segment        uint64 // for a recorded call, between two crossings
	compilesReplay uint64 // as compiles, for a replay
	leavesWazero   uint64 // likewise for Node, where the compiler cannot be used
	reach          uint64 // to get to a recorded state that calls are generated from
	starts         int    // such states
}

// smallCode is the size below which setting up a module costs next to nothing.
const smallCode = 1 << 14

func newBudget(o Options, code uint64, exports int, isCommand, interpreted bool) budget {
	b := budget{
		long: 2e10, patient: 2e9, retry: 3e6, short: 6e4, explore: 1e8,
		calls: 10000 + int(min(code, 10000)), texts: 16, probes: 32, growth: 1 << 14, compiles: 1e7,
		segment: 1e11, compilesReplay: 1e6 + 3*code, leavesWazero: 5e7, reach: 1e9, starts: 4,
	}
	if code < smallCode {
		b.long /= 4
	}
	if interpreted {
		b.long, b.patient = b.long/5, b.patient/20
		b.reach /= 10
	}
	if o.Effort == Quick && code < smallCode && !isCommand {
		b.growth = 64 // which keeps the private area small
	}
	if o.Effort == Quick {
		b.long, b.patient, b.retry, b.short = 4e6+4*code, 0, 5e5, 3e4
		b.explore, b.calls = 2e6+2*code, 200+4*exports
		b.texts, b.compiles = 2, 1e7+100*code
		b.starts = 1
	}
	if o.Fuel != 0 {
		fuel := min(o.Fuel, math.MaxUint64/(2*slackFactor))
		b.segment, b.long, b.retry, b.short = fuel, fuel, min(b.retry, fuel), min(b.short, fuel)
		if b.patient != 0 {
			b.patient = fuel
		}
	}
	if o.Calls > 0 {
		b.explore = max(b.explore, b.explore/uint64(b.calls)*uint64(o.Calls))
		b.probes = min(b.probes, 1+o.Calls/4)
	}
	b.calls, b.reach = cmp.Or(o.Calls, b.calls), min(b.reach, b.long)
	return b
}
