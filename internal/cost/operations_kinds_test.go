package cost_test

import (
	"bytes"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"reflect"
	"slices"
	"strings"

	"github.com/belfry/belfry/internal/cli"
)

// operation is something that a person or a program asks for.
type operation struct {
	name, note string
	// prepare stores what the operation needs, and returns the part to time.
	prepare func(*site) (do func() error)
}

func (o operation) of(note string) operation {
	o.note = note
	return o
}

// given adds to what is stored first.
func (o operation) given(words string) operation {
	prepare := o.prepare
	o.prepare = func(s *site) func() error {
		s.expand(words)
		return prepare(s)
	}
	return o
}

func (o operation) String() string {
	return strings.TrimSuffix("`"+o.name+"`: "+o.note, ": ")
}

// lazy is an argument that depends on the site.
type lazy func(*site) any

// call is a method of the Client. A list is read to its end.
func call(method string, args ...any) operation {
	return operation{name: "Client." + method, prepare: func(s *site) func() error {
		in := []reflect.Value{reflect.ValueOf(s.t.Context())}
		f := reflect.ValueOf(s.client).MethodByName(method)
		invoke := f.Call
		for _, arg := range args {
			switch given := arg.(type) {
			case string:
				arg = s.expand(given)[0]
			case lazy:
				if arg = given(s); f.Type().IsVariadic() {
					invoke = f.CallSlice
				}
			}
			in = append(in, reflect.ValueOf(arg))
		}
		return func() error {
			out := invoke(in)
			last := out[len(out)-1]
			if last.Kind() == reflect.Func {
				for _, last = range out[0].Seq2() { // An error comes last.
				}
			}
			err, _ := last.Interface().(error)
			return err
		}
	}}
}

// command is a command line, which runs in this process.
func command(line string) operation {
	return operation{name: line, prepare: func(s *site) func() error {
		args := slices.Insert(s.expand(line), 1, "--data="+s.folder)
		return func() error {
			var printed byteCount
			var notes bytes.Buffer
			status := cli.Shell{Out: &printed, Err: &notes, Service: s.direct}.Execute(s.t.Context(), args)
			if printed == 0 || status != 0 && line != "doctor" { // doctor finds the dead letters.
				return fmt.Errorf("exit status %d after %d bytes: %s", status, printed, &notes)
			}
			return nil
		}
	}}
}

type byteCount int

func (n *byteCount) Write(b []byte) (int, error) {
	*n += byteCount(len(b))
	return len(b), nil
}

// page is a request to the console: a method, a path and the fields of a form.
func page(line string) operation {
	return operation{name: line, prepare: func(s *site) func() error {
		words := s.expand(line)
		form := url.Values{}
		for _, field := range words[2:] {
			key, value, _ := strings.Cut(field, "=")
			form.Add(key, value)
		}
		target, want := consoleURL+words[1], http.StatusSeeOther
		if words[0] == http.MethodGet {
			target, want = target+"?"+form.Encode(), http.StatusOK
		}
		r := httptest.NewRequestWithContext(s.t.Context(), words[0], target, strings.NewReader(form.Encode()))
		r.Header.Set("Content-Type", "application/x-www-form-urlencoded")
		r.AddCookie(s.session)
		return func() error {
			w := httptest.NewRecorder()
			if s.console.ServeHTTP(w, r); w.Code != want {
				return fmt.Errorf("status %d: %s", w.Code, w.Body)
			}
			return nil
		}
	}}
}
