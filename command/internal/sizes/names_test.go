package sizes

import (
	"testing"

	"wopt/internal/debuginfo/symbols"
)

func TestNames(t *testing.T) {
	for _, c := range [][4]string{ // a symbol, its package, its generic function and its label
		{"memcpy", "", "memcpy", "memcpy"},
		{"_start.command_export", "", "_start.command_export", "_start.command_export"},
		{"_ZN4core3ptr13drop_in_place17h0123456789abcdefE", "core", "core::ptr::drop_in_place", "ptr::drop_in_place"},
		{"_$LT$app..Doc$u20$as$u20$core..fmt..Debug$GT$::fmt::h0123456789abcdef", "app", "<app::Doc as core::fmt::Debug>::fmt", "Doc::fmt"},
		{"<alloc::vec::Vec<T> as serde::de::Deserialize>::read", "serde", "<alloc::vec::Vec as serde::de::Deserialize>::read", "Vec::read"},
		{"<&T as core::fmt::Debug>::fmt", "core", "<&T as core::fmt::Debug>::fmt", "&T::fmt"},
		{"app::sort::<u8, fn(u8) -> bool>::{closure#0}", "app", "app::sort::{closure#0}", "sort::{closure#0}"},
		{"core::num::<impl core::str::FromStr for u8>::from_str", "core", "core::num::<impl core::str::FromStr for u8>::from_str", "u8::from_str"},
		{"void std::__2::vector<a::B, std::allocator<a::B> >::push[abi:v1]<int>(int&&)", "std", "std::__2::vector::push", "vector::push"},
		{"bool geo::operator<<int>(geo::P<int>)", "geo", "", ""},
		{"(anonymous namespace)::Parser::operator()(std::string)", "Parser", "(anonymous namespace)::Parser::operator()(std::string)", "operator()"},
		{"helper(std::string)", "", "helper(std::string)", "helper"},
		{"_ZN3geo4areaEi (outlined 12)", "geo", "", "area (outlined)"},
		{"encoding_json.__decodeState_.object", "encoding_json", "encoding_json.__decodeState_.object", "decodeState.object"},
		{"github.com_a_b_internal_c.F.func1", "github.com_a_b_internal_c", "github.com_a_b_internal_c.F.func1", "F.func1"},
		{"slices.Sort_go.shape.int_", "slices", "slices.Sort", "Sort_go.shape.int_"},
		{"fmt.format__anon_1234", "fmt", "fmt.format", "format__anon_1234"},
		{"~lib/map/Map<i32,i32>#set", "~lib/map", "~lib/map/Map#set", "Map<i32,i32>#set"},
	} {
		name := symbols.Readable(c[0])
		got := [4]string{c[0], packageOf(name), genericOf(name), shortName(name, packageOf(name))}
		if got != c && (c[3] != "" || got[1] != c[1]) {
			t.Errorf("got %q, want %q", got, c)
		}
	}
}

func FuzzNames(f *testing.F) {
	for _, name := range []string{"<", "a::>::<", "<a as ", "a::b>::", "x[", "a::(", "::"} {
		f.Add(name)
	}
	f.Fuzz(func(t *testing.T, name string) {
		if label := shortName(name, packageOf(name)); len(genericOf(name)) > len(name) || len(label) > len(name)+1 {
			t.Errorf("%q grows to %q or %q", name, genericOf(name), label)
		}
	})
}
