package pass

import (
	"fmt"
	"reflect"
)

// Worker is one goroutine's share of a run. Nothing in it needs a lock.
type Worker struct {
	*Settings
	counts  map[string]int
	scratch byType
	reasons []string
}

func newWorker(settings *Settings) *Worker {
	return &Worker{Settings: settings, counts: map[string]int{}, scratch: byType{}}
}

// Count records that the named rule or rewrite fired.
func (w *Worker) Count(name string) { w.counts[name]++ }

// Scratch returns the worker's own T, the same one on every call, so that a
// pass can reuse its storage from one function to the next. What an earlier
// function left in it must not reach the output.
func Scratch[T any](w *Worker) *T { return own[T](w.scratch) }

// Kept returns the run's own T, in which serial code can keep what it has worked out from one pass to the next.
func Kept[T any](c *Context) *T { return own[T](c.kept) }

// byType holds one pointer of each type.
type byType map[reflect.Type]any

func own[T any](all byType) *T {
	key := reflect.TypeFor[T]()
	s, ok := all[key].(*T)
	if !ok {
		s = new(T)
		all[key] = s
	}
	return s
}

// DropScratch lets go of all that Scratch has returned. The driver calls it
// between functions, so that a very large one does not cost memory to the end.
//
// Deprecated: it is for wopt's driver.
func (w *Worker) DropScratch() { clear(w.scratch) }

// Explain adds a line to the reasons given for the current function. Check
// Explains first where the arguments cost something to make.
func (w *Worker) Explain(format string, args ...any) {
	if w.Explains {
		w.reasons = append(w.reasons, fmt.Sprintf(format, args...))
	}
}

// TakeReasons returns the lines given to Explain since it was last called.
//
// Deprecated: it is for wopt's driver.
func (w *Worker) TakeReasons() []string {
	reasons := w.reasons
	w.reasons = nil
	return reasons
}
