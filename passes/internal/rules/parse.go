package rules

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// expr is a word, or a list in round brackets or in braces.
type expr struct {
	word   string
	items  []expr
	choice bool
}

type macro struct {
	params []expr
	body   expr
}

type macroName struct{ shape, name string }

type parser struct {
	shapes []string
	macros map[macroName]macro
	rules  []*Rule
}

var (
	spacer    = strings.NewReplacer("(", " ( ", ")", " ) ", "{", " { ", "}", " } ", ":", " : ")
	flagNames = map[string]Flags{"always": Always, "speed": Speed | Always, "size": Size, "late": Late, "fast": FastMath, "narrow": narrow, "slow": slow}
)

func (p *parser) parse(text string) error {
	var entries [][]string
	for line := range strings.Lines(text) {
		code, _, _ := strings.Cut(line, ";")
		switch words := strings.Fields(spacer.Replace(code)); {
		case len(words) == 0:
		case line[0] == ' ' && len(entries) > 0:
			entries[len(entries)-1] = append(entries[len(entries)-1], words...)
		default:
			entries = append(entries, words)
		}
	}
	for _, words := range entries {
		items, rest := readList(words)
		err := errors.New("the brackets do not pair up")
		if len(rest) == 0 {
			err = p.entry(items)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", strings.Join(words, " "), err)
		}
	}
	return nil
}

// readList reads up to a closing bracket, which it leaves in rest.
func readList(words []string) (items []expr, rest []string) {
	for len(words) > 0 && words[0] != ")" && words[0] != "}" {
		item := expr{word: words[0]}
		if words = words[1:]; item.word == "(" || item.word == "{" {
			item = expr{choice: item.word == "{"}
			if item.items, words = readList(words); len(words) == 0 {
				return nil, []string{"("}
			}
			words = words[1:]
		}
		items = append(items, item)
	}
	return items, words
}

func (p *parser) entry(items []expr) error {
	switch items[0].word {
	case "types":
		p.shapes = nil
		for _, item := range items[1:] {
			p.shapes = append(p.shapes, item.word)
		}
		return nil
	case "def":
		return p.define(items)
	}
	for _, shape := range p.shapes {
		for choice, choices := 0, 1; choice < choices; choice++ {
			b := builder{parser: p, choice: choice}
			r := b.rule(items, shape)
			if b.err != nil {
				return b.err
			}
			r.firstType = shape == p.shapes[0]
			p.rules, choices = append(p.rules, r), b.choices
		}
	}
	return nil
}

func (p *parser) define(items []expr) error {
	if len(items) != 4 || items[2].word != "=" {
		return errors.New("want def NAME = TERM")
	}
	name, m := items[1].word, macro{body: items[3]}
	if head := items[1].items; len(head) > 0 {
		name, m.params = head[0].word, head[1:]
	}
	if p.macros == nil {
		p.macros = map[macroName]macro{}
	}
	for _, shape := range p.shapes {
		p.macros[macroName{shape, name}] = m
	}
	return nil
}

func (b *builder) rule(items []expr, shape string) *Rule {
	r := &Rule{Name: "rule/" + items[0].word}
	colon := slices.IndexFunc(items, func(e expr) bool { return e.word == ":" })
	if colon < 1 || len(items) < colon+4 || items[colon+2].word != "=>" || len(items) > colon+4 && items[colon+4].word != "if" {
		b.fail("want NAME: PATTERN => RESULT")
		return r
	}
	for _, flag := range items[1:colon] {
		if r.Flags |= flagNames[flag.word]; flagNames[flag.word] == 0 {
			b.fail("unknown flag %s", flag.word)
		}
	}
	in := &scope{shape: shape}
	r.pattern = b.term(items[colon+1], in, 0)
	b.bound, b.features = true, 0
	r.result = b.term(items[colon+3], in, r.pattern.Type)
	r.Features = b.features
	for _, condition := range items[min(colon+5, len(items)):] {
		t := b.term(condition, in, shapeTypes["i32"])
		if r.Conditions = append(r.Conditions, t); !t.Static {
			b.fail("a condition may use a variable only through a query")
		}
	}
	return r
}
