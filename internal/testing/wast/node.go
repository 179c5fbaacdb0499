package wast

import (
	"bufio"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"sync"

	"wopt/internal/format/input"
	"wopt/wasm"
)

// Node runs scripts in V8. One process serves them all, one after another.
type Node struct {
	Path string // of Node 26 or later

	mu      sync.Mutex
	process *exec.Cmd
	in      io.WriteCloser
	out     *json.Decoder
}

// String names the engine.
func (*Node) String() string { return "node" }

//go:embed node.js
var nodeDriver string

// nodeHost adds to the host module what wazero cannot hold, and the test by
// which the driver tells arrays from structs.
const nodeHost = hostFields + `
	(table (export "table64") i64 10 20 funcref)
	(memory (export "shared_memory") 1 2 shared)
	(func (export "is_array") (param anyref) (result i32) (ref.test (ref array) (local.get 0)))`

var nodePhrases = phrasebook{
	{"RuntimeError: unreachable", []Ending{Unreachable}},
	{"memory access out of bounds", []Ending{MemoryBounds}},
	{"data segment", []Ending{MemoryBounds}},
	{"table index is out of bounds", []Ending{TableBounds, BadIndirectCall}},
	{"element segment out of bounds", []Ending{TableBounds}},
	{"null function", []Ending{BadIndirectCall}},
	{"function signature mismatch", []Ending{BadIndirectCall}},
	{"divide by zero", []Ending{DivisionByZero}},
	{"remainder by zero", []Ending{DivisionByZero}},
	{"divide result unrepresentable", []Ending{IntegerOverflow}},
	{"float unrepresentable", []Ending{IntegerOverflow, InvalidConversion}},
	{"dereferencing a null pointer", []Ending{NullReference}},
	{"rethrowing null value", []Ending{NullReference}},
	{"illegal cast", []Ending{FailedCast}},
	{"array element access out of bounds", []Ending{ArrayBounds}},
	{"unaligned accesses", []Ending{UnalignedAtomic}},
	{"Atomics.wait cannot be called", []Ending{UnsharedWait}},
	{"Maximum call stack size exceeded", []Ending{Exhausts}},
	{"uncaught exception", []Ending{Throws}},
}

type nodeRequest struct {
	Host  []byte     `json:"host"`
	Steps []nodeStep `json:"steps"` // one for each command
}

type nodeStep struct {
	Do      string      `json:"do,omitempty"`
	Binary  []byte      `json:"binary,omitempty"`
	Adapter []byte      `json:"adapter,omitempty"`
	Target  int         `json:"target"`
	Name    string      `json:"name"`
	Args    []wireValue `json:"args,omitempty"`
}

type nodeReply struct {
	Error   string      `json:"error"`
	Results []wireValue `json:"results"`
}

func nodeSteps(p *Program) []nodeStep {
	steps := make([]nodeStep, len(p.commands))
	used := map[int][]wasm.Export{}
	// Backwards, so that an instance's uses are known when it is reached.
	for i, c := range slices.Backward(p.commands) {
		switch c.Kind {
		case Instantiate:
			steps[i] = nodeStep{Do: "instantiate", Binary: p.binaries[c.Target]}
			if len(used[i]) > 0 {
				steps[i].Adapter = adapter(p.modules[c.Target], used[i])
			}
		case Register:
			steps[i] = nodeStep{Do: "register", Target: c.Target, Name: c.Name}
		case Invoke, Get:
			steps[i] = nodeStep{Do: "call", Target: c.Target, Name: c.Name, Args: toWire(c.Args)}
			if _, e, ok := p.export(c); ok && !slices.Contains(used[c.Target], e) {
				used[c.Target] = append(used[c.Target], e)
			}
		}
	}
	return steps
}

func (n *Node) run(ctx context.Context, p *Program) ([]outcome, error) {
	host, err := input.Binary([]byte(nodeHost))
	if err != nil {
		return nil, err
	}
	replies, err := n.exchange(ctx, nodeRequest{Host: host, Steps: nodeSteps(p)})
	if err != nil {
		return nil, err
	}
	outcomes := make([]outcome, len(p.commands))
	for i, reply := range replies {
		switch c := p.commands[i]; {
		case reply.Error != "":
			outcomes[i] = outcome{endings: nodePhrases.endings(reply.Error), message: reply.Error}
		case c.Kind == Invoke || c.Kind == Get:
			m, export, _ := p.export(c)
			_, types := signature(m, export)
			outcomes[i] = returned(fromWire(types, reply.Results)...)
		default:
			outcomes[i] = returned()
		}
	}
	return outcomes, nil
}

// exchange sends one line and reads one. A process that fails is replaced next time.
func (n *Node) exchange(ctx context.Context, request nodeRequest) (replies []nodeReply, err error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.process == nil {
		if err := n.start(); err != nil {
			return nil, err
		}
	}
	process := n.process.Process
	defer context.AfterFunc(ctx, func() { _ = process.Kill() })()
	if err = json.NewEncoder(n.in).Encode(request); err == nil {
		err = n.out.Decode(&replies)
	}
	if err != nil {
		return nil, fmt.Errorf("node stopped: %w", errors.Join(ctx.Err(), err, n.stop()))
	}
	return replies, nil
}

func (n *Node) start() (err error) {
	process := exec.Command(n.Path, "--eval", nodeDriver)
	process.Stderr = os.Stderr
	if n.in, err = process.StdinPipe(); err != nil {
		return err
	}
	out, err := process.StdoutPipe()
	if err != nil {
		return err
	}
	if err := process.Start(); err != nil {
		return err
	}
	n.process, n.out = process, json.NewDecoder(bufio.NewReader(out))
	return nil
}

func (n *Node) stop() error {
	process := n.process
	if n.process = nil; process == nil {
		return nil
	}
	return errors.Join(n.in.Close(), process.Wait())
}

// Close ends the process, if one was started.
func (n *Node) Close() error {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.stop()
}
