package lower

import (
	"sort"

	"wopt/internal/dense"
)

// point is an item's place in the code.
type point uint32

// span is the points from start up to, but not including, end.
type span struct{ start, end point }

// spans is a set of points, as spans in rising order that do not overlap.
type spans []span

// from returns the spans that end after p.
func (s spans) from(p point) spans {
	if len(s) == 0 || s[0].end > p {
		return s
	}
	return s[sort.Search(len(s), func(i int) bool { return s[i].end > p }):]
}

func (s spans) meets(x span) bool {
	s = s.from(x.start)
	return len(s) > 0 && s[0].start < x.end
}

func (s spans) overlaps(other spans) bool {
	if len(s) < len(other) {
		s, other = other, s
	}
	for _, x := range other {
		if s = s.from(x.start); len(s) == 0 {
			return false
		} else if s[0].start < x.end {
			return true
		}
	}
	return false
}

// with adds x, which starts no earlier than s ends.
func (s spans) with(x span) spans {
	if len(s) > 0 && dense.Last(s).end == x.start {
		dense.Last(s).end = x.end
		return s
	}
	return append(s, x)
}

// union adds other, which does not overlap s, in place. It moves only the spans
// after other's start, so adding in rising order takes linear time.
func (s spans) union(other spans, arena *dense.Arena[span]) spans {
	i, j := len(s), len(other)
	s = arena.Append(s, other...)
	for j > 0 {
		if i > 0 && s[i-1].start > other[j-1].start {
			s[i+j-1] = s[i-1]
			i--
		} else {
			s[i+j-1] = other[j-1]
			j--
		}
	}
	joined := s[:i]
	for _, x := range s[i:] {
		joined = joined.with(x)
	}
	return joined
}
