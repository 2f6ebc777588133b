package crontab

import (
	"bytes"
	"encoding/json"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/belfry/belfry/internal/jobs"
	"github.com/belfry/belfry/internal/manifest"
)

func testdata(t testing.TB, name string) string {
	t.Helper()
	data, err := os.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func mustImport(t *testing.T, text string, options Options) *Result {
	t.Helper()
	result, err := Import(strings.NewReader(text), options)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

// shown is all that an import prints.
func shown(t *testing.T, result *Result) string {
	t.Helper()
	text, err := result.YAML()
	if err != nil {
		t.Fatal(err)
	}
	for _, note := range result.Notes {
		text = append(text, "! "+note.String()+"\n"...)
	}
	return string(text)
}

func TestAUsersCrontab(t *testing.T) {
	text := testdata(t, "user.crontab")
	for name, saved := range map[string]string{"clean": text, "Windows": "\ufeff" + strings.ReplaceAll(text, "\n", " \r\n")} {
		if diff := cmp.Diff(testdata(t, "user.want"), shown(t, mustImport(t, saved, Options{Job: "shell"}))); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func TestUsersAreToldFromCommands(t *testing.T) {
	for text, want := range map[string]CommandArgs{
		"17 * * * * root cd / && run-parts /etc/cron.hourly\n@daily deploy tidy": {User: "root", Command: "cd / && run-parts /etc/cron.hourly"},
		"17 * * * * php artisan schedule:run":                                    {Command: "php artisan schedule:run"},
		`-17 * * * * echo 100\% \\%a\%%b`:                                        {Command: `echo 100% \\`, Stdin: "a%\nb\n"},
	} {
		want.Env = map[string]Text{}
		if diff := cmp.Diff(want, mustImport(t, text, Options{Job: "shell"}).Schedules[0].Args); diff != "" {
			t.Errorf("%s: %s", text, diff)
		}
	}
}

func TestZones(t *testing.T) {
	for _, tt := range []struct{ text, machine, want string }{
		{"0 2 * * * a", "", "//"},
		{"TZ=Asia/Seoul\n0 */2 * * * a", "", "Asia/Seoul//"},
		{"TZ=Asia/Seoul\n0 2 * * * a", "Europe/Paris", "Europe/Paris//"},
		{"CRON_TZ=Asia/Seoul\nTZ=UTC\n0 2 * * * a", "Europe/Paris", "Asia/Seoul//"},
		{"CRON_TZ=Asia/Seoul\nCRON_TZ=\n0 * * * * a", "Europe/Paris", "Europe/Paris//"},
		{"*/10 2 * * * a", "Europe/Paris", "Europe/Paris/skip/both"},
		{"5 0-23 * * * a", "Europe/Paris", "Europe/Paris/shift/first"},
	} {
		s := mustImport(t, tt.text, Options{Job: "shell", Zone: tt.machine}).Schedules[0]
		if got := s.Zone + "/" + s.Gap + "/" + s.Repeat; got != tt.want {
			t.Errorf("%q in %q: got %s, want %s", tt.text, tt.machine, got, tt.want)
		}
	}
}

func TestLinesThatCannotCarryOverAreListed(t *testing.T) {
	for text, want := range map[string]string{
		"0 25 * * * a":                         "hour",
		"0 0 12 * * * a":                       "sixth time field",
		"0 0 12 * * MON a":                     "sixth time field",
		"0 0 12 * * wed a":                     "sixth time field",
		"0 0 * * a":                            "five time fields",
		"0 0 * * *":                            "no command",
		"CRON_TZ=Mars/Olympus\n@daily a":       "Mars/Olympus",
		"@daily " + strings.Repeat("a ", 5000): "8 KiB",
	} {
		result := mustImport(t, text, Options{Job: "shell"})
		if len(result.Schedules) > 0 || !result.Notes[0].LeftOut || !strings.Contains(result.Notes[0].Text, want) {
			t.Errorf("%.40q gave %+v, want it left out for %q", text, result, want)
		}
	}
}

func TestWordsThatStartLikeDatesAreNotTimeFields(t *testing.T) {
	for _, word := range []string{"monit", "mariadb", "octave", "decrypt", "sunil", "jan", "w"} {
		if result := mustImport(t, "0 2 * * * "+word+" tidy", Options{Job: "shell"}); len(result.Schedules) != 1 {
			t.Errorf("%s gave %+v, want a schedule", word, result.Notes)
		}
	}
}

func TestNamesAreUnique(t *testing.T) {
	var got []string
	for _, s := range mustImport(t, "@daily a\n@daily a-2\n@daily A\n@daily LANG=C /bin/a\n@daily :", Options{Job: "shell"}).Schedules {
		got = append(got, s.Name)
	}
	if diff := cmp.Diff([]string{"a", "a-2", "a-3", "a-4", "command"}, got); diff != "" {
		t.Error(diff)
	}
}

func TestRefusedInput(t *testing.T) {
	var tooManyForArgs string
	for _, name := range "ABCDEFGHIJ" {
		tooManyForArgs += string(name) + "=" + strings.Repeat("a ", 4000) + "\n"
	}
	for want, text := range map[string]string{
		"2 MiB":               strings.Repeat("\n", MaxBytes+1),
		"50000 lines":         strings.Repeat("a\n", MaxLines+1),
		"limit of 8 MiB":      tooManyForArgs + strings.Repeat("@daily a\n", 200),
		"line 2 is not UTF-8": "\n# caf\xe9",
	} {
		if _, err := Import(strings.NewReader(text), Options{Job: "shell"}); !jobs.IsInvalid(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

// FuzzImport checks that every entry is accounted for, and that belfry.yaml's reader gets back what was imported.
func FuzzImport(f *testing.F) {
	f.Add(testdata(f, "user.crontab"))
	f.Add("A=0123\nB=1e3\nC=0x1F\nE=1e999\nD=<<\n@daily root no%  a%\tb\n")
	f.Add(`* * * * * curl -XPUT -H 'A: b' --json '{"n": 1}' -G "${A}"x &>/dev/null`)
	f.Fuzz(func(t *testing.T, text string) {
		result, err := Import(strings.NewReader(text), Options{Job: "shell"})
		if jobs.IsInvalid(err) {
			return
		} else if err != nil {
			t.Fatal(err)
		}
		lines, _ := readLines(strings.NewReader(text))
		unaccounted := -len(result.Schedules)
		for _, line := range lines {
			if len(line) > MaxLineBytes || line != "" && line[0] != '#' && !assignment.MatchString(line) {
				unaccounted++
			}
		}
		for _, note := range result.Notes {
			if note.LeftOut {
				unaccounted--
			}
		}
		if unaccounted != 0 {
			t.Errorf("%d entries are neither imported nor listed", unaccounted)
		}

		written, err := result.YAML()
		if err != nil {
			t.Fatal(err)
		}
		file, err := manifest.Read(bytes.NewReader(written), "imported", time.Time{})
		if err == nil {
			err = file.Err()
		}
		if err != nil {
			t.Fatalf("%v\n%s", err, written)
		}
		for i, s := range result.Schedules {
			var got, want any
			args, _ := json.Marshal(s.Args)
			_, _ = json.Unmarshal(args, &want), json.Unmarshal(file.Declaration.Schedules[i].Args, &got)
			if diff := cmp.Diff(want, got); diff != "" {
				t.Errorf("%s\n%s", diff, written)
			}
		}
	})
}
