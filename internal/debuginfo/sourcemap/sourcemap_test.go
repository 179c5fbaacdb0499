package sourcemap

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	oracle "github.com/go-sourcemap/sourcemap"
)

func file(mappings string) []byte {
	return fmt.Appendf(nil, `{"version":3,"sources":["a","b"],"names":["x"],"mappings":%q}`, mappings)
}

func TestMappingsAgreeWithAnotherReader(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	var segments []segment
	for offset := 0; len(segments) < 500; offset += 1 + random.IntN(5000) {
		segments = append(segments, segment{offset, location{random.IntN(2), random.IntN(1 << 20), random.IntN(200), random.IntN(2) - 1}})
	}
	data := file(encodeMappings(segments))
	ours, err := Parse(append([]byte("\ufeff\r\n"), data...))
	if err != nil || !slices.Equal(ours.segments, segments) {
		t.Fatalf("the segments did not come back: %v", err)
	}
	theirs, err := oracle.Parse("", data)
	if err != nil {
		t.Fatal(err)
	}
	for _, s := range segments {
		if source, _, line, column, _ := theirs.Source(1, s.offset); source != "ab"[s.source:s.source+1] || line != s.line+1 || column != s.column {
			t.Fatalf("%+v is read as %s:%d:%d", s, source, line, column)
		}
	}
}

func TestDamagedMaps(t *testing.T) {
	for _, data := range [][]byte{
		nil, []byte("null"), []byte(`{"version":2,"mappings":""}`), []byte(`{"version":3}`),
		file("AA"), file("g"), file("A!AA"), file("AEAA"), file("AAAAC"), file("AAAAAA"), file("D"), file("AAAA;AAAA"), file("gggggggggA"),
	} {
		if _, err := Parse(data); err == nil {
			t.Errorf("%s is accepted", data)
		}
	}
}
