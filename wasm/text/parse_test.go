package text_test

import (
	"bytes"
	"errors"
	"reflect"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"wopt/wasm"
	"wopt/wasm/text"
)

// sample uses most of the grammar.
const sample = `;; A sample.
(module $sample
  (rec (type $list (sub (struct (field $head (mut i8)) (field $tail (ref null $list)))))
       (type $bytes (array (mut i16))))
  (type $unary (func (param i32) (result i32)))
  (import "env" "log" (func $log (param f64)))
  (global $base (import "env" "base") i32)
  (tag $oops (import "env" "oops") (param i32))
  (table $funcs funcref (elem $main))
  (memory $heap (export "heap") 1 2 shared)
  (memory $far i64 (data "far\n"))
  (global $count (mut i64) (i64.add (i64.const -1) (i64.const 0x7fff_ffff)))
  (elem $spare funcref (ref.null func) (item ref.func $main))
  (data (global.get $base) "caf\c3\a9\t" "\u{1f600}\"")
  (@custom "note" (before first) "\00\ff")
  (@dylink.0 (mem-info (memory 300 4)) (needed "a" "b") (export-info "e" tls 1) (export-info "f") (import-info "m" "i" binding-weak))
  (@producers (processed-by "p" "1") (language "l" "") (processed-by "q" "2"))
  (func $main (@name "main(int)") (export "main") (type $unary) (param $x i32) (result i32)
    (local $v v128) (local $l (ref null $list))
    (; a (; nested ;) comment ;)
    (call $log (f64.promote_f32 (f32.add (f32.const -0x1.8p+3) (f32.const nan:0x1234))))
    (local.set $v (v128.load8_lane $far offset=4 3 (i64.const 0) (v128.const f32x4 1 -inf 1e-40 nan)))
    block $"way out" (result i32)
      (try_table (catch $oops $"way out")
        (@metadata.code.branch_hint "\01") (if (local.get $x) (then (throw $oops (i32.const 1))) (else nop)))
      (struct.get_s $list $head (local.get $l))
      (br_table 0 1 (i32.atomic.load offset=8 (local.get 0)))
    end
    (call_indirect $funcs (type $unary) (i32.const 0)))
  (func (try $t (do (try (do) (delegate $t))) (catch $oops drop) (catch_all (rethrow $t))))
  (start 2))
`

func read(src []byte) (*wasm.Module, error) {
	m, err := text.Parse(src)
	if err != nil {
		return nil, err
	}
	_, err = wasm.Validate(m)
	return m, text.Locate(src, err)
}

func mustRead(t testing.TB, src string) *wasm.Module {
	t.Helper()
	m, err := read([]byte(src))
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func encode(m *wasm.Module) []byte { return m.Encode(wasm.EncodeOptions{Names: true}) }

// savedForms gives src as different editors write it.
func savedForms(t *testing.T, src string) map[string]string {
	crlf := strings.ReplaceAll(src, "\n", "\r\n")
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf)
	if err != nil {
		t.Fatal(err)
	}
	return map[string]string{
		"LF": src, "CRLF": crlf, "CR": strings.ReplaceAll(src, "\n", "\r"), "byte-order mark": "\ufeff" + src,
		"UTF-16": utf16, "no last newline": strings.TrimSuffix(src, "\n"), "comment at the end": src + ";; end",
	}
}

func TestSavingChangesNothing(t *testing.T) {
	want := encode(mustRead(t, sample))
	forms := savedForms(t, sample)
	forms["blank lines first"] = strings.Repeat("\n", 5000) + sample
	for name, src := range forms {
		if !text.Is([]byte(src)) || !bytes.Equal(encode(mustRead(t, src)), want) {
			t.Errorf("%s: not read as the same module", name)
		}
	}
}

func TestIsRefusesOtherFiles(t *testing.T) {
	for _, src := range []string{"", " \n", "\x00asm\x01\x00\x00\x00", "<html>", "\x1f\x8b\x08", "int main() {}"} {
		if text.Is([]byte(src)) {
			t.Errorf("%q counts as text", src)
		}
	}
}

