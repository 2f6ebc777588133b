package crontab

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// entry is a line of a crontab that runs something.
type entry struct {
	spec, user, command string
	// stdin is what follows the command's first %.
	stdin    string
	hasStdin bool
}

const dayOrMonth = `(?:sun|mon|tue|wed|thu|fri|sat|jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}`

var (
	// timeField is strict enough that an error may quote what it matches.
	timeField = regexp.MustCompile(`(?i)^(?:[\d*?,/~#LW-]|` + dayOrMonth + `)+$`)
	// sixthField is another dialect's weekday or year. It spells the days out, to pass a program such as monit or a user such as sunil.
	sixthField = regexp.MustCompile(`^(?:[\d*?,/~#L-]|(?i:(?:sun|mon|tues?|wed(?:nes)?|thu(?:rs?)?|fri|sat(?:ur)?)(?:day)?))+$`)
	macro      = regexp.MustCompile(`^@[A-Za-z_]{1,20}$`)
	userName   = regexp.MustCompile(`^[A-Za-z_][\w.-]{0,31}$`)
)

// splitEntry parts a line's times from the rest.
func splitEntry(line string) (e entry, ok bool) {
	line = strings.TrimPrefix(line, "-") // With it, cronie leaves the entry out of its log.
	if word, rest := cutWord(line); macro.MatchString(word) {
		return entry{spec: strings.ToLower(word), command: rest}, true
	}
	var fields [5]string
	for i := range fields {
		if fields[i], line = cutWord(line); !timeField.MatchString(fields[i]) {
			return entry{}, false
		}
	}
	return entry{spec: strings.Join(fields[:], " "), command: line}, true
}

func cutWord(text string) (word, rest string) {
	if i := strings.IndexFunc(text, unicode.IsSpace); i >= 0 {
		return text[:i], strings.TrimSpace(text[i:])
	}
	return text, ""
}

// cutStdin applies cron's rule for %: unless escaped, the first ends the command and the others are line ends.
func (e *entry) cutStdin() {
	var parts []string
	var part strings.Builder
	for text := e.command; text != ""; text = text[1:] {
		switch {
		case strings.HasPrefix(text, `\%`):
			text = text[1:]
			part.WriteByte('%')
		case strings.HasPrefix(text, `\\`):
			text = text[1:]
			part.WriteString(`\\`)
		case text[0] == '%':
			parts = append(parts, part.String())
			part.Reset()
		default:
			part.WriteByte(text[0])
		}
	}
	parts = append(parts, part.String())
	e.command, e.stdin, e.hasStdin = strings.TrimSpace(parts[0]), strings.Join(parts[1:], "\n"), len(parts) > 1
	if e.stdin != "" && !strings.HasSuffix(e.stdin, "\n") {
		e.stdin += "\n"
	}
}

// accounts are users that are not also programs.
var accounts = []string{"root", "nobody", "daemon", "www-data", "www", "apache", "ubuntu", "ec2-user", "centos", "admin", "postgres"}

// namesUsers reports whether every entry could start with a user, and one surely does.
func namesUsers(lines []string) (sure bool) {
	for _, line := range lines {
		if e, ok := splitEntry(line); ok && len(line) <= MaxLineBytes {
			user, command := cutWord(e.command)
			if !userName.MatchString(user) || command == "" {
				return false
			}
			sure = sure || slices.Contains(accounts, user)
		}
	}
	return sure
}
