package recorder

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

// browser.js has these too.
const (
	scriptPath   = "/.wopt/record.js"
	journalsPath = "/.wopt/journal/"
	workerQuery  = "wopt-worker"
)

var (
	journalName = regexp.MustCompile(`^[0-9a-z-]{1,80}$`)
	// Anything before the doctype would put the page in quirks mode.
	pageStart  = regexp.MustCompile(`(?is)^(?:\x{feff})?(?:(?:\s|<!--.*?-->)*<!doctype[^>]*>)?`)
	workerTail = regexp.MustCompile(`[?&]` + workerQuery + `=(module|classic)$`)
)

// ForBrowser returns a server of a folder, or of what another server has at an
// http or https address. Its pages record, into a working folder.
func (m *Module) ForBrowser(site, folder string) (http.Handler, error) {
	pages, err := proxyOf(site)
	if err != nil {
		return nil, err
	}
	script, mux := m.plan().script("browser"), http.NewServeMux()
	mux.HandleFunc("GET "+scriptPath, func(w http.ResponseWriter, _ *http.Request) { serveScript(w, script) })
	mux.HandleFunc("POST "+journalsPath+"{name}", func(w http.ResponseWriter, r *http.Request) {
		if name := r.PathValue("name"); !journalName.MatchString(name) {
			http.NotFound(w, r)
		} else if err := appendTo(filepath.Join(journals(folder), name), r.Body); err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
		}
	})
	// Only the site's own pages may add to the journals.
	own := http.NewCrossOriginProtection().Handler(mux)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch kind := workerTail.FindStringSubmatch(r.RequestURI); {
		case strings.HasPrefix(r.URL.Path, "/.wopt/"):
			own.ServeHTTP(w, r)
		case kind != nil:
			serveWorker(w, strings.TrimSuffix(r.RequestURI, kind[0]), kind[1] == "module")
		default:
			pages.ServeHTTP(w, r)
		}
	}), nil
}

func proxyOf(site string) (*httputil.ReverseProxy, error) {
	target, proxy := &url.URL{Scheme: "file"}, &httputil.ReverseProxy{ModifyResponse: addScript}
	if address, err := url.Parse(site); err == nil && (address.Scheme == "http" || address.Scheme == "https") {
		target = address
	} else if _, err := os.ReadDir(site); err != nil {
		return nil, err
	} else {
		proxy.Transport = http.NewFileTransport(http.Dir(site))
	}
	proxy.Rewrite = func(r *httputil.ProxyRequest) {
		r.SetURL(target)
		// A page must come whole, and as plain text.
		for _, header := range []string{"Accept-Encoding", "If-None-Match", "If-Modified-Since"} {
			r.Out.Header.Del(header)
		}
	}
	proxy.ErrorHandler = func(w http.ResponseWriter, _ *http.Request, err error) {
		http.Error(w, err.Error(), http.StatusBadGateway)
	}
	return proxy, nil
}

// addScript puts the recorder before all other scripts of a page.
func addScript(r *http.Response) error {
	if !strings.HasPrefix(r.Header.Get("Content-Type"), "text/html") || r.StatusCode != http.StatusOK {
		return nil
	}
	page, err := io.ReadAll(r.Body)
	_ = r.Body.Close() // all has been read
	start := len(pageStart.Find(page))
	page = fmt.Appendf(page[:start:start], `<script src="%s"></script>%s`, scriptPath, page[start:])
	r.Body, r.ContentLength = io.NopCloser(bytes.NewReader(page)), int64(len(page))
	r.Header.Set("Content-Length", fmt.Sprint(len(page)))
	r.Header.Set("Cache-Control", "no-store")
	r.Header.Del("Content-Security-Policy") // which may allow only the scripts that it lists
	return err
}

// serveWorker answers for a worker's script with one that loads the recorder, and then it.
func serveWorker(w http.ResponseWriter, path string, isModule bool) {
	form := "importScripts(%q, %s);"
	if isModule {
		form = "import %q; import %s;"
	}
	quoted, _ := json.Marshal(path) // a string cannot fail to marshal
	serveScript(w, fmt.Appendf(nil, form, scriptPath, quoted))
}

func serveScript(w http.ResponseWriter, script []byte) {
	w.Header().Set("Content-Type", "text/javascript")
	w.Header().Set("Cache-Control", "no-store")
	w.Header().Set("Cross-Origin-Embedder-Policy", "credentialless") // an isolated page starts no other worker
	_, _ = w.Write(script)                                           // the browser reports its own loss
}

func appendTo(path string, body io.Reader) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, body)
	return errors.Join(err, file.Close())
}
