package jumpthread

import (
	"testing"

	"wopt/internal/testing/passtest"
	"wopt/ir"
	"wopt/passes/pass"
)

func TestMachineSearchMayRunOutAnywhere(t *testing.T) {
	m := passtest.Lift(t, `(func (param $x i32) (result i32) (local $s i32)
		(loop $top
			(block $done (block $b (block $a (br_table $a $b $done (local.get $s)))
					(local.set $s (select (i32.const 1) (i32.const 2) (local.tee $x (i32.shr_u (local.get $x) (i32.const 1)))))
					(br $top))
				(local.set $s (i32.const 0))
				(br $top)))
		(local.get $x))`)
	w := pass.NewContext(t.Context(), pass.Settings{Level: pass.O3}, 1).Serial()
	threaded := false
	for steps := 0; !threaded && steps < 2000; steps++ {
		var f ir.Func
		f.Load(m, 0)
		threaded = (&machine{w: w, f: &f, steps: steps}).round()
		f.RemoveUnreachable()
		if err := f.Verify(); err != nil {
			t.Fatalf("with %d steps: %v", steps, err)
		}
	}
	if !threaded {
		t.Error("no budget was enough")
	}
}
