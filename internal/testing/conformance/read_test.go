package conformance

import (
	"bytes"
	"errors"
	"testing"

	"wopt/internal/testing/wast"
	"wopt/wasm"
	"wopt/wasm/text"
)

// checkReading tests what a script says of its modules, short of running them.
func (s *script) checkReading(t *testing.T) {
	for _, c := range s.commands {
		if c.Module == nil {
			continue
		}
		var err error
		kind := "valid modules"
		switch c.Kind {
		case wast.Malformed:
			kind, err = "malformed modules", checkMalformed(c.Module)
		case wast.Invalid:
			kind, err = "invalid modules", checkRefused(c.Module)
		default:
			err = checkValid(c.Module)
		}
		s.judge(t, c.Line, kind, contradictions, err)
	}
}

func checkRefused(m *wast.Module) error {
	if _, _, err := m.Load(); err == nil {
		return errors.New("the module is accepted")
	}
	return nil
}

// checkMalformed holds text to be refused by the parser itself. In a binary,
// the bodies are first read when they are validated.
func checkMalformed(m *wast.Module) error {
	if err := checkRefused(m); err != nil || m.Binary {
		return err
	}
	if _, err := text.Parse(m.Source); err == nil {
		return errors.New("the text is refused only as invalid")
	}
	return nil
}

func checkValid(source *wast.Module) error {
	m, _, err := source.Load()
	if err != nil {
		return err
	}
	want, err := canonical(m)
	if err != nil {
		return err
	}
	var printed bytes.Buffer
	if err := text.Print(&printed, m); err != nil {
		return err
	}
	for format, again := range map[string]*wast.Module{"text": {Source: printed.Bytes()}, "binary": {Source: want, Binary: true}} {
		if err := checkSame(again, want); err != nil {
			return errors.New("written as " + format + " and read again: " + err.Error())
		}
	}
	return nil
}

func checkSame(source *wast.Module, want []byte) error {
	m, _, err := source.Load()
	if err != nil {
		return err
	}
	got, err := canonical(m)
	if err == nil && !bytes.Equal(got, want) {
		err = errors.New("the module differs")
	}
	return err
}

// canonical encodes m without what text cannot tell: padded numbers in the
// code, and how locals are split into runs. It changes m.
func canonical(m *wasm.Module) ([]byte, error) {
	var code wasm.Code
	for i := m.NumImports(wasm.FuncSpace); i < len(m.Funcs); i++ {
		fn := &m.Funcs[i]
		if err := code.Decode(fn); err != nil {
			return nil, err
		}
		code.Store(fn, false)
		var runs []wasm.LocalRun
		for _, run := range fn.Locals {
			if last := len(runs) - 1; last >= 0 && runs[last].Type == run.Type {
				runs[last].Count += run.Count
			} else if run.Count > 0 {
				runs = append(runs, run)
			}
		}
		fn.Locals = runs
	}
	return m.Encode(wasm.EncodeOptions{Names: true}), nil
}
