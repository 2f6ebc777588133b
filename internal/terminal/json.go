package terminal

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"runtime"
	"slices"
	"unicode"

	"golang.org/x/sync/errgroup"
)

const jsonIndent = "  "

// JSON prints a value, indented. Raw messages keep every digit.
func (p *Printer) JSON(value any) error { return encodeJSON(p, value, jsonIndent) }

// JSONLine prints one value of a stream.
func (p *Printer) JSONLine(value any) error { return encodeJSON(p, value, "") }

// JSONList prints what [Printer.JSON] would, but encodes a long list in parts, on every processor.
func JSONList[T any](p *Printer, items []T) error {
	if len(items) == 0 {
		return p.JSON([]T{})
	}
	const perPart = 256
	parts := make([]bytes.Buffer, runtime.GOMAXPROCS(0))
	separator := "["
	for round := range slices.Chunk(items, perPart*len(parts)) {
		var encoders errgroup.Group
		chunks := slices.Collect(slices.Chunk(round, perPart))
		for i, chunk := range chunks {
			parts[i].Reset()
			encoders.Go(func() error { return encodeJSON(&parts[i], chunk, jsonIndent) })
		}
		if err := encoders.Wait(); err != nil {
			return err
		}
		for i := range chunks {
			array := parts[i].Bytes()
			fmt.Fprintf(p, "%s%s", separator, array[len("["):len(array)-len("\n]\n")])
			separator = ","
		}
	}
	fmt.Fprint(p, "\n]\n")
	return p.Err()
}

func encodeJSON(w io.Writer, value any, indent string) error {
	encoder := json.NewEncoder(safeJSON{w})
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", indent)
	return encoder.Encode(value)
}

// safeJSON escapes the control characters that JSON allows raw in a string. Each write must be whole JSON.
type safeJSON struct{ w io.Writer }

func (s safeJSON) Write(document []byte) (int, error) {
	if !slices.ContainsFunc(document, func(b byte) bool { return b >= unicode.MaxASCII }) {
		return s.w.Write(document)
	}
	var safe bytes.Buffer
	for _, r := range string(document) {
		if r >= ' ' && steers(r) {
			fmt.Fprintf(&safe, `\u%04x`, r)
		} else {
			safe.WriteRune(r)
		}
	}
	if _, err := safe.WriteTo(s.w); err != nil {
		return 0, err
	}
	return len(document), nil
}
