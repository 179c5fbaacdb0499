package main

import (
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"
)

// figureBlock matches the part of a page that one command fills. Its first
// line holds the command's arguments.
var figureBlock = regexp.MustCompile(`(?ms)^<!-- bench ([^\n]*?) -->\r?\n(.*?)^<!-- end -->`)

// refresh runs the commands in a page again, and saves the page after each.
// Only those of the chosen suites are run, if there are any. Each also gets the
// flags of this invocation.
func (b *bench) refresh(chosen []*suite, out io.Writer) error {
	path, common := b.page, b.options
	page, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	for _, block := range figureBlock.FindAllSubmatch(page, -1) {
		args := string(block[1])
		b.options = common
		own, err := b.parse(strings.Fields(args))
		if err != nil {
			return fmt.Errorf("%s: %s: %w", path, args, err)
		}
		if len(chosen) > 0 && !slices.ContainsFunc(own, func(s *suite) bool { return slices.Contains(chosen, s) }) {
			continue
		}
		var figures strings.Builder
		fmt.Fprintf(&figures, "\n    go run ./bench %s\n\n", args)
		if err := b.runSuites(own, io.MultiWriter(out, &figures)); err != nil {
			return err
		}
		if err := fillBlock(path, args, figures.String()); err != nil {
			return err
		}
	}
	return nil
}

// fillBlock reads the page afresh, since it may have been edited during a long run.
func fillBlock(path, args, figures string) error {
	page, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	for _, at := range slices.Backward(figureBlock.FindAllSubmatchIndex(page, -1)) {
		if string(page[at[2]:at[3]]) == args {
			page = slices.Replace(page, at[4], at[5], []byte(figures)...)
		}
	}
	return os.WriteFile(path, page, 0o666)
}
