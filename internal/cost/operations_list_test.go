package cost_test

import (
	"time"

	"github.com/belfry/belfry"
)

// The operations. [site.expand] says what each $word stands for. A list leaves the site fit to repeat it.
// Left out are `dev` and `console`, which serve, and the commands that need no backend.
var (
	reads = []operation{
		call("Jobs"),
		call("JobState", "counter", new(int)),
		call("Schedule", "tenant-000042"),
		call("Run", "$failed"),
		call("Wait", "$succeeded"),
		call("Runs", belfry.RunFilter{Schedule: "tenant-000042"}).of("a schedule"),
		call("Schedules", belfry.ScheduleFilter{Search: "000042"}).of("a search"),

		command("job list"),
		command("job show job-07"),
		command("job state counter"),
		command("schedule list"),
		command("schedule list --search 000042"),
		command("schedule list --job job-07"),
		command("schedule show tenant-000042"),
		command("schedule backfill tenant-000042 --from 7d --dry-run"),
		command("run list"),
		command("run list --job job-07"),
		command("run list --schedule tenant-000042"),
		command("run list --state failed"),
		command("run list --state scheduled"),
		command("run list --state running"),
		command("run show $failed"),
		command("run logs $failed"),
		command("run wait $succeeded"),
		command("calendar list"),
		command("calendar show office"),
		command("next @daily --calendars office"),
		command("apply -f $shortFile --dry-run"),
		command("dlq list"),
		command("doctor").of("the checks that dev has too"),
		command("__complete schedule show tenant-00004"),
		command("__complete run show tenant"),

		page("GET /"),
		page("GET /schedules"),
		page("GET /schedules q=no-match"),
		page("GET /schedule name=tenant-000042"),
		page("GET /schedule/new"),
		page("GET /schedule/edit name=tenant-000042"),
		page("GET /schedule/backfill name=tenant-000042 from=$lastWeek to=2100-01-01"),
		page("GET /runs"),
		page("GET /runs state=failed"),
		page("GET /run id=$failed"),
		page("GET /jobs"),
		page("GET /job name=job-07"),
		page("GET /dlq"),
	}

	changes = []operation{
		call("Enqueue", "job-07", invoice{}),
		call("Cancel", "$waiting"),
		call("Retry", "$failed"),
		call("ResetJobState", "counter"),
		call("CreateSchedule", "$name", "job-07", belfry.Cron("@daily")),
		call("PutSchedule", "$schedule", "job-07", belfry.Cron("@daily")),
		call("UpdateSchedule", "$schedule", belfry.Every(time.Minute)),
		call("Pause", "$schedule"),
		call("Resume", "$paused"),
		call("Trigger", "$schedule"),
		call("DeleteSchedule", "$schedule"),
		call("PutCalendar", belfry.Calendar{Name: "bank", Weekdays: []string{"sun"}}),
		call("DeleteCalendar", "bank"),

		command("job state counter --reset --yes"),
		command("schedule create $name --job job-07 --spec @daily"),
		command("schedule update $schedule --spec @hourly"),
		command("schedule pause $schedule"),
		command("schedule resume $paused"),
		command("schedule trigger $schedule"),
		command("schedule delete $schedule"),
		command("schedule delete $schedule... --yes"),
		command("schedule backfill $schedule --from 7d --yes"),
		command("run start job-07"),
		command("run cancel $waiting"),
		command("run cancel $waiting... --yes"),
		command("run retry $failed"),
		command("run retry $failed... --yes"),
		command("calendar create bank --weekdays sun"),
		command("calendar delete bank"),
		command("dlq redrive $letter"),
		command("dlq discard $letter"),

		page("POST /schedule/new name=$name job=job-07 spec=@daily"),
		page("POST /schedule/edit?name=$schedule spec=@hourly"),
		page("POST /schedule/backfill?name=$schedule from=$lastWeek to=2100-01-01"),
		page("POST /schedule/pause name=$schedule"),
		page("POST /schedule/resume name=$paused"),
		page("POST /schedule/trigger name=$schedule"),
		page("POST /schedule/delete name=$schedule"),
		page("POST /runs/cancel id=$waiting..."),
		page("POST /runs/retry id=$failed..."),
		page("POST /job/reset name=counter"),
		page("POST /dlq/redrive id=$letter..."),
		page("POST /dlq/discard id=$letter..."),
	}

	// The work of these grows with the fleet. A job and a group each have a twentieth of it.
	bulk = []operation{
		call("Schedules", belfry.ScheduleFilter{}).of("all"),
		call("Runs", belfry.RunFilter{State: belfry.Failed}).of("all that failed"),
		call("PauseGroup", "region-07"),
		call("ResumeGroup", "region-07"),
		command("schedule list --json"),
		command("run list --job job-03 --limit 0 --json"),
		command("schedule pause --group region-07 --yes"),
		command("schedule resume --group region-07 --yes"),
		page("POST /group/pause group=region-07"),
		page("POST /group/resume group=region-07"),
		command("apply -f $longFile").of("all new"),
		command("apply -f $longFile").of("unchanged"),
		command("apply -f $emptyFile --prune").of("all deleted"),
		call("Backfill", "$everyMinute", lazy(func(s *site) any {
			return belfry.Backfill{From: time.Now().Add(-time.Duration(s.fleet/100) * time.Minute), To: time.Now().Add(-time.Minute / 2)}
		})).of("a hundredth as many slots"),
		call("EnqueueAll", lazy((*site).requests)).of("a tenth as many runs"),
		command("dlq redrive --yes").of("every letter").given("$letter..."),
	}
)
