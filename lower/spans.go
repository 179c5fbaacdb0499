package lower

import "wopt/internal/dense"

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
	low, high := 1, len(s)
	if s[high-1].end <= p {
		return nil
	}
	for low < high {
		if mid := (low + high) / 2; s[mid].end > p {
			high = mid
		} else {
			low = mid + 1
		}
	}
	return s[low:]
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

// liveSet is a set of points that can grow anywhere at little cost: spans that
// would move many others wait in a short list of their own.
type liveSet struct{ main, recent spans }

func (l *liveSet) len() int { return len(l.main) + len(l.recent) }

func (l *liveSet) meets(x span) bool { return l.main.meets(x) || l.recent.meets(x) }

func (l *liveSet) overlaps(other *liveSet) bool {
	return l.main.overlaps(other.main) || len(l.recent)+len(other.recent) > 0 &&
		(l.recent.overlaps(other.main) || l.main.overlaps(other.recent) || l.recent.overlaps(other.recent))
}

func (l *liveSet) add(other spans, arena *dense.Arena[span]) {
	const cheapToMove = 32
	switch n := len(l.main); {
	case len(other) == 0:
	case n <= cheapToMove || other[0].start > l.main[n-cheapToMove].start:
		l.main = l.main.union(other, arena)
	default:
		if l.recent = l.recent.union(other, arena); len(l.recent)*len(l.recent) > n {
			l.main, l.recent = l.main.union(l.recent, arena), l.recent[:0]
		}
	}
}

func (l *liveSet) absorb(other *liveSet, arena *dense.Arena[span]) {
	l.add(other.main, arena)
	l.add(other.recent, arena)
	*other = liveSet{}
}
