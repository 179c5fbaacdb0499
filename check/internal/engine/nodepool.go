package engine

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync"
)

// nodeProcess runs node.js, and talks over its standard streams.
type nodeProcess struct {
	command *exec.Cmd
	in      *bufio.Writer
	out     *bufio.Reader
	stderr  strings.Builder
	lent    uint64 // strings
	uses    int
}

func startNode() (*nodeProcess, error) {
	p := &nodeProcess{command: exec.Command("node", "--input-type=commonjs", "-e", nodeScript)}
	// A preloaded script could write to the streams.
	p.command.Env = append(os.Environ(), "NODE_OPTIONS=")
	p.command.Stderr = &p.stderr
	in, err := p.command.StdinPipe()
	if err != nil {
		return nil, err
	}
	out, err := p.command.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := p.command.Start(); err != nil {
		return nil, fmt.Errorf("%w; install Node 24 or later", err)
	}
	p.in, p.out = bufio.NewWriterSize(in, 1<<16), bufio.NewReaderSize(out, 1<<16)
	return p, nil
}

// kill may be called at any time. Node keeps nothing, so how it ends does not matter.
func (p *nodeProcess) kill() { _ = p.command.Process.Kill() }

func (p *nodeProcess) end() {
	p.kill()
	_ = p.command.Wait()
}

// NodePool keeps Node processes from one comparison to the next. It is safe for concurrent use, and its zero value is ready.
type NodePool struct {
	mu   sync.Mutex
	idle []*nodeProcess
}

// mostUses bounds the modules that a process compiles, since V8 keeps the types of each for good.
const mostUses = 2000

// get returns an idle process, or starts one. The pool may be nil.
func (pool *NodePool) get() (*nodeProcess, error) {
	if pool != nil {
		pool.mu.Lock()
		defer pool.mu.Unlock()
		if last := len(pool.idle) - 1; last >= 0 {
			p := pool.idle[last]
			pool.idle = pool.idle[:last]
			return p, nil
		}
	}
	return startNode()
}

// put takes back a process that waits for a request.
func (pool *NodePool) put(p *nodeProcess) {
	if p.uses++; pool == nil || p.uses == mostUses {
		p.end()
		return
	}
	pool.mu.Lock()
	defer pool.mu.Unlock()
	pool.idle = append(pool.idle, p)
}

// Close ends the processes that no comparison is using.
func (pool *NodePool) Close() {
	pool.mu.Lock()
	defer pool.mu.Unlock()
	for _, p := range pool.idle {
		p.end()
	}
	pool.idle = nil
}
