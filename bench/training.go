package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"image"
	"image/color"
	"image/png"
	"math/rand/v2"
	"strings"
)

// trainingFor returns what makes a second input for m, or nil. Such an input is
// of the kind that m reads, and takes nothing from the corpus's own.
func trainingFor(m *module) func(trainer) []byte {
	_, job, _ := strings.Cut(m.name, "-")
	return map[string]func(trainer) []byte{
		"json": trainer.json, "regex": trainer.prose, "flate": trainer.prose,
		"lexer": trainer.source, "image": trainer.picture, "sqlite": trainer.queries,
	}[job]
}

// trainer makes up inputs, the same on every run.
type trainer struct{ *rand.Rand }

func newTrainer() trainer { return trainer{rand.New(rand.NewPCG(1, 2))} }

var (
	shortWords = strings.Fields("the of and to in a is that it by which as be with from at or are this was")
	syllables  = strings.Fields("ra con ter ex per pla re tion ing ment ver sul light di gle or an mo fu ble sh y ck we")
)

// word returns one of a few thousand words. As in real text, a few are very common.
func (t trainer) word() string {
	if t.IntN(5) < 2 {
		return shortWords[t.IntN(1+t.IntN(len(shortWords)))]
	}
	word := ""
	for n := 1 + t.IntN(1<<t.IntN(13)); n > 0; n /= len(syllables) {
		word += syllables[n%len(syllables)]
	}
	return word
}

func (t trainer) words(n int) string {
	words := make([]string, n)
	for i := range words {
		words[i] = t.word()
	}
	return strings.Join(words, " ")
}

func (t trainer) prose() []byte {
	var text []byte
	for line := 0; len(text) < 300_000; {
		word := t.word()
		switch n := t.IntN(100); {
		case n < 10:
			word = strings.ToUpper(word[:1]) + word[1:]
		case n < 20:
			word += string(",,.;"[t.IntN(4)])
		case n == 20:
			word = fmt.Sprint(t.IntN(2000))
		}
		if text = append(append(text, word...), ' '); len(text)-line > 68 {
			text[len(text)-1], line = '\n', len(text)
		}
	}
	return text
}

// json returns the orders of a shop, indented.
func (t trainer) json() []byte {
	type object = map[string]any
	orders := object{}
	for range 900 {
		var lines []object
		for range 1 + t.IntN(8) {
			lines = append(lines, object{"article": t.IntN(1e8), "quantity": 1 + t.IntN(500), "options": t.Perm(t.IntN(3))})
		}
		order := object{"customer": t.words(2), "placed": t.Int64N(2e12), "lines": lines, "paid": t.IntN(2) == 0, "note": nil}
		if t.IntN(4) == 0 {
			order["note"], order["weight"] = "«"+t.words(8)+"»\n", float64(t.IntN(1e4))/100
		}
		orders[fmt.Sprint("order-", t.IntN(1e7))] = order
	}
	data, _ := json.MarshalIndent(object{"orders": orders}, "", "    ") // none of these values can fail
	return data
}

// source returns something like a program in C.
func (t trainer) source() []byte {
	var text bytes.Buffer
	for text.Len() < 60_000 {
		fmt.Fprintf(&text, "// %s.\n/* %s */\nint %s(char *%s) {\n", t.words(12), t.words(6), t.word(), t.word())
		for range t.IntN(8) {
			fmt.Fprintf(&text, "\tif (%s[%d] >= %s.%s) {\n", t.word(), t.IntN(300), t.word(), t.word())
			fmt.Fprintf(&text, "\t\t%s = %s(%q, 1.5); // %s\n\t}\n", t.word(), t.word(), t.words(3), t.words(5))
		}
		text.WriteString("}\n\n")
	}
	return text.Bytes()
}

// picture returns a PNG of noisy gradients.
func (t trainer) picture() []byte {
	picture := image.NewRGBA(image.Rect(0, 0, 120, 90))
	for y := range picture.Rect.Dy() {
		for x := range picture.Rect.Dx() {
			shade := func(base int) uint8 { return uint8(base + t.IntN(1+x/8)) }
			picture.Set(x, y, color.RGBA{shade(2 * x), shade(x * y / 50), shade(40 + (x/16+y/16)%2*120), 255})
		}
	}
	var file bytes.Buffer
	_ = png.Encode(&file, picture) // a buffer takes all
	return file.Bytes()
}

// queries returns a script that fills a database and works on it.
func (t trainer) queries() []byte {
	return fmt.Appendf(nil, `create table sale(id integer primary key, shop int, code text, price real);
create table shop(id integer primary key, town text);
with recursive n(k) as (values(0) union all select k+1 from n where k<19999)
  insert into sale(shop, code, price) select k*%d%%97, printf('%%s-%%d', 'item', k*%d%%50021), k%%500*0.25 from n;
insert into shop select distinct shop, 'town' || (shop%%12) from sale;
create index sale_code on sale(code);
select town, sum(price), min(code) from sale join shop on shop.id=sale.shop group by town order by 2;
select count(*) from sale s where exists (select 1 from sale o where o.code=s.code and o.price>=s.price) and code like '%%7%%';
select code, rank() over w, avg(price) over w from sale window w as (partition by shop order by price) order by 3, 1 limit 4;
select length(group_concat(json_array(code, shop))) from sale;
update sale set code=lower(substr(code, 2)), price=price*2 where shop between 10 and 40;
delete from sale where id%%8=1;
select count(distinct code) from sale;
`, 1+t.IntN(96), 1+t.IntN(50000))
}
