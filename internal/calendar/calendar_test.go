package calendar

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"yomp/internal/model"
)

func at(t *testing.T, text string) (parsed model.Time) {
	if err := parsed.UnmarshalText([]byte(text)); err != nil {
		t.Fatal(err)
	}
	return parsed
}

func TestClocksThatChange(t *testing.T) {
	for _, c := range []struct{ name, zone, cron, from, want string }{
		{"New York skips 02:30", "America/New_York", "30 2 * * *", "2027-03-13T12:00:00Z", "2027-03-14T03:00:00-04:00 2027-03-15T02:30:00-04:00"},
		{"New York repeats 01:30", "America/New_York", "30 1 * * *", "2027-11-06T12:00:00Z", "2027-11-07T01:30:00-04:00 2027-11-08T01:30:00-05:00"},
		{"from within the repeated hour", "America/New_York", "30 1 * * *", "2027-11-07T01:10:00-05:00", "2027-11-08T01:30:00-05:00"},
		{"several in one gap are one", "America/New_York", "*/20 2,3 * * *", "2027-03-14T01:00:00-05:00", "2027-03-14T03:00:00-04:00 2027-03-14T03:20:00-04:00"},
		{"Berlin skips 02:30", "Europe/Berlin", "30 2 * * sun", "2027-03-22T00:00:00Z", "2027-03-28T03:00:00+02:00 2027-04-04T02:30:00+02:00"},
		{"Berlin repeats 02:30", "Europe/Berlin", "30 * * * *", "2027-10-31T02:00:00+02:00", "2027-10-31T02:30:00+02:00 2027-10-31T03:30:00+01:00"},
		{"Santiago skips midnight", "America/Santiago", "@daily", "2027-09-04T12:00:00Z", "2027-09-05T01:00:00-03:00 2027-09-06T00:00:00-03:00"},
		{"Santiago repeats 23:30", "America/Santiago", "30 23 * * *", "2027-04-03T12:00:00Z", "2027-04-03T23:30:00-03:00 2027-04-04T23:30:00-04:00"},
		{"Lord Howe skips half an hour", "Australia/Lord_Howe", "15 2 * * *", "2027-10-02T00:00:00Z", "2027-10-03T02:30:00+11:00 2027-10-04T02:15:00+11:00"},
		{"Lord Howe repeats half an hour", "Australia/Lord_Howe", "45 1 * * *", "2027-04-03T00:00:00Z", "2027-04-04T01:45:00+11:00 2027-04-05T01:45:00+10:30"},
		{"Samoa skips a day", "Pacific/Apia", "0 9 * * *", "2011-12-29T12:00:00-10:00", "2011-12-31T00:00:00+14:00 2011-12-31T09:00:00+14:00"},
		{"09:30 in Warsaw", "Europe/Warsaw", "30 9 * * *", "2027-03-27T00:00:00Z", "2027-03-27T09:30:00+01:00 2027-03-28T09:30:00+02:00"},
		{"7 is Sunday", "UTC", "0 9 * * 7", "2027-01-04T00:00:00Z", "2027-01-10T09:00:00Z"},
		{"either day will do", "UTC", "0 0 5 * FRI", "2027-01-04T00:00:00Z", "2027-01-05T00:00:00Z 2027-01-08T00:00:00Z"},
		{"eight years to a leap day", "UTC", "0 0 29 2 *", "2096-03-01T00:00:00Z", "2104-02-29T00:00:00Z"},
	} {
		calendar, err := Parse(c.cron, c.zone)
		if err != nil {
			t.Fatal(c.name, err)
		}
		next := at(t, c.from)
		for want := range strings.FieldsSeq(c.want) {
			next = calendar.Next(next)
			if got := next.Std().In(calendar.Zone).Format(time.RFC3339); got != want || calendar.Last(next+1) != next || calendar.Last(next-1) >= next {
				t.Errorf("%s: got %s, want %s; the last by then is %s", c.name, got, want, calendar.Last(next+1))
			}
		}
	}
}

// The oracle watches a clock for a year, and rings whenever it shows a time that is new and at or past the alarm.
func TestAgainstAnAlarmClock(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 7))
	for _, zone := range []string{"America/New_York", "Europe/Berlin", "America/Santiago", "Australia/Lord_Howe", "Africa/Casablanca", "Antarctica/Troll"} {
		for range 8 {
			alarm := time.Date(2027, 1, 2, 23+random.IntN(5), 15*random.IntN(4), 0, 0, time.UTC)
			expression, _ := Daily(alarm.Format("15:04"))
			calendar, _ := Parse(expression, zone)
			var next model.Time
			for now := time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC); now.Year() == 2027; now = now.Add(15 * time.Minute) {
				local := now.In(calendar.Zone)
				if time.Date(local.Year(), local.Month(), local.Day(), local.Hour(), local.Minute(), 0, 0, time.UTC).Before(alarm) {
					continue
				}
				if next != 0 && next != model.At(now) {
					t.Fatalf("%s in %s came at %s, not at %s", expression, zone, next, local)
				}
				next, alarm = calendar.Next(model.At(now)), alarm.AddDate(0, 0, 1)
			}
		}
	}
}

func TestWhatCannotBeRead(t *testing.T) {
	for _, expression := range []string{"", "0 9 * *", "0 0 9 * * *", "61 * * * *", "0 0 30 2 *", "@every 1h", "@reboot", "@manual", "TZ=UTC 0 9 * * *", "TZ=", "*/0 * * * *"} {
		if _, err := Parse(expression, "UTC"); !model.Is(err, model.Invalid) {
			t.Errorf("%q gave %v", expression, err)
		}
	}
	if _, err := Parse("x", "Mars/Olympus"); err == nil || !strings.Contains(err.Error(), "no time zone") || !strings.Contains(err.Error(), "cron") {
		t.Errorf("two faults gave %v", err)
	}
}

func TestTimesAsPeopleTypeThem(t *testing.T) {
	for typed, want := range map[string]string{
		"mon 09:00": "0 9 * * mon", " Mondays at 9 ": "0 9 * * mon", "Tue, friday 5:30 PM": "30 17 * * tue,fri", "sun 12am": "0 0 * * sun",
		"mon": "", "09:00": "", "mon 25:00": "", "monkey 9": "",
	} {
		if got, err := Weekly(typed); got != want || (err == nil) != (want != "") {
			t.Errorf("%q gave %q, %v", typed, got, err)
		}
	}
	if days, clock := Plain("30 17 * * tue,fri"); !slices.Equal(days, []string{"tue", "fri"}) || clock != "17:30" {
		t.Errorf("got %v at %s", days, clock)
	}
	if _, clock := Plain("30 17 * * 1-5"); clock != "" {
		t.Errorf("a range passed for plain")
	}
}

func TestMachineZone(t *testing.T) {
	for setting, want := range map[string]string{"Asia/Shanghai": "Asia/Shanghai", ":/usr/share/zoneinfo/Europe/Warsaw": "Europe/Warsaw", "": "UTC", ":/etc/localtime": "Local"} {
		if t.Setenv("TZ", setting); MachineZone() != want {
			t.Errorf("TZ=%s gave %s", setting, MachineZone())
		}
	}
}
