package main

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode/utf8"
)

// noFigure stands for a figure that is not known. It spreads through ratios.
var noFigure = math.NaN()

// table is a suite's result. It prints as Markdown that also reads well in a terminal.
type table struct {
	title  string
	header []string
	rows   [][]string
	// details counts the first rows, which those after them sum up.
	details int
}

func (t *table) add(cells ...string) { t.rows = append(t.rows, cells) }

func (t *table) String() string {
	widths := make([]int, len(t.header))
	for _, row := range append([][]string{t.header}, t.rows...) {
		for i, cell := range row {
			widths[i] = max(widths[i], utf8.RuneCountInString(cell), 3)
		}
	}
	rule := make([]string, len(widths))
	for i, width := range widths {
		rule[i] = strings.Repeat("-", width)
	}
	var out strings.Builder
	fmt.Fprintf(&out, "%s\n\n", t.title)
	for _, row := range append([][]string{t.header, rule}, t.rows...) {
		for i, cell := range row {
			fmt.Fprintf(&out, "| %-*s ", widths[i], cell)
		}
		out.WriteString("|\n")
	}
	return out.String()
}

// column is a column of figures. Only ratios are summed up by group.
type column struct {
	title, format string
	isRatio       bool
}

func ratio(title string) column          { return column{title, "%.3f", true} }
func amount(title, format string) column { return column{title, format, false} }

func (c column) show(figure float64) string {
	if math.IsNaN(figure) {
		return ""
	}
	return fmt.Sprintf(c.format, figure)
}

// tabulate measures each module, and follows their rows with the geometric mean
// of each group and of all groups, and the highest figure.
func tabulate(title string, modules []*module, columns []column, measure func(*module) ([]float64, error)) (*table, error) {
	t := &table{title: title, header: []string{"Module"}}
	for _, c := range columns {
		t.header = append(t.header, c.title)
	}
	figures := map[*module][]float64{}
	for _, m := range modules {
		row, err := measure(m)
		if err != nil {
			return t, fmt.Errorf("%s: %w", m.name, err)
		}
		figures[m] = row
		cells := []string{m.name}
		for i, c := range columns {
			cells = append(cells, c.show(row[i]))
		}
		t.add(cells...)
	}
	if len(modules) == 1 {
		return t, nil
	}
	t.details = len(t.rows)
	sumUp := func(name string, include func(*module) bool, combine func([]float64) float64) {
		members := keep(modules, include)
		if len(members) == 0 {
			return
		}
		cells := []string{"**" + name + "**"}
		for i, c := range columns {
			var values []float64
			for _, m := range members {
				values = append(values, figures[m][i])
			}
			if !c.isRatio {
				values = []float64{noFigure}
			}
			cells = append(cells, c.show(combine(values)))
		}
		t.add(cells...)
	}
	for _, g := range groups {
		sumUp(g.title, func(m *module) bool { return m.group() == g.group }, geometricMean)
	}
	sumUp("All groups", isGrouped, geometricMean)
	sumUp("Highest", func(*module) bool { return true }, slices.Max)
	return t, nil
}

func geometricMean(values []float64) float64 {
	sum := 0.0
	for _, v := range values {
		sum += math.Log(v)
	}
	return math.Exp(sum / float64(len(values)))
}
