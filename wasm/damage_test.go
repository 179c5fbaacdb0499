package wasm_test

import (
	"bufio"
	"encoding/binary"
	"flag"
	"fmt"
	"io"
	"maps"
	"math"
	"math/rand/v2"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"wopt/internal/testing/testenv"
	"wopt/wasm"
)

var damageCount = flag.Int("damage", 300, "number of damaged modules to compare with Node")

// nodeValidator asks one Node process about one module after another.
type nodeValidator struct {
	in  io.Writer
	out *bufio.Scanner
}

func startNode(t *testing.T) *nodeValidator {
	t.Helper()
	cmd := exec.Command(testenv.Node(t), "testdata/validate.js")
	in, err := cmd.StdinPipe()
	if err != nil {
		t.Fatal(err)
	}
	out, err := cmd.StdoutPipe()
	if err != nil {
		t.Fatal(err)
	}
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = in.Close()
		if err := cmd.Wait(); err != nil {
			t.Errorf("node: %v", err)
		}
	})
	return &nodeValidator{in, bufio.NewScanner(out)}
}

// refusal returns Node's error for a module, or "".
func (n *nodeValidator) refusal(t *testing.T, data []byte) string {
	t.Helper()
	_, err := n.in.Write(append(binary.LittleEndian.AppendUint32(nil, uint32(len(data))), data...))
	if err != nil || !n.out.Scan() {
		t.Fatalf("node gave no answer: %v", err)
	}
	return strings.TrimPrefix(n.out.Text(), "valid")
}

// damage cuts the module or changes one byte. It picks a section first, so
// that the small ones are hit too, but gives half of all changes to the code.
func damage(rng *rand.Rand, data []byte) (damaged []byte, how string) {
	if rng.IntN(10) == 0 {
		end := rng.IntN(len(data))
		return data[:end], fmt.Sprintf("cut at %d", end)
	}
	sections, _ := wasm.Sections(data)
	s := sections[rng.IntN(len(sections))]
	if rng.IntN(2) == 0 {
		s = sections[slices.IndexFunc(sections, func(s wasm.Section) bool { return s.ID == wasm.CodeSection })]
	}
	at, mask := s.Start+rng.IntN(s.End-s.Start), byte(1+rng.IntN(255))
	if rng.IntN(2) == 0 {
		mask = 1 << rng.IntN(8)
	}
	damaged = slices.Clone(data)
	damaged[at] ^= mask
	return damaged, fmt.Sprintf("byte %d set to %#02x", at, damaged[at])
}

// explanation names the feature or limit behind a disagreement, or returns "".
func explanation(ours error, features wasm.Features, theirs string) string {
	switch {
	case ours != nil:
	case features.Has(wasm.FeatureWideArithmetic):
		return "Node lacks wide arithmetic"
	case features.Has(wasm.FeatureExceptions | wasm.FeatureLegacyExceptions):
		return "Node refuses a mix of the two dialects of exceptions"
	case strings.Contains(theirs, "implementation limit"):
		return "past a limit of Node's"
	}
	return ""
}

// compareWithNode damages modules, each with a chance that falls with the root of its size.
func compareWithNode(t *testing.T, modules []corpusModule) {
	t.Helper()
	node, rng := startNode(t), rand.New(rand.NewPCG(1, 2))
	var weights []float64
	total := 0.0
	for _, c := range modules {
		if theirs := node.refusal(t, c.data); theirs != "" {
			t.Fatalf("Node refuses %s as it is: %s", c.name, theirs)
		}
		total += 1 / math.Sqrt(float64(len(c.data)))
		weights = append(weights, total)
	}
	counts := map[string]int{}
	for range *damageCount {
		pick, _ := slices.BinarySearch(weights, rng.Float64()*total)
		data, how := damage(rng, modules[pick].data)
		_, features, ours := load(data)
		switch theirs := node.refusal(t, data); {
		case ours == nil && theirs == "":
			counts["both accept"]++
		case ours != nil && theirs != "":
			counts["both refuse"]++
		case explanation(ours, features, theirs) != "":
			counts[explanation(ours, features, theirs)]++
		default:
			t.Errorf("%s, %s: we say %v; Node says %q", modules[pick].name, how, ours, theirs)
		}
	}
	for _, outcome := range slices.Sorted(maps.Keys(counts)) {
		t.Logf("%6d %s", counts[outcome], outcome)
	}
	if counts["both accept"] == 0 || counts["both refuse"] == 0 {
		t.Error("the sample has only one outcome")
	}
}

func TestDamagedCorpusAgainstNode(t *testing.T) { compareWithNode(t, coreModules(t)) }

// The corpus has none of the newer features, so this damages a module that has all that Node does.
func TestDamagedFeaturesAgainstNode(t *testing.T) {
	source := strings.Replace(everythingSource(t), "(i64.mul_wide_s", "(return", 1)
	var modules []corpusModule
	for _, dialect := range []string{"exnref", "legacy"} {
		without := regexp.MustCompile(`(?s)\(func \$`+dialect+`.*?\n\n`).ReplaceAllString(source, "")
		modules = append(modules, corpusModule{"without " + dialect, parse(t, without).Encode(wasm.EncodeOptions{})})
	}
	compareWithNode(t, modules)
}
