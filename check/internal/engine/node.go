package engine

import (
	"bufio"
	"context"
	_ "embed"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"slices"
	"strings"

	"wopt/wasm"
)

// NodeLacks holds the features that Node cannot run.
const NodeLacks = wasm.FeatureWideArithmetic

// NodeFrames is a depth of small frames that leaves Node little of its stack.
const NodeFrames = 9000

//go:embed node.js
var nodeScript string

// nodeTraps maps parts of V8's messages. The first match counts.
var nodeTraps = []struct {
	text string
	trap Trap
}{
	{"Maximum call stack", Exhausted},
	{"too large", Exhausted},
	{"Atomics.wait cannot", UnsharedWait},
	{"unreachable", Trap(wasm.TrapUnreachable)},
	{"memory access out of bounds", Trap(wasm.TrapMemoryBounds)},
	{"data segment", Trap(wasm.TrapMemoryBounds)},
	{"element segment", Trap(wasm.TrapTableBounds)},
	{"table index", Trap(wasm.TrapIndirectCall)},
	{"null function", Trap(wasm.TrapIndirectCall)},
	{"signature mismatch", Trap(wasm.TrapIndirectCall)},
	{"by zero", Trap(wasm.TrapDivideByZero)},
	{"divide result unrepresentable", Trap(wasm.TrapOverflow)},
	{"float unrepresentable", Trap(wasm.TrapInvalidConversion)},
	{"null", Trap(wasm.TrapNullReference)},
	{"illegal cast", Trap(wasm.TrapFailedCast)},
	{"array element access", Trap(wasm.TrapArrayBounds)},
	{"unaligned", Trap(wasm.TrapUnaligned)},
}

// The kinds of message; node.js describes them.
const (
	askCompile byte = iota
	askInstantiate
	askCall
	askSize
	askRead
	askWrite
	askResume
	askAbort
)

const (
	saysDone byte = iota
	saysFailed
	saysHost
	saysAborted
)

// nodeProgram is a Node process that does as it is told, over its standard streams.
type nodeProgram struct {
	process *exec.Cmd
	in      *bufio.Writer
	out     *bufio.Reader
	stderr  strings.Builder
	host    Host
	reply   []byte
	sizes   map[int]uint64 // known since the guest last ran
	broken  error          // once set, reads give zeros and calls fail
}

// CompileNode starts the node program on PATH and has it compile a copy.
func CompileNode(ctx context.Context, copy []byte) (Program, error) {
	p := &nodeProgram{process: exec.CommandContext(ctx, "node", "--input-type=commonjs", "-e", nodeScript), sizes: map[int]uint64{}}
	p.process.Stderr = &p.stderr
	in, err := p.process.StdinPipe()
	if err != nil {
		return nil, err
	}
	out, err := p.process.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := p.process.Start(); err != nil {
		return nil, fmt.Errorf("%w; install Node 24 or later", err)
	}
	p.in, p.out = bufio.NewWriterSize(in, 1<<16), bufio.NewReaderSize(out, 1<<16)
	p.send(askCompile, copy)
	if err := p.await(); err != nil {
		p.Close()
		return nil, fmt.Errorf("%w; some features need Node 24 or later", err)
	}
	return p, nil
}

func (p *nodeProgram) Close() {
	// Node keeps nothing, so how it ends does not matter.
	_ = p.process.Process.Kill()
	_ = p.process.Wait()
}

func (p *nodeProgram) send(kind byte, bytes []byte, numbers ...uint32) {
	head := binary.LittleEndian.AppendUint32([]byte{kind, byte(len(numbers))}, uint32(len(bytes)))
	for _, n := range numbers {
		head = binary.LittleEndian.AppendUint32(head, n)
	}
	// The writer keeps its first error for Flush.
	_, _ = p.in.Write(head)
	_, _ = p.in.Write(bytes)
}

func (p *nodeProgram) receive() (kind byte, err error) {
	var head [5]byte
	if err = p.in.Flush(); err == nil {
		_, err = io.ReadFull(p.out, head[:])
	}
	if err == nil {
		length := int(binary.LittleEndian.Uint32(head[1:]))
		p.reply = slices.Grow(p.reply[:0], length)[:length]
		_, err = io.ReadFull(p.out, p.reply)
	}
	if err != nil {
		p.Close()
		last := strings.TrimSpace(p.stderr.String())
		p.broken = fmt.Errorf("node stopped: %q", last[max(0, len(last)-200):])
	}
	return head[0], p.broken
}

// await serves the guest's calls to the host until the last request is answered.
func (p *nodeProgram) await() (hostErr error) {
	for p.broken == nil {
		kind, err := p.receive()
		switch {
		case err != nil || kind == saysDone:
			return err
		case kind == saysAborted:
			return hostErr
		case kind == saysFailed:
			return nodeError(string(p.reply))
		}
		clear(p.sizes)
		var answer int32
		if answer, hostErr = p.host(int32(binary.LittleEndian.Uint32(p.reply))); hostErr != nil {
			p.send(askAbort, nil)
		} else {
			p.send(askResume, nil, uint32(answer))
		}
	}
	return p.broken
}

func nodeError(message string) error {
	if strings.HasPrefix(message, "RuntimeError") || strings.HasPrefix(message, "RangeError") {
		for _, known := range nodeTraps {
			if strings.Contains(message, known.text) {
				return known.trap
			}
		}
	}
	return errors.New("node: " + message)
}

func (p *nodeProgram) Instantiate(host Host) (Instance, error) {
	p.host = host
	clear(p.sizes)
	p.send(askInstantiate, nil)
	return p, p.await()
}

func (p *nodeProgram) Call(export string, args ...uint32) (uint32, error) {
	p.send(askCall, []byte(export), args...)
	err := p.await()
	if clear(p.sizes); err != nil {
		return 0, err
	}
	return binary.LittleEndian.Uint32(p.reply), nil
}

func (p *nodeProgram) Size(memory int) uint64 {
	size, known := p.sizes[memory]
	if !known {
		p.send(askSize, nil, uint32(memory))
		if size = 1 << 31; p.await() == nil {
			size = uint64(binary.LittleEndian.Uint32(p.reply))
		}
		p.sizes[memory] = size
	}
	return size
}

func (p *nodeProgram) Shrink(int, uint64) bool { return false }

func (p *nodeProgram) Read(memory int, address, length uint64) []byte {
	p.send(askRead, nil, uint32(memory), uint32(address), uint32(length))
	if p.await() != nil {
		return make([]byte, length)
	}
	return p.reply
}

func (p *nodeProgram) Write(memory int, address uint64, bytes []byte) {
	p.send(askWrite, bytes, uint32(memory), uint32(address))
}
