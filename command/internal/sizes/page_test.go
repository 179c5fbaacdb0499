package sizes_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"html"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"wopt/command/internal/sizes"
	"wopt/internal/format/input"
	"wopt/internal/testing/testenv"
	"wopt/wasm"
)

var hostileNames = []string{
	`</script><script>document.title="broken"</script>`,
	`<img src=x onerror="document.title='broken'">`,
	`"'; document.title="broken"; //<!--`,
	`{{.Script}} &amp; ${document.title="broken"}`,
}

func hostileProfile(t *testing.T) *sizes.Profile {
	t.Helper()
	data, err := input.Binary([]byte(strings.Repeat("(func"+strings.Repeat(" nop", 300)+")", len(hostileNames))))
	if err != nil {
		t.Fatal(err)
	}
	m, _ := wasm.Decode(data)
	for i, name := range hostileNames {
		m.Funcs[i].Name = name
	}
	m.Customs = append(m.Customs, wasm.Custom{Name: hostileNames[1]})
	data = m.Encode(wasm.EncodeOptions{Names: true})
	return sizes.NewProfile("</title>"+hostileNames[0], len(data), 0, [][]byte{data}, []*wasm.Module{m})
}

func TestSectionsAddUp(t *testing.T) {
	p, sum := hostileProfile(t), 0
	for _, s := range p.Sections {
		sum += s.Bytes
	}
	if sum != p.Bytes {
		t.Errorf("the sections hold %d of %d bytes", sum, p.Bytes)
	}
}

// visitor uses the page as a person would, and leaves what it saw in the body.
const visitor = `<script>
const labels = () => [...document.querySelectorAll("#map .cell:not(.dim) > span:first-child")].map(s => s.textContent);
const seen = { Whole: labels() };
document.querySelector("#map .cell").click();
seen.Zoomed = labels();
Object.assign(document.querySelector("#search"), { value: "ONERROR" }).dispatchEvent(new Event("input"));
seen.Found = labels();
seen.Elements = document.querySelectorAll("img, script").length;
seen.Title = document.title;
document.body.textContent = "SEEN" + JSON.stringify(seen) + "SEEN";
</script>`

func TestPageInChromium(t *testing.T) {
	chromium, dir, p := testenv.Tool(t, "chromium"), t.TempDir(), hostileProfile(t)
	var page bytes.Buffer
	path := filepath.Join(dir, "page.html")
	if p.WritePage(&page) != nil || os.WriteFile(path, append(page.Bytes(), visitor...), 0o666) != nil {
		t.Fatal("cannot write the page")
	}
	dom, err := exec.CommandContext(t.Context(), chromium, "--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking",
		"--host-resolver-rules=MAP * ~NOTFOUND", "--user-data-dir="+dir, "--window-size=1200,800", "--dump-dom", "file://"+path).Output()
	found := regexp.MustCompile(`SEEN(\{.*\})SEEN`).FindSubmatch(dom)
	if err != nil || found == nil {
		t.Fatalf("the page did not run: %v\n%s", err, dom)
	}
	var seen struct {
		Whole, Zoomed, Found []string
		Elements             int
		Title                string
	}
	if err := json.Unmarshal([]byte(html.UnescapeString(string(found[1]))), &seen); err != nil {
		t.Fatal(err)
	}
	if seen.Elements != 3 || !strings.HasPrefix(seen.Title, p.File) {
		t.Errorf("a name became markup: %+v", seen)
	}
	if len(seen.Whole) <= len(hostileNames) || !slices.Equal(slices.Sorted(slices.Values(seen.Zoomed)), slices.Sorted(slices.Values(hostileNames))) {
		t.Errorf("zooming into the code went from %q to %q", seen.Whole, seen.Zoomed)
	}
	if fmt.Sprint(seen.Found) != fmt.Sprint(hostileNames[1:2]) {
		t.Errorf("the search found %q", seen.Found)
	}
}
