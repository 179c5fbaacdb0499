package check

import "wopt/wasm"

type captures struct{}

func (s *session) exploreFunctions() error { return nil }

func (s *session) comparable(wasm.FuncIdx) bool { return false }
