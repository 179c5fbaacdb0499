// Package conformance holds the tests that run .wast scripts through wopt: the
// WebAssembly test suite and the cases in ../shared, and testdata/regress.
//
// To run one script at one level:
//
//	go test ./internal/testing/conformance -run 'TestSpec/^br_if$/Oz'
//	go test ./internal/testing/conformance -run TestScript -script FILE.wast -levels O3 -keep DIR
package conformance
