package testenv

import (
	"os/exec"
	"sync"
	"testing"
)

var nodeIsRecent = sync.OnceValue(func() bool {
	return exec.Command("node", "--eval", "process.exit(parseInt(process.versions.node) < 26 ? 1 : 0)").Run() == nil
})

// Node returns the path of a Node that runs all of Wasm 3.0.
func Node(t testing.TB) string {
	t.Helper()
	path := Tool(t, "node")
	if !nodeIsRecent() {
		Missing(t, "Node 26 or later on PATH")
	}
	return path
}
