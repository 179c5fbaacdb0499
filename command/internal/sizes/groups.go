package sizes

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"wopt/internal/compressed"
)

// Grouping says what functions are grouped by.
type Grouping string

// The groupings. Automatic is by package, unless that leaves most of the code without a group and files are known.
const (
	Automatic Grouping = ""
	ByPackage Grouping = "package"
	ByFile    Grouping = "file"
)

// UnmarshalText reads a grouping from a flag.
func (g *Grouping) UnmarshalText(text []byte) error {
	if *g = Grouping(text); *g != ByPackage && *g != ByFile {
		return fmt.Errorf("write package or file, not %q", text)
	}
	return nil
}

// Group is the functions of one package or source file.
type Group struct {
	Name      string `json:"name"`
	Functions int    `json:"functions"`
	Bytes     int    `json:"bytes"`
	// Brotli is an estimate of the group's part of Profile.Brotli.
	Brotli int `json:"brotli"`

	items []*Item
}

// Generic is a function of the source that has several copies.
type Generic struct {
	Name   string `json:"name"`
	Copies int    `json:"copies"`
	Bytes  int    `json:"bytes"`
}

// ungrouped names the group of the functions whose package or file is not known.
const ungrouped = "(other)"

// Choose settles an automatic grouping for profiles that are to be compared.
func Choose(by Grouping, profiles ...*Profile) Grouping {
	if by != Automatic {
		return by
	}
	for _, p := range profiles {
		inPackage, inFile, all := 0, 0, 0
		for _, f := range p.Functions {
			if all += f.Bytes; packageOf(f.Name) != "" {
				inPackage += f.Bytes
			}
			if f.File != "" {
				inFile += f.Bytes
			}
		}
		if 2*inPackage >= all || inFile <= inPackage {
			return ByPackage
		}
	}
	return ByFile
}

// Group sorts the functions into groups, and sums the copies of generic ones.
func (p *Profile) Group(by Grouping) {
	p.GroupedBy, p.Groups, p.Generics = by, []*Group{}, []*Generic{}
	groups, generics := map[string]*Group{}, map[string]*Generic{}
	for _, f := range p.Functions {
		if f.Group = packageOf(f.Name); by == ByFile {
			f.Group = f.File
		}
		if f.Group = cmp.Or(f.Group, ungrouped); groups[f.Group] == nil {
			groups[f.Group] = &Group{Name: f.Group}
			p.Groups = append(p.Groups, groups[f.Group])
		}
		g := groups[f.Group]
		g.Functions, g.Bytes, g.items = g.Functions+1, g.Bytes+f.Bytes, append(g.items, f)
		if name := genericOf(f.Name); name != "" {
			if generics[name] == nil {
				generics[name] = &Generic{Name: name}
				p.Generics = append(p.Generics, generics[name])
			}
			f.generic = generics[name]
			f.generic.Copies, f.generic.Bytes = f.generic.Copies+1, f.generic.Bytes+f.Bytes
		}
	}
	p.Generics = slices.DeleteFunc(p.Generics, func(g *Generic) bool { return g.Copies < 2 })
	slices.SortStableFunc(p.Groups, func(a, b *Group) int { return b.Bytes - a.Bytes })
	slices.SortStableFunc(p.Generics, func(a, b *Generic) int { return b.Bytes - a.Bytes })
}

// ShareBrotli divides p.Brotli among the groups and the rest of the file. It compresses
// them in one stream, largest group first, and scales what each adds to it.
func (p *Profile) ShareBrotli(ctx context.Context) error {
	// Each part costs the stream a header, so the many small groups make one part, which they share by size.
	const apart = 64
	parts := make([][]byte, min(len(p.Groups), apart+1))
	for i, g := range p.Groups {
		inOrder := slices.SortedFunc(slices.Values(g.items), func(a, b *Item) int { return cmp.Or(a.Module-b.Module, cmp.Compare(a.Index, b.Index)) })
		for _, f := range inOrder {
			parts[min(i, apart)] = append(parts[min(i, apart)], f.code...)
		}
	}
	sizes, err := compressed.BrotliParts(ctx, slices.Concat(parts, p.otherSections), min(p.BrotliQuality, compressed.QuickBrotli))
	if err != nil {
		return err
	}
	total := 0
	for _, size := range sizes {
		total += size
	}
	for i, g := range p.Groups {
		part := min(i, apart)
		g.Brotli = int(float64(p.Brotli) * float64(sizes[part]) / float64(total) * float64(g.Bytes) / float64(len(parts[part])))
	}
	return nil
}

// isGrouped reports whether the groups say anything.
func (p *Profile) isGrouped() bool {
	return slices.ContainsFunc(p.Groups, func(g *Group) bool { return g.Name != ungrouped })
}

// shortGroup returns the end of a path, which is the part that tells it from others.
func shortGroup(name string, by Grouping) string {
	if by == ByFile {
		return path.Base(strings.ReplaceAll(name, `\`, "/"))
	}
	if _, rest, hosted := strings.Cut(name, "."); hosted {
		parts := strings.FieldsFunc(rest, func(r rune) bool { return r == '_' || r == '/' })
		if i := slices.Index(parts, "internal"); i > 0 && i+1 < len(parts) {
			return parts[i-1] + "/" + strings.Join(parts[i+1:], "_")
		} else if len(parts) > 2 {
			return strings.Join(parts[2:], "_")
		}
	}
	return name
}
