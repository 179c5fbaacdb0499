package engine

import (
	"cmp"
	"context"
	_ "embed"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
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
	{"string offset", Trap(wasm.TrapArrayBounds)},
	{"Invalid code point", Trap(wasm.TrapInvalidConversion)},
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
	askLend
	askForget
	askHash
)

const (
	saysDone byte = iota
	saysFailed
	saysHost
	saysAborted

	withWindows = 0x80
)

// nodeProgram is a Node process that does as it is told.
type nodeProgram struct {
	*nodeProcess
	pool    *NodePool
	unwatch func() bool // stops the context from killing the process, unless it has
	open    int         // requests that wait for an answer
	host    Host
	reply   []byte
	sizes   map[int]uint64 // known since the guest last ran
	windows []Window
	broken  error // once set, reads give zeros and calls fail
}

// Window is a part of the first memory that the host reads whenever the guest has
// run. Node sends it unasked, since each question takes as long as a thousand instructions.
type Window struct {
	Address, Length uint64
	bytes           []byte
}

// HasNode reports whether the node program is on PATH.
func HasNode() bool {
	_, err := exec.LookPath("node")
	return err == nil
}

// CompileNode has the node program on PATH compile a copy. The pool may be nil.
func CompileNode(ctx context.Context, pool *NodePool, copy *wasm.Module, windows []Window) (Program, error) {
	process, err := pool.get()
	if err != nil {
		return nil, err
	}
	p := &nodeProgram{nodeProcess: process, pool: pool, unwatch: context.AfterFunc(ctx, process.kill), sizes: map[int]uint64{}, windows: windows}
	var bounds []uint32
	for _, w := range windows {
		bounds = append(bounds, uint32(w.Address), uint32(w.Length))
	}
	p.send(askCompile, copy.Encode(wasm.EncodeOptions{}), bounds...)
	if err := p.await(); err != nil {
		p.Close()
		return nil, fmt.Errorf("%w; some features need Node 24 or later", err)
	}
	return p, nil
}

// Release leaves that to Node, which touches no more of a memory than the guest does.
func (p *nodeProgram) Release() {}

func (p *nodeProgram) Close() {
	switch {
	case p.broken != nil:
	case p.unwatch() && p.open == 0:
		p.pool.put(p.nodeProcess)
	default:
		p.end()
	}
	p.broken = cmp.Or(p.broken, os.ErrClosed)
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
		p.unwatch()
		p.end()
		last := strings.TrimSpace(p.stderr.String())
		p.broken = fmt.Errorf("node stopped: %q", last[max(0, len(last)-200):])
	}
	if head[0]&withWindows != 0 && p.broken == nil {
		p.takeWindows()
	}
	return head[0] &^ withWindows, p.broken
}

// takeWindows cuts the windows and the first memory's size off the end of a reply.
func (p *nodeProgram) takeWindows() {
	cut := func(length uint64) (end []byte) {
		p.reply, end = p.reply[:len(p.reply)-int(length)], p.reply[len(p.reply)-int(length):]
		return end
	}
	clear(p.sizes)
	p.sizes[0] = uint64(binary.LittleEndian.Uint32(cut(4)))
	for i := range slices.Backward(p.windows) {
		w := &p.windows[i]
		w.bytes = append(w.bytes[:0], cut(w.Length)...)
	}
}

// await serves the guest's calls to the host until the last request is answered.
func (p *nodeProgram) await() (hostErr error) {
	p.open++
	defer func() { p.open-- }()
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

func (p *nodeProgram) Instantiate(host Host, objects []Reference) (Instance, error) {
	p.host = host
	var ids []byte
	for _, r := range objects {
		ids = binary.LittleEndian.AppendUint64(ids, p.Lend(r))
	}
	p.send(askInstantiate, ids)
	return p, p.await()
}

func (p *nodeProgram) Call(export string, args ...uint32) (uint32, error) {
	p.send(askCall, []byte(export), args...)
	if err := p.await(); err != nil {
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
	for _, w := range p.windows {
		if memory == 0 && address >= w.Address && address+length <= w.Address+uint64(len(w.bytes)) {
			return w.bytes[address-w.Address:][:length]
		}
	}
	p.send(askRead, nil, uint32(memory), uint32(address), uint32(length))
	return p.awaitBytes(length)
}

func (p *nodeProgram) awaitBytes(length uint64) []byte {
	if p.await() != nil {
		return make([]byte, length)
	}
	return p.reply
}

func (p *nodeProgram) Hash(memory int, addresses []uint64, length uint64) (hashes []uint64) {
	if len(addresses) == 0 {
		return nil
	}
	var list []byte
	for _, address := range addresses {
		list = binary.LittleEndian.AppendUint32(list, uint32(address))
	}
	p.send(askHash, list, uint32(memory), uint32(length))
	for hash := range slices.Chunk(p.awaitBytes(8*uint64(len(addresses))), 8) {
		hashes = append(hashes, binary.LittleEndian.Uint64(hash))
	}
	return hashes
}

func (p *nodeProgram) Write(memory int, address uint64, bytes []byte) {
	p.send(askWrite, bytes, uint32(memory), uint32(address))
	for _, w := range p.windows {
		if from, to := max(address, w.Address), min(address+uint64(len(bytes)), w.Address+uint64(len(w.bytes))); memory == 0 && from < to {
			copy(w.bytes[from-w.Address:], bytes[from-address:to-address])
		}
	}
}

func (p *nodeProgram) Lend(r Reference) uint64 {
	if r.ID != Strings {
		return r.ID
	}
	p.lent++
	p.send(askLend, r.Text)
	return lentStrings + p.lent
}

func (p *nodeProgram) Forget(id uint64) { p.send(askForget, binary.LittleEndian.AppendUint64(nil, id)) }
