package manifest

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"

	"github.com/belfry/belfry/internal/jobs"
	"github.com/belfry/belfry/internal/schedule"
	"github.com/belfry/belfry/internal/service"
)

var now = time.Date(2030, time.January, 1, 0, 0, 0, 0, time.UTC)

// read returns a file and whatever is wrong with it.
func read(text string) (*File, error) {
	f, err := Read(strings.NewReader(text), filepath.Join("testdata", "belfry.yaml"), now)
	if err != nil {
		return nil, err
	}
	return f, f.Err()
}

func mustRead(t *testing.T, text string) service.Declaration {
	t.Helper()
	f, err := read(text)
	if err != nil {
		t.Fatal(err)
	}
	return f.Declaration
}

func sample(t testing.TB) string {
	t.Helper()
	data, err := os.ReadFile("testdata/belfry.yaml")
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// wantFaults takes each fault as "LINE: part of its text".
func wantFaults(t *testing.T, err error, want ...string) {
	t.Helper()
	faults, ok := errors.AsType[*Faults](err)
	if !ok || !jobs.IsInvalid(err) || len(faults.List) != len(want) {
		t.Fatalf("got:\n%v\nwant %d faults: %q", err, len(want), want)
	}
	for i, got := range faults.List {
		if line, part, _ := strings.Cut(want[i], ": "); fmt.Sprint(got.Line) != line || !strings.Contains(got.Problem, part) {
			t.Errorf("got %d: %s\nwant %s", got.Line, got.Problem, want[i])
		}
	}
}

func TestReadsEveryOption(t *testing.T) {
	seoul := time.FixedZone("", 9*60*60)
	want := service.Declaration{
		Source: "file:billing",
		Calendars: []schedule.Calendar{{
			Name: "office", Dates: []string{"2030-05-05", "12-24..01-02", "2030-08-15"},
			Weekdays: []string{"sat", "sun"}, Windows: []string{"22:00-06:00"}, Holidays: []string{"NO"},
		}},
		Schedules: []service.Declared{
			{Paused: true, Settings: jobs.Settings{
				Name: "월말 정산", Job: "http", Spec: "0 9 L * *", Zone: "Asia/Seoul", Description: "Close the month", Group: "billing",
				Args:  []byte(`{"url":"https://example.com/close?a=1&b=2","body":{"account":9007199254740993}}`),
				Start: jobs.At(time.Date(2030, 1, 31, 0, 0, 0, 0, seoul)), End: jobs.At(time.Date(2039, 12, 31, 23, 59, 59, 0, seoul)), Count: 100,
				Gap: "skip", Repeat: "both", Calendars: []string{"office"}, OnExcluded: "previous",
				CatchUp: "all", CatchUpLimit: 3, Grace: 5 * time.Minute, Overlap: "queue", Jitter: 30 * time.Second, Deadline: 24 * time.Hour,
				Retry: jobs.Retry{Attempts: 8, Backoff: 10 * time.Second, MaxBackoff: time.Hour, Pause: true},
			}},
			{Settings: jobs.Settings{Name: "ping", Job: "http", Spec: "@every 5m", Zone: "Asia/Seoul", Args: []byte(`{"url":"https://example.com/ping"}`), Retry: jobs.Retry{Attempts: 2}}},
		},
	}
	for _, field := range service.Fields {
		if field.Get(&want.Schedules[0].Settings) == "" {
			t.Errorf("the sample does not set %s", field.Key)
		}
	}
	text := sample(t)
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	for name, saved := range map[string]string{
		"clean":            text,
		"BOM":              "\ufeff" + text,
		"CRLF":             strings.ReplaceAll(text, "\n", "\r\n"),
		"UTF-16":           utf16,
		"no last line end": strings.TrimSpace(text),
		"document marks":   "---\n" + text + "---\n# nothing more\n",
		"anchors unmarked": strings.ReplaceAll(text, "x-defaults", "defaults"),
		"commas":           strings.ReplaceAll(text, "[sat, sun]", "sat, sun"),
		"yes":              strings.ReplaceAll(text, "true", "yes"),
	} {
		t.Run(name, func(t *testing.T) {
			if diff := cmp.Diff(want, mustRead(t, saved)); diff != "" {
				t.Error(diff)
			}
		})
	}
}

const head = "schedules:\n  - name: a\n    job: echo\n"

func TestArgsStayAsTyped(t *testing.T) {
	huge := strings.Repeat("9", 400)
	for typed, want := range map[string]string{
		"[18446744073709551615, -9223372036854775809, " + huge + "]": "[18446744073709551615,-9223372036854775809," + huge + "]",
		"[1.10, 0.1234567890123456789012, 1e3, 0]":                   "[1.10,0.1234567890123456789012,1e3,0]",
		"[0123, 089, 2030-01-02, 2030-1-2 03:04:05, 12:30, 1.2.3]":   `["0123","089","2030-01-02","2030-1-2 03:04:05","12:30","1.2.3"]`,
		`[no, on, True, ~, "true", '12', !!str 12, "<&>"]`:           `["no","on",true,null,"true","12","12","<&>"]`,
		"{z: 1, 007: a, true: b, n: null}":                           `{"z":1,"007":"a","true":"b","n":null}`,
		"{<<: [{a: 1, b: 1}, {b: 2, c: 2}], a: 0}":                   `{"a":0,"b":1,"c":2}`,
		"|\n      one\n      two":                                    `"one\ntwo\n"`,
	} {
		if got := mustRead(t, head+"    spec: 0 2 * * *\n    args: "+typed+"\n").Schedules[0].Args; string(got) != want {
			t.Errorf("args %s became %s, want %s", typed, got, want)
		}
	}
}

func TestFaultsNameTheirLineAndCause(t *testing.T) {
	const whole = head + "    spec: 0 2 * * *\n"
	many := "schedules:\n" + strings.Repeat("  - name: a\n    job: echo\n", 500)
	for name, tt := range map[string]struct {
		text string
		want []string
	}{
		"stars":             {head + "    spec: * * * * *\n", []string{`4: spec: "* * * * *"`}},
		"step":              {head + "    spec: */5 * * * * # often\n", []string{`4: spec: "*/5 * * * *"`}},
		"macro":             {head + "    spec: @daily\n    tz: UTC\n", []string{`4: spec: "@daily"`}},
		"macro in braces":   {"schedules: [{name: a, spec: @daily}]", []string{"1: put the spec in quotes"}},
		"prefix":            {head + "    spec: quartz: 0 0 2 * * ?\n", []string{"4: a colon and a space"}},
		"tab":               {head + "\tspec: x\n", []string{"4: a tab"}},
		"no-break space":    {"source:\u00a0a\n" + whole, []string{"1: no-break"}},
		"fence":             {"```yaml\n" + whole + "```\n", []string{"1: Markdown fence"}},
		"indent":            {many + "   spec: x\n" + many[11:], []string{"1002: indentation"}},
		"open quote":        {head + "    spec: \"0 2 * * *\n    tz: UTC\n", []string{"4: quote is not closed"}},
		"backslash":         {whole + `    description: "C:\data"`, []string{"5: backslash"}},
		"unknown anchor":    {whole + "    <<: *nope\n", []string{"5: unknown anchor 'nope'"}},
		"not UTF-8":         {whole + "    description: caf\xe9\n", []string{"5: not UTF-8"}},
		"empty":             {"# nothing\n", []string{"0: the file is empty"}},
		"two documents":     {whole + "---\n" + whole, []string{"5: second YAML document"}},
		"duplicate key":     {whole + "    job: other\n", []string{`5: duplicate key "job", which is already on line 3`}},
		"duplicate in args": {whole + "    args:\n      n: 1\n      n: 2\n", []string{`7: duplicate key "n"`}},
		"bare list":         {"- name: a\n", []string{"1: start it with `schedules:`"}},
		"map of schedules":  {"schedules:\n  a: {job: echo}\n", []string{"1: write a list"}},
		"top-level slip":    {"schedule: []\n", []string{`1: did you mean "schedules"?`}},
		"unused defaults":   {"defaults: &d {tz: UTC}\n" + whole, []string{`1: unknown key "defaults"`}},
		"another's word":    {head + "    cron: 0 2 * * *\n", []string{`4: did you mean "spec"?`}},
		"flag's spelling":   {whole + "    catch-up: all\n", []string{`5: did you mean "catch_up"?`}},
		"arg too high":      {whole + "    url: https://example.com\n", []string{"5: under `args:`"}},
		"comma in braces":   {whole + "    args: {n: 1,000}\n", []string{"5: holds a comma"}},
		"odd numbers":       {whole + "    args:\n    - 0x1F\n    - +821012345678\n    - .inf\n", []string{"6: text or a number", "7: text or a number", "8: text or a number"}},
		"tag":               {whole + "    args: {token: !Ref Token}\n", []string{`5: tag "!Ref"`}},
		"no name":           {"schedules:\n  - job: echo\n    spec: 0 2 * * *\n", []string{"2: the name is empty"}},
		"calendar": {"calendars:\n  - name: c\n    dates:\n      - 2030-02-30\n      - 2030-02-03\n      - soon\n    ics: absent.ics\n    weekday: sat\n",
			[]string{`4: "2030-02-30"`, `6: "soon"`, "7: absent.ics", `8: did you mean "weekdays"?`}},
		"several in one entry": {head + "    spec: 0 25 * * *\n    overlap: maybe\n    jitter: 5\n    paused: perhaps\n    group: [a]\n",
			[]string{"4: 25", "5: maybe", "6: not a duration", "7: not true or false", "8: a list"}},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := read(tt.text)
			wantFaults(t, err, tt.want...)
		})
	}
}

