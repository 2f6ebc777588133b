package crontab

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/belfry/belfry/internal/jobs"
	"github.com/belfry/belfry/internal/service"
)

// Schedule is an entry of belfry.yaml.
type Schedule struct {
	Name        string `json:"name" yaml:"name"`
	Description string `json:"description,omitempty" yaml:"description,omitempty"`
	Job         string `json:"job" yaml:"job"`
	Spec        string `json:"spec" yaml:"spec"`
	Zone        string `json:"tz,omitempty" yaml:"tz,omitempty"`
	Gap         string `json:"dst_gap,omitempty" yaml:"dst_gap,omitempty"`
	Repeat      string `json:"dst_repeat,omitempty" yaml:"dst_repeat,omitempty"`
	Overlap     string `json:"overlap" yaml:"overlap"`
	CatchUp     string `json:"catch_up" yaml:"catch_up"`
	Attempts    int    `json:"attempts" yaml:"attempts"`
	// Args is an [HTTPArgs] or a [CommandArgs].
	Args any `json:"args" yaml:"args"`
}

// CommandArgs is what [Options.Job] is given.
type CommandArgs struct {
	Command Text            `json:"command" yaml:"command"`
	Stdin   Text            `json:"stdin,omitempty" yaml:"stdin,omitempty"`
	User    string          `json:"user,omitempty" yaml:"user,omitempty"`
	Env     map[string]Text `json:"env,omitempty" yaml:"env,omitempty"`
}

func (im *importer) readEntry(line string, comments []string) {
	e, ok := splitEntry(line)
	if !ok {
		im.leaveOut(errors.New("it is not a variable, a comment, or five time fields and a command (cron does not join lines)"))
		return
	}
	// Cron lets runs overlap, makes up nothing and never retries.
	s := Schedule{Spec: e.spec, Zone: im.zone(), Overlap: "allow", CatchUp: "none", Attempts: 1}
	notes := len(im.Notes)
	stem, err := im.translate(e, &s)
	args, _ := json.Marshal(s.Args) // Only strings.
	if im.size += len(args); err == nil {
		err = jobs.CheckSize("args", len(args), jobs.MaxArgsBytes)
	}
	if err != nil {
		im.Notes = im.Notes[:notes]
		im.leaveOut(err)
		return
	}
	s.Name, s.Description = im.uniqueName(stem), strings.Join(comments, " ")
	if len(s.Description) > jobs.MaxDescriptionBytes {
		s.Description = jobs.Clip(s.Description, jobs.MaxDescriptionBytes-len("…"))
		im.notef("the comment is cut to %d bytes, the most that a description holds", jobs.MaxDescriptionBytes)
	}
	im.keepTiming(&s)
	im.Schedules = append(im.Schedules, s)
	const keysAndIndents = 200
	im.size += len(s.Description) + keysAndIndents
}

// translate fills in the job and its args, and returns the stem of a name.
func (im *importer) translate(e entry, s *Schedule) (stem string, err error) {
	if err := cmp.Or(checkSpec(s.Spec), im.checkZone(s.Zone)); err != nil {
		return "", err
	}
	if first, _ := cutWord(e.command); sixthField.MatchString(first) || strings.HasPrefix(first, "-") {
		return "", errors.New("a sixth time field or a flag stands before the command; write this schedule yourself")
	}
	if im.system {
		if e.user, e.command = cutWord(e.command); !userName.MatchString(e.user) {
			return "", errors.New("no user's name follows the times; for a user's crontab, pass --system=false")
		}
	}
	whole := e.command
	if e.cutStdin(); e.command == "" {
		return "", errors.New("it has no command")
	}
	var call *call
	if err = im.checkCredentials(whole, e.command, e.stdin); err == nil {
		call, err = im.readCall(e)
	}
	if _, isSecret := errors.AsType[credentialError](err); isSecret {
		return "", fmt.Errorf("%w; add a schedule for %q yourself, and keep that in a secret", err, s.Spec)
	}
	if err == nil {
		s.Job, s.Args, s.Attempts = "http", call.HTTPArgs, max(1, call.attempts)
		for _, note := range call.notes {
			im.notef("%s", note)
		}
		im.general("Unlike plain curl, the http job follows redirects and fails on any status but 2xx. It adds its own headers, and waits up to 5 minutes.")
		return call.stem, nil
	}
	if im.options.Job == "" {
		return "", fmt.Errorf("%w; to give the command to a job of yours, pass --job NAME", err)
	}
	if !errors.Is(err, errNotACall) {
		im.notef("%v, so the command goes to job %q", err, im.options.Job)
	} else if e.hasStdin {
		im.notef(`cron ends a command at a %% that is not written \%%, so the rest is in args.stdin`)
	}
	env := map[string]Text{}
	for name, value := range im.variables {
		env[name] = Text(value)
	}
	s.Job, s.Args = im.options.Job, CommandArgs{Text(e.command), Text(e.stdin), e.user, env}
	if !im.system && im.options.System == nil {
		im.general("This is read as a user's crontab; if a user's name stands before each command, pass --system.")
	}
	return programName(e.command), nil
}

func loadZone(name string) (*time.Location, error) { return service.Zone(jobs.Settings{Zone: name}) }

func (im *importer) checkZone(name string) error {
	if im.zoneFaults[name] == nil {
		_, im.zoneFaults[name] = loadZone(name)
	}
	return im.zoneFaults[name]
}

func checkSpec(spec string) error {
	_, err := service.Zone(jobs.Settings{Spec: spec})
	return err
}

var numericRange = regexp.MustCompile(`(\d+)-(\d+)`)

// keepTiming covers the places where cron and Belfry's defaults read the same spec differently.
func (im *importer) keepTiming(s *Schedule) {
	for _, ends := range numericRange.FindAllStringSubmatch(s.Spec, -1) {
		from, _ := strconv.Atoi(ends[1])
		if to, _ := strconv.Atoi(ends[2]); from > to {
			im.notef("Belfry reads %s as a range that wraps around, which most crons do not; check that you want those runs", ends[0])
		}
	}
	if s.Zone == "" {
		im.general("Cron keeps to its machine's zone, and schedules without `tz` run in UTC; if the machine is not on UTC, pass --tz ZONE.")
	}
	fields := strings.Fields(s.Spec)
	if len(fields) == 1 || !changesClocks(s.Zone) {
		return
	}
	// Cron follows elapsed time if the minute or hour starts with *, and Belfry if the hours are all 24.
	wild, allHours := fields[0][0] == '*' || fields[1][0] == '*', fields[1] == "*" || fields[1] == "*/1" || fields[1] == "0-23"
	if wild && !allHours {
		s.Gap, s.Repeat = "skip", "both"
	} else if allHours && !wild {
		s.Gap, s.Repeat = "shift", "first"
	}
}

// changesClocks looks at a fixed year, so that a crontab always gives the same file.
func changesClocks(zone string) bool {
	location, err := loadZone(zone)
	if err != nil {
		return false
	}
	start := time.Date(2026, time.January, 1, 0, 0, 0, 0, location)
	_, end := start.ZoneBounds()
	return !end.IsZero() && end.Year() == start.Year()
}
