package simplify

import (
	"os"
	"testing"

	"wopt/internal/testing/testenv"
	"wopt/ir"
	"wopt/lift"
	"wopt/passes/internal/simplifycfg"
	"wopt/passes/pass"
	"wopt/wasm"
)

// BenchmarkCorpus includes the time to unpack each function.
func BenchmarkCorpus(b *testing.B) {
	for _, name := range []string{"c-sqlite", "go-json"} {
		b.Run(name, func(b *testing.B) {
			w := pass.NewContext(b.Context(), pass.Settings{Features: wasm.AllFeatures}, 1).Serial()
			m, instructions := lifted(b, w, name)
			var f ir.Func
			for b.Loop() {
				for i := range wasm.FuncIdx(len(m.Funcs)) {
					if m.Lifted(i) {
						f.Load(m, i)
						Run(w, &f)
					}
				}
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*instructions), "ns/instruction")
		})
	}
}

func lifted(b *testing.B, w *pass.Worker, name string) (m *ir.Module, instructions int) {
	check := func(err error) {
		if err != nil {
			b.Fatal(err)
		}
	}
	data, err := os.ReadFile(testenv.Shared(b, "corpus", name+".wasm"))
	check(err)
	decoded, err := wasm.Decode(data)
	check(err)
	m = ir.NewModule(decoded, wasm.AllFeatures)
	var (
		f      ir.Func
		lifter lift.Lifter
		packer ir.Packer
	)
	for i := range wasm.FuncIdx(len(m.Funcs)) {
		if m.Funcs[i].Import != nil {
			continue
		}
		check(lifter.Lift(&f, m, i))
		simplifycfg.Run(w, &f)
		for _, block := range f.Blocks() {
			instructions += len(f.Insts(block)) + 1
		}
		m.SetBody(i, packer.Pack(&f))
	}
	return m, instructions
}