// doubling returns anchors of which the last, *a40, stands for a million million of the first.
func doubling(first, next string) string {
	text := "x-0: &a0 " + first + "\n"
	for i := 1; i <= 40; i++ {
		text += fmt.Sprintf("x-%d: &a%[1]d %s\n", i, strings.ReplaceAll(next, "*", fmt.Sprint("*a", i-1)))
	}
	return text
}

func TestLimits(t *testing.T) {
	for name, tt := range map[string]struct{ text, want string }{
		"size":         {strings.Repeat("# padding\n", MaxBytes/10+1), "limit of 8 MiB"},
		"tiny values":  {"x-0: [" + strings.Repeat("1,", maxMarks) + "]", "limit of 1000000 commas"},
		"empty items":  {"x-0:\n" + strings.Repeat("-\n", maxMarks), "limit of 1000000 commas"},
		"calendars":    {"calendars:\n" + strings.Repeat("- name: a\n", jobs.MaxCalendars+1), "201 calendars are over the limit"},
		"aliases":      {doubling("[x]", "[*, *]"), "aliases expanded"},
		"merges":       {doubling("{a: 1}", "{<<: [*, *]}"), "aliases expanded"},
		"long aliases": {"x-0: &a " + strings.Repeat("x", 1<<20) + "\nx-1: [" + strings.Repeat("*a, ", 70) + "]", "aliases expanded"},
		"cycle":        {"x-0: &a [*a]", "inside the value that it names"},
		"depth":        {"x-0: " + strings.Repeat("[", 101) + strings.Repeat("]", 101), "more than 100 deep"},
		"parser depth": {"x-0: " + strings.Repeat("[", 20_000), "more than 100 deep"},
		"args":         {head + "    spec: 0 2 * * *\n    args: " + strings.Repeat("x", jobs.MaxArgsBytes), "limit of 64 KiB"},
		"faults":       {"schedules:\n" + strings.Repeat("  - a\n", 5000), "more faults than these 100"},
	} {
		t.Run(name, func(t *testing.T) {
			if _, err := read(tt.text); !jobs.IsInvalid(err) || !strings.Contains(err.Error(), tt.want) {
				t.Errorf("got %.300v, want %q", err, tt.want)
			}
		})
	}
}

// FuzzMarksBoundTheTree checks what lets a dense file be refused before it is parsed.
func FuzzMarksBoundTheTree(f *testing.F) {
	for _, text := range []string{sample(f), "{a,b,c}", `["a":1,"b":2]`, "[? a,? b]", "?\n?\n", "- - -\n-\u2028-\r-", "[[[{}]]]"} {
		f.Add([]byte(text))
	}
	var count func(*yaml.Node) int
	count = func(n *yaml.Node) int {
		values := 1
		for _, child := range n.Content {
			values += count(child)
		}
		return values
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		const rootAndLastItem = 2
		if root, err := parse(bytes.NewReader(text), "fuzz"); err == nil && utf8.Valid(text) && count(root) > 2*countMarks(text)+rootAndLastItem {
			t.Errorf("%q has %d marks and %d values", text, countMarks(text), count(root))
		}
	})
}
