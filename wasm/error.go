package wasm

import "fmt"

// Error says why a module was refused.
type Error struct {
	Offset int // of the byte at fault in the input file; zero if no one byte is
	Cause  string
	Advice string // what to do about it; may be empty
	// Section and Index name the item at fault in an error from Validate.
	// An import counts under the section that would define it.
	Section SectionID
	Index   uint32
}

func (e *Error) Error() string {
	text := e.Cause
	if e.Offset != 0 {
		text = fmt.Sprintf("byte %d (%#[1]x): %s", e.Offset, text)
	}
	if e.Advice != "" {
		text += "; " + e.Advice
	}
	return text
}

const (
	adviceDamaged  = "the file is damaged, so build or fetch it again"
	adviceCutShort = "the file is cut short, so build or fetch it again"
	adviceInvalid  = "no engine will load this module, so look at the tool that wrote it"
	adviceProposal = "build the module without it"
	adviceLink     = "link it first, and give the linker's output"
	adviceTarget   = "compile for a WebAssembly target"
	adviceLimit    = "make the module smaller in this respect"
)
