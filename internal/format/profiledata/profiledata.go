// Package profiledata reads and writes the file that stores a profile.
package profiledata

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"

	"wopt/internal/format/jsonfile"
	"wopt/internal/format/section"
)

const version = 1

// File is a stored profile. docs/profiles.md describes the format.
type File struct {
	Version int `json:"version"`
	// Module is the Identity of the module that ran.
	Module    string `json:"module"`
	Functions []Func `json:"functions"` // those that ran, by rising index
}

// Func holds the counts of one function.
type Func struct {
	Index uint32 `json:"index"`
	Calls uint64 `json:"calls"`
	// Blocks says where the count changes, by rising offset. Before the first, it is Calls.
	Blocks []Block `json:"blocks,omitempty"`
}

// Block says how often the code ran from an offset in a function's instructions to the next Block.
type Block struct {
	Offset uint32
	Count  uint64
}

// MarshalJSON writes b as a pair.
func (b Block) MarshalJSON() ([]byte, error) {
	return fmt.Appendf(nil, "[%d,%d]", b.Offset, b.Count), nil
}

// UnmarshalJSON reads a pair.
func (b *Block) UnmarshalJSON(data []byte) error {
	var pair []uint64
	if json.Unmarshal(data, &pair) != nil || len(pair) != 2 || pair[0] != uint64(uint32(pair[0])) {
		return fmt.Errorf("a block is [offset, count], not %.40s", data)
	}
	b.Offset, b.Count = uint32(pair[0]), pair[1]
	return nil
}

// New returns an empty profile of a core module.
func New(module []byte) *File { return &File{Version: version, Module: Identity(module)} }

// Identity tells core modules apart. Custom sections have no part in it.
func Identity(module []byte) string {
	return fmt.Sprintf("sha256:%x", sha256.Sum256(section.Filter(module, func(string) bool { return false })))
}

// Encode returns the file's contents, with a line for each function.
func (f *File) Encode() []byte {
	out := fmt.Appendf(nil, `{"version": %d, "module": %q, "functions": [`, f.Version, f.Module)
	for _, fn := range f.Functions {
		line, _ := json.Marshal(fn) // no field can fail to marshal
		out = fmt.Appendf(out, "\n%s,", line)
	}
	return append(bytes.TrimSuffix(out, []byte(",")), "\n]}\n"...)
}

// Parse reads a file's contents. Whether they fit a module is for the optimizer to say.
func Parse(data []byte) (*File, error) {
	f := new(File)
	if err := jsonfile.Decode(data, "profile", version, f); err != nil {
		return nil, err
	}
	if f.Module == "" || len(f.Functions) == 0 {
		return nil, errors.New(`a profile needs "module" and "functions"`)
	}
	return f, nil
}
