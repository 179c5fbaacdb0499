package wasm

// Proposals that are not supported, but known well enough to be named in errors.
const (
	proposalStackSwitching    = "stack-switching"
	proposalSharedEverything  = "shared-everything-threads"
	proposalStrings           = "stringref"
	proposalCustomDescriptors = "custom-descriptors"
	proposalHalfPrecision     = "half-precision"
	proposalMemoryControl     = "memory-control"
	proposalPageSizes         = "custom-page-sizes"
	proposalCompactImports    = "compact-import-section"
)

// proposalOfType returns the proposal in which a type starts with b, or "".
func proposalOfType(b byte) string {
	switch b {
	case 0x5d, 0x68, 0x75:
		return proposalStackSwitching
	case 0x65:
		return proposalSharedEverything
	case 0x66, 0x67:
		return proposalStrings
	case 0x4c, 0x4d, 0x62:
		return proposalCustomDescriptors
	}
	return ""
}

var proposedOpcodes = []struct {
	first, last opcode
	proposal    string
}{
	{0xe0, 0xe6, proposalStackSwitching},
	{0xfb_01f, 0xfb_01f, proposalSharedEverything},
	{0xfb_020, 0xfb_026, proposalCustomDescriptors},
	{0xfb_080, 0xfb_0b8, proposalStrings},
	{0xfc_012, 0xfc_012, proposalMemoryControl},
	{0xfc_030, 0xfc_031, proposalHalfPrecision},
	{0xfd_120, 0xfd_14f, proposalHalfPrecision},
	{0xfe_004, 0xfe_004, proposalSharedEverything},
	{0xfe_04f, 0xfe_072, proposalSharedEverything},
}

// proposalOfOpcode returns the proposal that defines code, or "".
func proposalOfOpcode(code opcode) string {
	for _, known := range proposedOpcodes {
		if known.first <= code && code <= known.last {
			return known.proposal
		}
	}
	return ""
}
