package manifest

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"sort"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// parse returns the root of the file's one document.
func parse(input io.Reader, name string) (*yaml.Node, error) {
	data, err := io.ReadAll(io.LimitReader(transform.NewReader(input, unicode.BOMOverride(transform.Nop)), MaxBytes+1))
	if err != nil {
		return nil, unreadable(name, err)
	}
	if len(data) > MaxBytes {
		return nil, newFaults(name, Fault{0, fmt.Sprintf("the file is over the limit of %d MiB; split it into several", MaxBytes>>20)})
	}
	if !utf8.Valid(data) {
		lines := lineEnds(data)
		line := sort.Search(len(lines), func(i int) bool { return !utf8.Valid(data[:lines[i]]) })
		return nil, newFaults(name, Fault{line + 1, "the text is not UTF-8; save the file as UTF-8"})
	}
	if countMarks(data) > maxMarks {
		return nil, newFaults(name, Fault{0, tooManyMarks})
	}
	unread := bytes.NewReader(data)
	documents, err := decode(unread)
	switch {
	case err != nil:
		return nil, newFaults(name, explain(data, len(data)-unread.Len(), err))
	case len(documents) == 0:
		return nil, newFaults(name, Fault{0, "the file is empty; list the schedules under `schedules:`, or write `schedules: []` for none"})
	case len(documents) > 1:
		return nil, newFaults(name, Fault{documents[1].Line, "a second YAML document starts here; remove the `---` and join the lists, or use two files"})
	}
	return documents[0].Content[0], nil
}

// decode returns the first two documents that hold anything.
func decode(input io.Reader) (documents []*yaml.Node, err error) {
	for decoder := yaml.NewDecoder(input); len(documents) < 2; {
		document := new(yaml.Node)
		if err := decoder.Decode(document); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
		if !isNull(document.Content[0]) {
			documents = append(documents, document)
		}
	}
	return documents, nil
}

// lineEnds returns the offset at which each line ends.
func lineEnds(data []byte) []int {
	ends := make([]int, 0, bytes.Count(data, []byte("\n"))+1)
	for i, b := range data {
		if i+1 == len(data) || b == '\n' || b == '\r' && data[i+1] != '\n' {
			ends = append(ends, i+1)
		}
	}
	return ends
}