// In each source, ^ stands before the place that the error must name.
var faults = []struct{ src, message string }{
	{"(module\n  (func ^i32.ad))", `unknown instruction "i32.ad"`},
	{"(func (param i32)\n  ^get_local 0)", "it is now written local.get"},
	{"(func\n  ^i32.trunc_s/f64)", "it is now written i32.trunc_f64_s"},
	{"(func (drop (^pop i32)))", "wasm-as"},
	{"(@dylink.0 ^(size 1))", "one of mem-info, needed"},
	{"(func (; é ;) call ^$missing)", `unknown func "$missing"`},
	{"(func $f)\n(func ^$f)", "duplicate func"},
	{"(func block $a end ^$b)", "not the label of this block"},
	{"(func\n  ^block)", "has no end"},
	{"(func i32.const ^4294967296)", "out of range"},
	{"(module\n  ^(func (nop)\n", "never closed"},
	{"(data ^\"abc\n)", "not closed on its line"},
	{"(func ^\x1b[2J)", `illegal character '\x1b'`},
	{"(module)\n^(assert_return (invoke \"f\"))", "not a test script"},
	{"^(component)", "binary format"},
	{"(func ^(@metadata.code.branch_hint \"\\01\") nop)", "before an if or a br_if"},

	{"(func (result i32)\n  (^i32.add (i32.const 1) (f32.const 2)))", "type mismatch"},
	{"(func (result i32)\n  nop^)", "type mismatch"},
	{"(global i32 (^local.get 0))", "constant"},
	{"(memory 1)\n^(memory 2 1)", "memory 1"},
	{"(import \"a\" \"b\" (func))\n^(import \"a\" \"c\" (func (type 9)))", "unknown type"},
	{"(rec (type $a (struct))\n  ^(type (sub $a (struct))))", "type 1"},
	{"(func (export \"f\"))\n(func ^(export \"f\"))", "duplicate export"},
	{"(func (param i32))\n^(start 0)", "start function"},
	{"(memory (data))\n^(data (memory 3) (i32.const 0))", "unknown memory"},
}

func TestErrorsGiveLineAndColumn(t *testing.T) {
	for _, fault := range faults {
		before, after, _ := strings.Cut(fault.src, "^")
		lines := strings.Split(before, "\n")
		line, column := len(lines), 1+len([]rune(lines[len(lines)-1]))
		for name, src := range savedForms(t, before+after) {
			_, err := read([]byte(src))
			e, ok := errors.AsType[*text.Error](err)
			if !ok || e.Line != line || e.Column != column || !strings.Contains(e.Error(), fault.message) {
				t.Errorf("%q (%s): got %v, want %q at %d:%d", fault.src, name, err, fault.message, line, column)
				break
			}
		}
	}
}

func TestConventionalAnnotationsBecomeSections(t *testing.T) {
	want := []wasm.Custom{
		{Name: "dylink.0", Bytes: []byte("\x01\x05\xac\x02\x04\x00\x00" + "\x02\x05\x02\x01a\x01b" +
			"\x03\x08\x02\x01e\x81\x02\x01f\x00" + "\x04\x06\x01\x01m\x01i\x01")},
		{Name: "note", Bytes: []byte("\x00\xff")},
		{Name: "producers", Bytes: []byte("\x02\x08language\x01\x01l\x00\x0cprocessed-by\x02\x01p\x011\x01q\x012"), After: wasm.DataSection},
	}
	if got := mustRead(t, sample).Customs; !reflect.DeepEqual(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestOtherEncodingIsNamed(t *testing.T) {
	_, err := text.Parse([]byte("(module)\n;; caf\xe9"))
	if want := "line 2, column 7: byte 0xe9 is not valid UTF-8; save the file as UTF-8"; err == nil || err.Error() != want {
		t.Errorf("got %v, want %s", err, want)
	}
}

func TestEscapesAtTheEndOfAString(t *testing.T) {
	m := mustRead(t, `(data "\n" "\t" "a\\" "\"" "\41" "\u{e9}")`)
	if got, want := string(m.Datas[0].Bytes), "\n\ta\\\"Aé"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
