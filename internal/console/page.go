package console

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"fmt"
	"html/template"
	"io/fs"
	"net/http"
	"net/url"
	"path"
	"strings"
	"sync"
	"time"
)

// How often a page refreshes itself. The dearer it is to read, the longer the wait.
const (
	refreshBrisk = 2 * time.Second
	refreshList  = 5 * time.Second
	refreshHeavy = 15 * time.Second
	refreshRare  = 30 * time.Second
)

// page is a template and what it shows.
type page struct {
	Template, Title string
	// Section is the path of the tab that the page lies under.
	Section string
	// Refresh is zero for a page that stays as it is.
	Refresh time.Duration
	Status  int
	Data    any
}

// frame is what a template is given.
type frame struct {
	page
	Target, Actor      string
	ReadOnly, SignedIn bool
	Notice             notice
	Path               string
	Query              url.Values
}

// templates is parsed on first use, so that commands which serve no console do not pay for it.
var templates = sync.OnceValue(func() map[string]*template.Template {
	shared := template.Must(template.New("layout.html").Funcs(templateFuncs).ParseFS(files, "templates/shared/*.html"))
	names, _ := fs.Glob(files, "templates/*.html") // The pattern is valid.
	parsed := map[string]*template.Template{}
	for _, name := range names {
		parsed[strings.TrimSuffix(path.Base(name), ".html")] = template.Must(template.Must(shared.Clone()).ParseFS(files, name))
	}
	return parsed
})

func (p page) send(c *console, w http.ResponseWriter, r *http.Request) {
	f := frame{page: p, Path: r.URL.Path, Query: r.URL.Query()}
	if c.service.Native == nil { // Only a stack has EventBridge, and only a stack bills for reads.
		f.Refresh = min(f.Refresh, refreshBrisk)
	}
	if f.SignedIn = c.signedIn(r); f.SignedIn {
		f.Target, f.Actor, f.ReadOnly, f.Notice = c.Title, c.service.Actor, c.ReadOnly, takeNotice(w, r)
	}
	var body bytes.Buffer
	if err := templates()[p.Template].Execute(&body, f); err != nil {
		http.Error(w, "The console could not draw this page: "+err.Error(), http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(cmp.Or(p.Status, http.StatusOK))
	_, _ = body.WriteTo(w) // The browser has gone.
}

func serveStatic(w http.ResponseWriter, r *http.Request) {
	content, err := files.ReadFile(r.URL.Path[1:])
	if err != nil {
		http.NotFound(w, r)
		return
	}
	w.Header().Set("Cache-Control", "no-cache")
	w.Header().Set("ETag", fmt.Sprintf(`"%x"`, sha256.Sum256(content)))
	http.ServeContent(w, r, r.URL.Path, time.Time{}, bytes.NewReader(content))
}
