package command

import (
	"runtime"
	"runtime/debug"
)

// keepHeapSmall lets the heap grow only a little between collections, while an
// input of the given size is optimized and checked. That saves much memory, and
// costs little time, since the heap has few pointers. Those of DWARF and of the prover have many.
func (s *session) keepHeapSmall(inputSize int, hasPointers bool) (restore func()) {
	if !s.ownsProcess || s.Getenv("GOGC") != "" {
		return func() {}
	}
	// The collector counts the ballast, so a small heap is not collected over
	// and over. Nothing touches it, so it takes no real memory.
	const percent, leastBallast, ballastPerByte, mostBallast = 12, 48 << 20, 8, 256 << 20
	ballast := make([]byte, min(leastBallast+ballastPerByte*inputSize, mostBallast))
	usual := debug.SetGCPercent(percent)
	if hasPointers {
		debug.SetGCPercent(usual)
	}
	return func() {
		debug.SetGCPercent(usual)
		runtime.KeepAlive(ballast)
	}
}
