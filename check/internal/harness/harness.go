// Package harness rewrites a module so that any engine can run it under watch.
//
// The copy burns fuel, makes its NaNs canonical, and marks the blocks that it
// reaches and the memory that it writes. All that goes into a private area in
// front of each memory: every address is moved up by the area's size, which
// keeps bounds checks exact. Values cross to the host through that area too, so
// an engine passes only 32-bit integers and references.
package harness

import (
	"context"

	"wopt/check/internal/link"
	"wopt/internal/assume"
	"wopt/wasm"
)

// Config says what the copy records.
type Config struct {
	Growth     uint64     // pages that a memory may gain
	Exceptions bool       // a call may end in an exception, and the host may throw one
	ForWazero  bool       // avoid what wazero gets wrong
	Coverage   bool       // mark the blocks reached
	Counts     bool       // count the runs of each block
	Operands   bool       // record those of comparisons, and of loads from the first shared memory
	Capture    bool       // let the host watch the entry of functions
	Compact    bool       // prefer little code to fast code
	Watch      assume.Set // flag what breaks these
	RawNaNs    bool       // leave NaNs as the engine makes them
}

// Program is a rewritten module, and where its host finds things.
type Program struct {
	Copy   *wasm.Module
	Side   *link.Side
	Layout Layout
	// Thunks gives, by function type, the argument of Run that calls such a function.
	Thunks []uint32
	// Foreign gives the function that stands for each of Side.Foreign.
	Foreign []wasm.FuncIdx
	// GlobalSlots gives each global's place in Layout.Globals, if it is shared or mutable.
	GlobalSlots []int
	// FirstBlock gives the first block of each function, and then the number of blocks.
	FirstBlock []uint32
	Starts     []uint32 // with Config.Counts, the position of each block in the input; zero if it has none
	Sites      []Site   // by rising block
	// Successors gives, with Config.Capture, the later blocks that each can lead to.
	Successors [][]uint32
	// WrittenTables and WrittenGlobals say what some instruction writes.
	WrittenTables, WrittenGlobals []bool
	WritesMemory                  bool
	// SeesFuncRefs says that the host must tell function references apart at run time.
	SeesFuncRefs bool
	HasCoverage  bool
	MakesNaNs    bool // some instruction may, with bits that the engine picks
	NumMemories  int
}

// NumBlocks returns the number of basic blocks.
func (p *Program) NumBlocks() int { return int(p.FirstBlock[len(p.FirstBlock)-1]) }

// Site is a load or a comparison whose last operands are recorded.
type Site struct {
	Block uint32
	// Width is how many bytes a load reads. It is zero for a comparison.
	Width   uint8
	Ordered bool // a comparison tests more than equality
	Type    wasm.ValType
	Offset  uint64
	// Use is a br_table, a call_indirect or a constant that soon follows a load, if any does.
	Use wasm.Instr
}

// Layout gives the addresses in the private area. Each memory has its own
// dirty map, at address 0; the rest is in the first memory.
type Layout struct {
	Flags    uint64 // see FuelLeft and its kin
	Globals  uint64 // a slot for each
	Mailbox  uint64 // a slot for each argument or result
	Ranges   uint64 // RangeSize bytes for each of TableWrites: a first slot and a count
	Watch    uint64 // a byte for each function: call the host on its entry
	Coverage uint64 // a byte for each block
	Counts   uint64 // CountSize bytes for each block
	Sites    uint64 // SiteSize bytes for each: an address, or the low halves of two operands
	Size     uint64 // where the guest's address 0 lies
}

// The offsets from Layout.Flags.
const (
	FuelLeft     = 0  // an int32
	TailCalls    = 4  // a uint32 that counts them
	Unrestorable = 8  // a byte: more than numbers and bytes of memory changed
	TableWrites  = 9  // a byte that counts those to shared tables, up to MostRanges
	InTableOp    = 10 // a byte: a trap now comes from an access to a table
	CalledSlot   = 12 // a uint32: the last one called in a table that has foreign functions
	Breaks       = 16 // a byte for each of Watchable
	FlagsSize    = 32
)

// Sizes in the private area.
const (
	SlotSize     = 16
	SiteSize     = 8
	MailboxSlots = 1024
	RangeSize    = 8
	MostRanges   = 64
	// ChunkShift gives the bytes for each byte of a dirty map. A mark says that
	// its chunk or the next one was written.
	ChunkShift = 12
	ChunkSize  = 1 << ChunkShift
)

// The functions that the copy imports from "host", by index.
const (
	hostCall     wasm.FuncIdx = iota // (code i32) -> i32
	hostFuncID                       // (funcref) -> i64: its index in the copy plus one
	hostObject                       // (i64) -> externref
	hostIDOf                         // (externref) -> i64
	hostKeepExn                      // (exnref) -> (): only for wazero, with exceptions
	firstBuiltin                     // and one for each other of recording.StringBuiltins

	// FuncShift is added to the index of each function. An import that is not needed has a filler,
	// and the last is always one, for the engine's own use.
	FuncShift = 19
)

// The codes that the host is called with, besides the index of an imported
// function, after which come those of Side.Foreign. For these it answers 0, or 1
// plus the place in Side.Tags of a tag to throw. One place further is a tag that
// the module does not know, and the next is the last private exception that ended a Run.
const (
	// CodeRefuel asks for more fuel.
	CodeRefuel int32 = -1
	// CodeEnter, less a function's index, reports its entry.
	CodeEnter int32 = -2
)

// The names of the copy's exports. Those that end in a dot take an index.
const (
	// Run takes a stack depth to start from, a thunk and a function. It returns
	// 0, or for an exception a number as the host gives it.
	Run       = "run"
	Init      = "init"    // stores the constant globals
	Save      = "save"    // stores the mutable globals, which Run and each import's stub load
	Grow      = "grow."   // takes pages
	ReadTable = "read."   // takes a range of slots; fills the mailbox and returns the size
	CopySlot  = "copy."   // takes two slots
	SetSlot   = "slot."   // takes a slot, and its value from the mailbox
	GrowTable = "widen."  // takes a number of null slots
	SetGlobal = "global." // takes a reference from the mailbox; only for a recording
)

// Build makes the copy of s.Module, which it leaves as it is.
func Build(ctx context.Context, s *link.Side, c Config) (*Program, error) {
	b := newBuilder(s, c)
	if err := b.rewriteFuncs(ctx); err != nil {
		return nil, err
	}
	b.addEntryPoints()
	b.finish()
	return b.Program, nil
}
