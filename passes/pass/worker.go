package pass

import "reflect"

// Worker is one goroutine's share of a run. Nothing in it needs a lock.
type Worker struct {
	*Settings
	counts  map[string]int
	scratch map[reflect.Type]any
}

func newWorker(settings *Settings) *Worker {
	return &Worker{Settings: settings, counts: map[string]int{}, scratch: map[reflect.Type]any{}}
}

// Count records that the named rule or rewrite fired.
func (w *Worker) Count(name string) { w.counts[name]++ }

// Scratch returns the worker's own T, the same one on every call, so that a
// pass can reuse its storage from one function to the next. What an earlier
// function left in it must not reach the output.
func Scratch[T any](w *Worker) *T {
	key := reflect.TypeFor[T]()
	s, ok := w.scratch[key].(*T)
	if !ok {
		s = new(T)
		w.scratch[key] = s
	}
	return s
}
