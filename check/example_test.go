package check_test

import (
	"context"
	"fmt"
	"log"

	"wopt/check"
	"wopt/wasm/text"
)

func ExampleCompareModules() {
	a, errA := text.Parse([]byte(`(module (func (export "f") (param i32) (result i32) (i32.div_u (local.get 0) (local.get 0))))`))
	b, errB := text.Parse([]byte(`(module (func (export "f") (param i32) (result i32) (i32.const 1)))`))
	if errA != nil || errB != nil {
		log.Fatal(errA, errB)
	}
	report, err := check.CompareModules(context.Background(), a, b, check.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(report)
	// Output:
	// the modules differ in how f ends
	//   a: traps: division by zero
	//   b: returns 1
	// on a fresh instance:
	//   f(0)
}
