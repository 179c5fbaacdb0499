package command

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"

	"wopt/command/internal/flags"
	"wopt/internal/compressed"
	"wopt/internal/display"
	"wopt/wasm"
)

// budget holds the limits on a module. A nil limit is not set.
type budget struct {
	raw, gzip, brotli *int
	growth            *float64 // percent
	features          wasm.Features
	limitsFeatures    bool
}

func (b *budget) flags(of string) flags.Group {
	return flags.Group{Title: "Budgets for " + of + " (exit 4 if one is broken)", Flags: []flags.Flag{
		{Names: "--max-size", Value: "SIZE", Help: "bytes, as 90000, 90kB or 1.5MiB", Set: setSize(&b.raw)},
		{Names: "--max-gzip", Value: "SIZE", Help: "bytes after gzip -9", Set: setSize(&b.gzip)},
		{Names: "--max-brotli", Value: "SIZE", Help: "bytes after brotli -q 11", Set: setSize(&b.brotli)},
		{Names: "--max-growth", Value: "PERCENT", Help: "growth over the first module", Set: b.setGrowth},
		{Names: "--features", Value: "A,B", Help: "the only features allowed; 'none' for Wasm 1.0", Set: andMark(&b.limitsFeatures, featureList(&b.features))},
	}}
}

func setSize(limit **int) func(string) error {
	return func(value string) error {
		n, err := humanize.ParseBytes(value)
		if err != nil {
			return fmt.Errorf("%q is not a size such as 90000, 90kB or 1.5MiB", value)
		}
		*limit = new(int(min(n, math.MaxInt32)))
		return nil
	}
}

func (b *budget) setGrowth(value string) error {
	percent, err := strconv.ParseFloat(strings.TrimSuffix(value, "%"), 64)
	if err != nil || !(percent >= -100 && percent <= 1e6) {
		return fmt.Errorf("%q is not a percentage such as 2%% or 0.5", value)
	}
	b.growth = &percent
	return nil
}

// tally is one limit beside what the module has. Its JSON form is part of the reports.
type tally struct {
	Name      string   `json:"name"`
	OK        bool     `json:"ok"`
	Bytes     *int     `json:"bytes,omitempty"`
	Limit     *int     `json:"limit,omitempty"`
	Forbidden []string `json:"forbidden,omitempty"`
}

func (t tally) String() string {
	switch {
	case t.Limit == nil && t.OK:
		return "features: all are allowed"
	case t.Limit == nil:
		return "features: not allowed: " + strings.Join(t.Forbidden, ", ")
	case t.OK:
		return fmt.Sprintf("%s: %s, within the limit of %s", t.Name, display.Count(*t.Bytes, "byte"), display.Number(*t.Limit))
	}
	return fmt.Sprintf("%s: %s, %s over the limit of %s", t.Name, display.Count(*t.Bytes, "byte"), display.Number(*t.Bytes-*t.Limit), display.Number(*t.Limit))
}

// tally measures data, which uses these features, against each limit that is set.
func (s *session) tally(b *budget, data []byte, features wasm.Features, baseline int) ([]tally, error) {
	var grown *int
	if b.growth != nil {
		grown = new(baseline + int(math.Floor(float64(baseline)**b.growth/100)))
	}
	raw := func() (int, error) { return len(data), nil }
	var tallies []tally
	for _, row := range []struct {
		name    string
		limit   *int
		measure func() (int, error)
	}{
		{"size", b.raw, raw},
		{"gzip", b.gzip, func() (int, error) { return compressed.Gzip(s.ctx, data) }},
		{"brotli", b.brotli, func() (int, error) { return compressed.Brotli(s.ctx, data, compressed.BestBrotli) }},
		{"growth", grown, raw},
	} {
		if row.limit == nil {
			continue
		}
		s.progress.show("measuring "+row.name, 0, 0)
		n, err := row.measure()
		if err != nil {
			return nil, err
		}
		tallies = append(tallies, tally{Name: row.name, OK: n <= *row.limit, Bytes: &n, Limit: row.limit})
	}
	if extra := features &^ b.features; b.limitsFeatures {
		tallies = append(tallies, tally{Name: "features", OK: extra == 0, Forbidden: extra.Names()})
	}
	return tallies, nil
}

// overBudget returns the error for the limits that a file breaks, or nil.
func overBudget(name string, tallies []tally) error {
	var broken []string
	for _, t := range tallies {
		if !t.OK {
			broken = append(broken, t.String())
		}
	}
	if broken == nil {
		return nil
	}
	return fail(exitOverBudget, "%s is over budget: %s", name, strings.Join(broken, "; "))
}
