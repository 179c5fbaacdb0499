package check_test

import (
	"bytes"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"wopt/check"
	"wopt/internal/format/recording"
	"wopt/internal/testing/testenv"
)

// The files in testdata/recordings have version 1. Every release must replay
// them as they are, so never record them again. Between them they hold these calls in and out.
var storedRecordings = map[string][2]int{
	"longjmp": {6, 5}, "add-function": {7, 3}, "exceptions": {7, 5}, "objects": {2, 4},
	"growth": {2, 2}, "globals": {2, 2}, "suspends": {4, 4}, "strings": {9, 0},
}

func readStored(t *testing.T, name string) (module, file []byte) {
	t.Helper()
	path := filepath.Join("testdata", "recordings", name)
	module, errModule := os.ReadFile(path + ".wasm")
	file, err := os.ReadFile(path + ".recording")
	if errModule != nil || err != nil {
		t.Fatal(errModule, err)
	}
	return module, file
}

func replayOnItself(t *testing.T, module, file []byte, calls int) (*check.Report, error) {
	r, err := check.OpenRecording("r", bytes.NewReader(file), int64(len(file)))
	if err != nil {
		return nil, err
	}
	return check.Compare(t.Context(), module, module, check.Options{Recordings: []*check.Recording{r}, Calls: calls, Engine: check.Auto, Effort: check.Quick})
}

func TestVersion1RecordingsReplay(t *testing.T) {
	for name, want := range storedRecordings {
		t.Run(name, func(t *testing.T) {
			if name == "strings" {
				testenv.Node(t)
			}
			module, file := readStored(t, name)
			report, err := replayOnItself(t, module, file, -1)
			if err != nil || report.Verdict != check.NoDifference || [2]int{report.Replayed.Calls, report.HostCalls} != want {
				t.Errorf("got %v, %v; want %d calls in and out", report, err, want)
			}
		})
	}
}

func TestDamagedRecordingsAreRefused(t *testing.T) {
	module, file := readStored(t, "longjmp")
	for i := range file {
		flipped := slices.Clone(file)
		flipped[i] ^= 4
		for _, damaged := range [][]byte{flipped, file[:i]} {
			if _, err := replayOnItself(t, module, damaged, -1); err == nil || !strings.Contains(err.Error(), "record") {
				t.Errorf("damage at byte %d gives %v", i, err)
			}
		}
	}
	other, _ := readStored(t, "growth")
	if _, err := replayOnItself(t, other, file, -1); err == nil || !strings.Contains(err.Error(), "another module") {
		t.Errorf("another module gives %v", err)
	}
}

// rewriteEvents returns a well-formed file with the events that change leaves.
func rewriteEvents(t *testing.T, file []byte, change func(*recording.Event)) []byte {
	opened, err := recording.Open(bytes.NewReader(file), int64(len(file)))
	if err != nil {
		t.Fatal(err)
	}
	var out bytes.Buffer
	w := recording.NewWriter(&out, opened.Module)
	events := opened.Instances[0].Events()
	for e, err := events.Next(); err == nil; e, err = events.Next() {
		change(e)
		w.Add(e)
	}
	if w.EndInstance(); w.Close() != nil {
		t.Fatal("cannot write")
	}
	return out.Bytes()
}

func TestPartingIsInconclusive(t *testing.T) {
	module, file := readStored(t, "growth")
	report, err := replayOnItself(t, module, rewriteEvents(t, file, func(e *recording.Event) {
		if e.Kind == recording.Write {
			e.Values[0].Bytes[4]++
		}
	}), 0)
	if err != nil || report.Verdict != check.Inconclusive || !strings.Contains(report.Reason, "parted from r in call 1 (f): it returns 30") {
		t.Errorf("got %v, %v", report, err)
	}
}

func TestWrongEventsRaiseNoAlarm(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	number := func() uint64 { return []uint64{0, 1, 2, 3, 70000, 1<<32 - 1}[random.IntN(6)] }
	for _, name := range []string{"longjmp", "add-function", "exceptions", "objects", "growth", "globals", "suspends"} {
		module, file := readStored(t, name)
		for range 100 {
			report, err := replayOnItself(t, module, rewriteEvents(t, file, func(e *recording.Event) {
				switch choice := random.IntN(60); {
				case choice == 0:
					e.Kind = recording.Kind(random.IntN(22))
				case choice == 1:
					e.Item = number()
				case choice == 2:
					e.Place = number()
				case choice == 3:
					e.Values = nil
				case choice < 6 && len(e.Values) > 0:
					e.Values[0] = recording.Value{Kind: recording.ValueKind(random.IntN(9)), Bits: number()}
				}
			}), 4)
			if err == nil && report.Verdict == check.Different {
				t.Errorf("%s differs from itself: %s", name, report)
			}
		}
	}
}
