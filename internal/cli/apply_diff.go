package cli

import (
	"cmp"
	"slices"
	"strings"

	"github.com/belfry/belfry/internal/service"
	"github.com/belfry/belfry/internal/terminal"
)

var actionMarks = map[string]terminal.Styled{
	service.Create: terminal.Green.Of("+"), service.Update: terminal.Yellow.Of("~"), service.Delete: terminal.Red.Of("-"),
}

// printDiffs shortens a long diff, but never by a deletion.
func (a *application) printDiffs(diffs []service.Diff) {
	hidden := 0
	for i, diff := range diffs {
		if i >= manyChanges && !a.dryRun && diff.Action != service.Delete {
			hidden++
			continue
		}
		a.text.Printf("%s %s %s\n", actionMarks[diff.Action], diff.Kind, terminal.Bold.Of(diff.Name))
		for _, field := range diff.Fields {
			if diff.Action == service.Create {
				a.text.Printf("    %s: %s\n", terminal.Dim.Of(field.Key), brief(field.To))
				continue
			}
			from, to := whereTheyDiffer(field.From, field.To)
			a.text.Printf("    %s: %s → %s\n", terminal.Dim.Of(field.Key), terminal.Red.Of(cmp.Or(from, "(unset)")), terminal.Green.Of(cmp.Or(to, "(unset)")))
		}
	}
	if hidden > 0 {
		a.text.Printf("… and %d more, which --dry-run lists\n", hidden)
	}
}

// whereTheyDiffer shortens two long values so that their first difference still shows.
func whereTheyDiffer(from, to string) (string, string) {
	const lead = 40
	same := 0
	for same < min(len(from), len(to)) && from[same] == to[same] {
		same++
	}
	if same > 3*lead {
		from, to = "…"+strings.ToValidUTF8(from[same-lead:], ""), "…"+strings.ToValidUTF8(to[same-lead:], "")
	}
	return brief(from), brief(to)
}

// countActions is "2 schedules and 1 calendar", or empty.
func countActions(diffs []service.Diff, action string) string {
	var parts []string
	for _, kind := range []string{service.KindSchedule, service.KindCalendar} {
		if matching := slices.DeleteFunc(slices.Clone(diffs), func(d service.Diff) bool { return d.Kind != kind || d.Action != action }); len(matching) > 0 {
			parts = append(parts, counted(len(matching), kind))
		}
	}
	return strings.Join(parts, " and ")
}

func (a *application) printSummary(plan *service.Plan) {
	var parts []string
	for _, action := range []string{service.Create, service.Update, service.Delete} {
		if things := countActions(plan.Diffs, action); things != "" && a.dryRun {
			parts = append(parts, "would "+action+" "+things)
		} else if things != "" {
			parts = append(parts, action+"d "+things)
		}
	}
	summary := cmp.Or(strings.Join(parts, ", "), "no changes")
	a.text.Printf("%s%s; %d unchanged.\n", strings.ToUpper(summary[:1]), summary[1:], plan.Unchanged)
}
