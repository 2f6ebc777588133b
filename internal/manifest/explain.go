package manifest

import (
	"bytes"
	"fmt"
	"regexp"
	"sort"
	"strconv"
	"strings"
)

var (
	parserMessage = regexp.MustCompile(`(?s)^yaml: (?:line (\d+): )?(.*)`)
	keyAndValue   = regexp.MustCompile(`^[\s-]*([\w-]+):\s+(\S.*?)(?:\s+#.*)?\s*$`)
	tabIndent     = regexp.MustCompile(`^[ -]*\t`)
	oddSpace      = regexp.MustCompile(`(?m)^[ -]*(\w+:[\x{a0}\x{3000}]|[\x{a0}\x{3000}][\pZ-]*\w+:)`)
	specInFlow    = regexp.MustCompile(`[{,]\s*spec:\s+[*@]`)
)

// explain turns the parser's error, met after it had read so many bytes, into a line and a cause.
func explain(data []byte, read int, err error) Fault {
	match := parserMessage.FindStringSubmatch(err.Error())
	if match == nil {
		return Fault{0, err.Error()}
	}
	// The parser takes such a space for text, and fails some lines later.
	if odd := oddSpace.FindIndex(data[:read]); odd != nil {
		return Fault{len(lineEnds(data[:odd[1]])), "a no-break or full-width space stands where YAML needs a plain one; retype it"}
	}
	ends := lineEnds(data)
	line, ok := firstFailingLine(data, ends, read, err)
	if !ok {
		line, _ = strconv.Atoi(match[1])
	}
	text := ""
	if line > 0 && line <= len(ends) {
		start := 0
		if line > 1 {
			start = ends[line-2]
		}
		text = string(data[start:ends[line-1]])
	}
	return Fault{line, cause(text, match[2])}
}

// firstFailingLine finds the shortest start of the file that fails as the whole does,
// because the parser often names the line on which the enclosing block begins.
func firstFailingLine(data []byte, ends []int, read int, failure error) (line int, ok bool) {
	const lookAhead = 2 << 10 // Further than the parser reads past a fault, unless a quote or bracket is open.
	from, to := sort.SearchInts(ends, read-lookAhead), sort.SearchInts(ends, read)
	found := from + sort.Search(to-from, func(i int) bool {
		_, err := decode(bytes.NewReader(data[:ends[from+i]]))
		return err != nil && err.Error() == failure.Error()
	})
	return found + 1, found > from || from == 0
}

func cause(line, problem string) string {
	var key, value string
	if match := keyAndValue.FindStringSubmatch(line); match != nil {
		key, value = match[1], match[2]
	}
	quoted := fmt.Sprintf("put it in quotes, as in %s: %q", key, clip(value))
	switch {
	case tabIndent.MatchString(line):
		return "the line is indented with a tab, which YAML forbids; use spaces"
	case strings.HasPrefix(line, "```"):
		return "this is a Markdown fence; remove it and the one at the end"
	case strings.HasPrefix(problem, "unknown anchor"):
		return clip(problem) + "; define it above with &NAME or, if this is text, put it in quotes"
	case specInFlow.MatchString(line):
		return "YAML does not allow an unquoted value to start with * or @; put the spec in quotes"
	case value != "" && strings.ContainsAny(value[:1], "*@`%"):
		return fmt.Sprintf("YAML does not allow an unquoted value to start with %c; %s", value[0], quoted)
	case strings.Contains(value, ": ") && !strings.ContainsAny(value[:1], `"'{[`):
		return "YAML does not allow a colon and a space in an unquoted value; " + quoted
	case strings.Contains(problem, "escape"), strings.Contains(problem, "hexdecimal"):
		return "a backslash in double quotes starts an escape; double it, or use single quotes"
	case strings.Contains(problem, "end of stream"), strings.HasPrefix(value, `"`) && strings.Count(value, `"`) == 1:
		return "a quote is not closed; close it, and check that the file is not cut short"
	case strings.Contains(problem, "expected ',' or"), strings.Contains(problem, "node content"):
		return fmt.Sprintf("not valid YAML (%s); close each bracket, and quote text that holds any of , ? [ ] { }", problem)
	case strings.Contains(problem, "control characters"):
		return "the line holds a control character; remove it, and save the file as UTF-8"
	case strings.Contains(problem, "max depth"):
		return tooDeep
	}
	return fmt.Sprintf("not valid YAML (%s); check the indentation, colons and quotes here and on the line above", problem)
}
