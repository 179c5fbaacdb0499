package command

import (
	"encoding/json"
	"fmt"
	"strings"

	"wopt/check"
	"wopt/command/internal/flags"
	"wopt/internal/display"
	"wopt/internal/format/jsonfile"
	"wopt/internal/format/section"
	"wopt/wasm"
)

// format is the form of a report on stdout.
type format int

const (
	formatText format = iota
	formatJSON
	formatMarkdown
	formatHTML
)

func (f *format) flags() []flags.Flag {
	return []flags.Flag{
		{Names: "--json", Help: "print the report as JSON", Set: flags.To(f, formatJSON)},
		{Names: "--markdown", Help: "print it as Markdown, for a pull request", Set: flags.To(f, formatMarkdown)},
	}
}

// asJSON returns a report as a file's contents.
func asJSON(report any) []byte {
	data, _ := json.MarshalIndent(report, "", "  ") // no field of a report can fail to marshal
	return append(jsonfile.Escape(data), '\n')
}

// gates holds what can fail a command besides the check's verdict.
type gates struct {
	Budgets   []tally `json:"budgets,omitempty"`
	Shortfall string  `json:"shortfall,omitempty"` // of --min-coverage
}

func (g gates) lines() (lines []string) {
	if g.Shortfall != "" {
		lines = append(lines, g.Shortfall)
	}
	for _, t := range g.Budgets {
		lines = append(lines, t.String())
	}
	return lines
}

// broken returns the end of a heading, which names the gates that fail.
func (g gates) broken() (text string) {
	var names []string
	for _, t := range g.Budgets {
		if !t.OK {
			names = append(names, t.Name)
		}
	}
	if names != nil {
		text = "; over budget: " + strings.Join(names, ", ")
	}
	if g.Shortfall != "" {
		text += "; under the least coverage"
	}
	return text
}

func splitMarkdown(r *check.Report) (heading, body string) {
	heading, body, _ = strings.Cut(r.Markdown(), "\n\n")
	return heading, body
}

// indented returns lines as a block of Markdown in which no markup is active.
func indented(lines []string) (block string) {
	for _, line := range lines {
		block += "    " + display.Text(line) + "\n"
	}
	return block
}

// sizePair holds the bytes of the input and of the output.
type sizePair struct {
	Before int `json:"before"`
	After  int `json:"after"`
}

// jobReport is what --json and --markdown print when optimizing.
type jobReport struct {
	Version int      `json:"version"`
	Input   string   `json:"input"`
	Output  string   `json:"output"`
	Written bool     `json:"written"`
	Level   string   `json:"level"`
	Size    sizePair `json:"size"`
	Code    sizePair `json:"code"`
	// Brotli is measured at the size levels: at a quick quality, and without custom sections.
	Brotli *sizePair `json:"brotli,omitempty"`
	// Edits names those that the check takes on trust.
	Edits []string `json:"edits,omitempty"`
	// Assumptions names those in force.
	Assumptions []string `json:"assumptions,omitempty"`
	// Check is nil if the check is off.
	Check *check.Report `json:"check"`
	// Proof is nil unless one was asked for.
	Proof *proofReport `json:"proof,omitempty"`
	// Skip is the value of --skip-pass that avoids a difference.
	Skip string `json:"skipPass,omitempty"`
	gates
	Warnings []string `json:"warnings,omitempty"`
}

const jobReportVersion = 1

func newJobReport(j *job, out *outcome) *jobReport {
	r := &jobReport{
		Version: jobReportVersion, Input: j.input, Output: j.output, Level: j.options.Level.String(), Size: sizePair{len(out.input), len(out.Output)},
		Check: out.found.Report, Proof: newProofReport(out.Modules), Skip: out.skip, Warnings: out.Notes, Assumptions: j.options.Assume.Names(),
	}
	if r.Edits = j.edits; len(j.options.Passes) > 0 {
		r.Level = "--passes"
	}
	for _, m := range out.Modules {
		r.Code.Before += section.Size(m.Input, wasm.CodeSection)
		r.Code.After += section.Size(m.Output, wasm.CodeSection)
	}
	if len(j.edits) > 0 {
		r.Code.Before = section.Size(out.input, wasm.CodeSection)
	}
	if r.Check != nil {
		r.Shortfall = j.check.shortfall(r.Check)
	}
	return r
}

func (s *session) printJobReport(f format, r *jobReport) {
	s.progress.clear()
	switch f {
	case formatJSON:
		s.printf("%s", asJSON(r))
	case formatMarkdown:
		s.printf("%s", r.markdown())
	}
}

func (r *jobReport) markdown() string {
	verdict, body := "not checked", ""
	if r.Check != nil {
		verdict, body = splitMarkdown(r.Check)
		_, verdict, _ = strings.Cut(verdict, ": ")
	}
	var b strings.Builder
	fmt.Fprintf(&b, "### wopt %s: %s%s\n\n", r.Level, verdict, r.broken())
	fmt.Fprintf(&b, "| %s | Before | After | Change |\n| --- | ---: | ---: | ---: |\n", display.Code(label(r.Input)))
	row := func(name string, s sizePair) {
		fmt.Fprintf(&b, "| %s | %s | %s | %s |\n", name, display.Number(s.Before), display.Number(s.After), display.Change(s.Before, s.After))
	}
	row("Size", r.Size)
	row("Code", r.Code)
	lines := r.lines()
	if r.Edits != nil {
		lines = append(lines, "compared with the input after: "+strings.Join(r.Edits, ", "))
	}
	if r.Assumptions != nil {
		lines = append(lines, "assumed: "+strings.Join(r.Assumptions, ", "))
	}
	if r.Proof != nil {
		lines = append(lines, r.Proof.line(r.Check))
	}
	if r.Skip != "" {
		lines = append(lines, "to avoid it: --skip-pass="+r.Skip)
	}
	for _, warning := range r.Warnings {
		lines = append(lines, "warning: "+warning)
	}
	if !r.Written {
		lines = append(lines, "nothing was written")
	}
	return b.String() + "\n" + body + indented(lines)
}
