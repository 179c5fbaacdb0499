// Package display formats numbers, and text from modules, for people to read.
package display

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/rivo/uniseg"
	"golang.org/x/text/language"
	"golang.org/x/text/message"
)

// Text returns s with every character that a terminal would act on or hide
// written as an escape.
func Text(s string) string {
	var b strings.Builder
	for len(s) > 0 {
		r, size := utf8.DecodeRuneInString(s)
		if strconv.IsGraphic(r) && r != utf8.RuneError {
			b.WriteRune(r)
		} else {
			b.WriteString(strings.Trim(strconv.QuoteToASCII(s[:size]), `"`))
		}
		s = s[size:]
	}
	return b.String()
}

// Lines is Text for a message whose line breaks are meant.
func Lines(s string) string {
	lines := strings.Split(s, "\n")
	for i, line := range lines {
		lines[i] = Text(line)
	}
	return strings.Join(lines, "\n")
}

// Shorten returns s cut to at most width columns.
func Shorten(s string, width int) string {
	if uniseg.StringWidth(s) <= width {
		return s
	}
	end := 0
	for g := uniseg.NewGraphemes(s); g.Next(); {
		if width -= g.Width(); width < 1 {
			break
		}
		_, end = g.Positions()
	}
	return s[:end] + "…"
}

// Code returns s as a Markdown code span, in which no markup is active.
func Code(s string) string {
	return "`` " + strings.NewReplacer("`", `\x60`, "|", `\x7c`).Replace(Text(s)) + " ``"
}

var english = message.NewPrinter(language.English)

// Number returns n with its thousands separated.
func Number(n int) string { return english.Sprintf("%d", n) }

// Signed is Number with a sign, unless n is zero.
func Signed(n int) string {
	if n > 0 {
		return "+" + Number(n)
	}
	return Number(n)
}

// Count returns n with its noun, such as "1 call" or "2 calls".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return Number(n) + " " + noun
}

// Percent returns part as a share of whole.
func Percent(part, whole int) string {
	return fmt.Sprintf("%.1f%%", 100*float64(part)/float64(max(whole, 1)))
}

// Change returns the step from before to after as a signed percentage.
func Change(before, after int) string {
	if before == 0 && after != 0 {
		return "new"
	}
	return fmt.Sprintf("%+.1f%%", 100*float64(after-before)/float64(max(before, 1)))
}
