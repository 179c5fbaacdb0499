package conformance

import (
	"slices"
	"strings"
)

// excuse lets some cases of the test suite fail in one way.
type excuse struct {
	script  string
	lines   []int
	message string
	reason  string
}

func (e excuse) covers(script string, line int, failure error) bool {
	return e.script == script && slices.Contains(e.lines, line) && strings.Contains(failure.Error(), e.message)
}

// contradictions are the claims of a proposal's folder that Wasm 3.0 overrules.
var contradictions = []excuse{
	{"threads.imports", []int{309, 313, 317}, "accepted", "3.0 allows several tables"},
	{"threads.imports", []int{404, 408, 412}, "accepted", "3.0 allows several memories"},
	{"threads.memory", []int{14, 15}, "accepted", "3.0 allows several memories"},
	{"threads.memory", []int{83, 87, 91}, "refused only as invalid", "in 3.0 a limit over 32 bits is invalid, not malformed"},
}

// notRunnable are the commands that no engine here can run. Their modules are
// still rewritten and validated.
var notRunnable = []excuse{
	{"memory64", []int{9}, "larger than implementation limit", "V8 refuses a maximum of 2^48 pages"},
	{"array_init_elem", []int{92, 93}, "element segment out of bounds", "where both ranges are too long, V8 names the segment's and not the array's"},
}

// beyondWazero gives the scripts that go to Node though wazero has their features.
var beyondWazero = map[string]string{
	"linking":         "wazero instantiates a module whose element segment does not fit",
	"threads.imports": "wazero's host module has no shared memory",
}
