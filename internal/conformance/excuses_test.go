package conformance

import (
	"slices"
	"strings"
)

// excuse lets some cases of the test suite fail in one way.
type excuse struct {
	script  string
	lines   []int // all if nil
	message string
	reason  string
}

func (e excuse) covers(script string, line int, failure error) bool {
	return e.script == script && (e.lines == nil || slices.Contains(e.lines, line)) && strings.Contains(failure.Error(), e.message)
}

// contradictions are the claims of a proposal's folder that Wasm 3.0 overrules.
var contradictions = []excuse{}

// notRunnable are the commands that no engine here can run. Their modules are
// still rewritten and validated.
var notRunnable = []excuse{}

// beyondWazero gives the scripts that go to Node though wazero has their features.
var beyondWazero = map[string]string{}
