package machine

import "wopt/check/internal/harness"

// TakeCounts adds to sums how often each block has run since it was last called.
func (m *Machine) TakeCounts(sums []uint64) {
	counters := m.instance.Read(0, m.Layout.Counts, harness.CountSize*uint64(len(sums)))
	for block := range sums {
		sums[block] += little.Uint64(counters[harness.CountSize*block:])
	}
	m.instance.Write(0, m.Layout.Counts, make([]byte, len(counters)))
}
