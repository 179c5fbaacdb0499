package component_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"os"
	"slices"
	"strings"
	"testing"

	"wopt/internal/testing/testenv"
	"wopt/wasm"
	"wopt/wasm/component"
)

const header = "\x00asm\x0d\x00\x01\x00"

func section(id byte, contents string) string {
	return string(binary.AppendUvarint([]byte{id}, uint64(len(contents)))) + contents
}

func nested(depth int, contents string) string {
	for range depth {
		contents = section(4, header+contents)
	}
	return contents
}

func unchanged(module []byte, _ int) ([]byte, error) { return module, nil }

func TestRewriteReachesNestedModules(t *testing.T) {
	const padded = "\x07\x81\x80\x00x"
	build := func(repeat int) string {
		module := func(name string) string { return section(1, strings.Repeat(name, repeat)) }
		return header + module("a") + padded + nested(1, nested(1, "")+module("b")+padded) + nested(component.MaxNesting, module("c"))
	}
	input, seen := []byte(build(1)), ""
	got, err := component.Rewrite(input, func(module []byte, offset int) ([]byte, error) {
		seen += string(module) + string(input[offset])
		return bytes.Repeat(module, 200), nil
	})
	if err != nil || seen != "aabbcc" || string(got) != build(200) {
		t.Errorf("saw %q; got %q, %v", seen, got, err)
	}
}

func TestRewritePassesOnAnError(t *testing.T) {
	want := errors.New("refused")
	_, err := component.Rewrite([]byte(header+section(1, "a")), func([]byte, int) ([]byte, error) { return nil, want })
	if !errors.Is(err, want) {
		t.Errorf("got %v", err)
	}
}

func TestBadFramingIsRefusedBeforeAnyWork(t *testing.T) {
	sound := header + section(1, "a")
	for input, want := range map[string]string{
		"\x00asm\x01\x00\x00\x00":                  "header is missing",
		"\x00asm\x0a\x00\x01\x00":                  "version 10",
		sound + "\x01\x05abc":                      "cut short",
		sound + "\x01":                             "cut short",
		sound + "\x40\x00":                         "byte 11 (0xb): malformed component section id 64",
		sound + "\x07\x80\x80\x80\x80\x80\x00":     "too long",
		sound + section(4, "\x00asm"):              "header is missing",
		sound + nested(1, "\x07\x02") + "\x07\x00": "past the end of its nested component",
		sound + nested(component.MaxNesting+1, ""): "too many nested components",
	} {
		_, err := component.Rewrite([]byte(input), func([]byte, int) ([]byte, error) {
			t.Errorf("%.40q: a module was rewritten", input)
			return nil, nil
		})
		if e, ok := errors.AsType[*wasm.Error](err); !ok || !strings.Contains(e.Error(), want) {
			t.Errorf("%.40q: got %v, want %q", input, err, want)
		}
	}
}

func TestCorpusComponents(t *testing.T) {
	for _, name := range []string{"c-lexer-component.wasm", "rust-json-component.wasm"} {
		data, err := os.ReadFile(testenv.Shared(t, "corpus", name))
		if err != nil {
			t.Fatal(err)
		}
		modules := 0
		got, err := component.Rewrite(data, func(module []byte, _ int) ([]byte, error) {
			modules++
			m, err := wasm.Decode(module)
			if err == nil {
				_, err = wasm.Validate(m)
			}
			return module, err
		})
		if err != nil || modules < 2 || !slices.Equal(got, data) {
			t.Errorf("%s: %d modules, %d bytes became %d, error %v", name, modules, len(data), len(got), err)
		}
		if _, err := component.Rewrite(data[:len(data)/2], unchanged); err == nil {
			t.Errorf("%s: half of it is accepted", name)
		}
	}
}
