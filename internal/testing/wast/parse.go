package wast

import (
	"fmt"
	"strings"

	"wopt/internal/format/watlex"
)

// reader parses a script. After its first fault it sees only the end of the file.
type reader struct {
	src        string
	lexer      watlex.Lexer
	tok, ahead watlex.Token
	err        error

	line, lineOffset int // of the current command
	commands         []Command
	// definitions and instances find a command by its identifier; "" is the latest.
	definitions, instances map[string]int
}

// Parse reads a script.
func Parse(src []byte) ([]Command, error) {
	r := &reader{src: string(src), line: 1, definitions: map[string]int{}, instances: map[string]int{}}
	r.lexer = watlex.New(r.src, 0)
	r.ahead = r.lexer.Next()
	r.next()
	if first := r.ahead.Text; first != "module" && !strings.HasPrefix(first, "assert_") {
		// The whole script is the fields of one module.
		r.instantiate(r.add(Command{Kind: Define, Module: &Module{Source: src}}), Returns)
		return r.commands, r.err
	}
	for r.tok.Kind != watlex.EOF {
		r.line += strings.Count(r.src[r.lineOffset:r.tok.Offset], "\n")
		r.lineOffset = r.tok.Offset
		r.command()
	}
	return r.commands, r.err
}

func (r *reader) fail(format string, args ...any) {
	if r.err == nil {
		line, column := watlex.Position(r.src, r.tok.Offset)
		r.err = fmt.Errorf("line %d, column %d: %s", line, column, fmt.Sprintf(format, args...))
	}
	r.lexer, r.tok, r.ahead = watlex.Lexer{}, watlex.Token{}, watlex.Token{}
}

func (r *reader) next() watlex.Token {
	left := r.tok
	if r.tok, r.ahead = r.ahead, r.lexer.Next(); r.tok.Kind == watlex.Invalid {
		r.fail("%s", r.tok.Text)
	}
	return left
}

func (r *reader) expect(kind watlex.Kind, what string) watlex.Token {
	if r.tok.Kind != kind {
		r.fail("expected %s, found %q", what, r.tok.Text)
	}
	return r.next()
}

func (r *reader) close() { r.expect(watlex.Close, `")"`) }

func (r *reader) string() string { return r.expect(watlex.String, "a string").Value() }

func (r *reader) word(keyword string) bool {
	found := r.tok.Text == keyword
	if found {
		r.next()
	}
	return found
}

func (r *reader) atForm(keyword string) bool {
	return r.tok.Kind == watlex.Open && r.ahead.Text == keyword
}

func (r *reader) form(keyword string) bool {
	return r.atForm(keyword) && r.word("(") && r.word(keyword)
}

func (r *reader) optionalID() string {
	if r.tok.Kind != watlex.ID {
		return ""
	}
	return r.next().Text
}

// target reads an optional identifier and finds its command.
func (r *reader) target(known map[string]int) int {
	id := r.optionalID()
	index, ok := known[id]
	if !ok {
		r.fail("unknown module %s", id)
	}
	return index
}

func (r *reader) add(c Command) int {
	c.Line = r.line
	r.commands = append(r.commands, c)
	return len(r.commands) - 1
}

var moduleAssertions = map[string]Kind{"assert_malformed": Malformed, "assert_invalid": Invalid, "assert_unlinkable": Unlinkable}

func (r *reader) command() {
	switch {
	case r.atForm("module"):
		r.moduleCommand()
		return
	case r.atForm("invoke"), r.atForm("get"):
		r.add(r.action(Returns))
		return
	}
	r.expect(watlex.Open, "a command")
	keyword := r.next().Text
	if kind, ok := moduleAssertions[keyword]; ok {
		r.add(Command{Kind: kind, Module: r.module()})
		r.string()
	} else {
		r.runtimeCommand(keyword)
	}
	r.close()
}

func (r *reader) runtimeCommand(keyword string) {
	switch keyword {
	case "register":
		r.add(Command{Kind: Register, Name: r.string(), Target: r.target(r.instances), Want: Expectation{Ending: Returns}})
	case "assert_return":
		c := r.action(Returns)
		c.Want.Checked, c.Want.Results = true, r.patterns()
		r.add(c)
	case "assert_exception":
		r.add(r.action(Throws))
	case "assert_exhaustion":
		r.add(r.action(Exhausts))
		r.string()
	case "assert_trap":
		if r.atForm("module") {
			r.instantiate(r.add(Command{Kind: Define, Module: r.module()}), r.trap())
			break
		}
		c := r.action("")
		c.Want.Ending = r.trap()
		r.add(c)
	default:
		r.fail("unknown command %q", keyword)
	}
}

func (r *reader) trap() Ending {
	message := r.string()
	endings := scriptPhrases.endings(message)
	if endings == nil {
		r.fail("%q names no kind of trap", message)
		return ""
	}
	return endings[0]
}

func (r *reader) action(want Ending) Command {
	c := Command{Kind: Invoke, Want: Expectation{Ending: want}}
	if r.form("get") {
		c.Kind = Get
	} else if !r.form("invoke") {
		r.fail("expected (invoke or (get")
	}
	c.Target, c.Name, c.Args = r.target(r.instances), r.string(), r.arguments()
	r.close()
	return c
}

func (r *reader) instantiate(definition int, want Ending) int {
	return r.add(Command{Kind: Instantiate, Target: definition, Want: Expectation{Ending: want}})
}

func (r *reader) moduleCommand() {
	start := r.tok.Offset
	r.form("module")
	var id string
	var definition int
	if r.word("instance") {
		id, definition = r.optionalID(), r.target(r.definitions)
		r.close()
	} else {
		var m *Module
		onlyDefine := r.tok.Text == "definition"
		id, m = r.moduleRest(start)
		definition = r.add(Command{Kind: Define, Module: m})
		if r.definitions[id], r.definitions[""] = definition, definition; onlyDefine {
			return
		}
	}
	instance := r.instantiate(definition, Returns)
	r.instances[id], r.instances[""] = instance, instance
}

func (r *reader) module() *Module {
	start := r.tok.Offset
	if !r.form("module") {
		r.fail("expected (module")
	}
	_, m := r.moduleRest(start)
	return m
}

// moduleRest reads what follows the keyword of the module at offset start.
func (r *reader) moduleRest(start int) (id string, m *Module) {
	prefix := ""
	if r.tok.Text == "definition" {
		prefix, start = "(module", r.next().Offset+len("definition")
	}
	id, m = r.optionalID(), &Module{}
	if m.Binary = r.word("binary"); m.Binary || r.word("quote") {
		for r.tok.Kind == watlex.String {
			m.Source = append(m.Source, r.next().Value()...)
		}
		r.close()
		return id, m
	}
	for depth := 0; r.tok.Kind != watlex.EOF && (depth > 0 || r.tok.Kind != watlex.Close); {
		switch r.next().Kind {
		case watlex.Open:
			depth++
		case watlex.Close:
			depth--
		}
	}
	if end := r.expect(watlex.Close, `")"`); r.err == nil {
		m.Source = []byte(prefix + r.src[start:end.Offset+1])
	}
	return id, m
}
