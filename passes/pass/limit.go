package pass

import "math"

// Limit is a measure of a module that some host bounds. docs/limits.md lists the hosts.
type Limit uint8

// The limits. Those up to BrTable apply to each function, and the others to the module.
const (
	BodySize   Limit = iota // in bytes
	Locals                  // without the parameters
	Params                  // of imports too
	ParamSlots              // as the JVM counts parameters: two for an i64 or an f64
	Results
	BrTable // the labels of one br_table, without its default
	DataSegments
	ElemSegments
	Functions
	Globals
	TotalParams // of all functions
	TotalLocals
	TypeSectionSize
	ModuleSize // without names
)

var limitNames = [...]string{
	"body-size", "locals", "params", "param-slots", "results", "br-table", "data-segments", "elem-segments",
	"functions", "globals", "total-params", "total-locals", "type-section-size", "module-size",
}

// String returns the name that --limit takes, or "" for a value that is no limit.
func (l Limit) String() string {
	if int(l) >= len(limitNames) {
		return ""
	}
	return limitNames[l]
}

// Limits gives the most that each measure may be. One that is absent has no bound.
type Limits map[Limit]int

// Max returns the bound on l, or math.MaxInt.
func (limits Limits) Max(l Limit) int {
	if n, ok := limits[l]; ok {
		return n
	}
	return math.MaxInt
}
