// Package calendar says when a recurring time comes, as a zone's clocks show it.
package calendar

import (
	"cmp"
	"fmt"
	"os"
	"strings"
	"time"
	_ "time/tzdata" // for machines that have no zones of their own

	"github.com/netresearch/go-cron"

	"yomp/internal/model"
)

// Calendar is a cron expression in a zone. A time that the clocks skip comes at the
// first instant after the gap, and one that they repeat comes the first time only.
type Calendar struct {
	Zone  *time.Location
	walls *cron.SpecSchedule // counts in UTC, which stands for clocks that never change
}

// Parse reads five cron fields, or a word such as @daily, and an IANA zone.
func Parse(expression, zone string) (Calendar, error) {
	var unmet model.Unmet
	location, err := time.LoadLocation(zone)
	if err != nil {
		unmet.Add(model.Errorf(model.Invalid, "There is no time zone %q.", model.Clip(zone, 60)).Then("Give an IANA name with its capitals, such as Europe/Warsaw or UTC."))
	}
	walls, err := parseCron(strings.TrimSpace(expression))
	unmet.Add(err)
	return Calendar{location, walls}, unmet.Err()
}

func parseCron(expression string) (*cron.SpecSchedule, error) {
	const leapGap = 9 // years between two 29ths of February
	parser := cron.NewParser(cron.Minute | cron.Hour | cron.Dom | cron.Month | cron.Dow | cron.Descriptor | cron.DowOrDom).WithMaxSearchYears(leapGap)
	parsed, err := parser.Parse(expression)
	walls, ofClocks := parsed.(*cron.SpecSchedule)
	cause := "it names no time of day"
	switch {
	case err != nil:
		cause = model.Clip(err.Error(), 120)
	case strings.Contains(expression, "TZ="):
		cause = "the zone belongs in --timezone"
	case ofClocks:
		if walls.Location = time.UTC; !walls.Next(time.Unix(0, 0)).IsZero() {
			return walls, nil
		}
		cause = "that day never comes"
	}
	return nil, model.Errorf(model.Invalid, "%q is not a usable cron expression: %s.", model.Clip(expression, 80), cause).
		Then(`Give the minute, hour, day of the month, month and weekday, such as "30 9 * * mon-fri".`)
}

// Next is the first time after another.
func (c Calendar) Next(after model.Time) model.Time {
	for wall := c.wall(after.Std()); ; {
		if wall = c.walls.Next(wall); c.Instant(wall) > after {
			return c.Instant(wall)
		}
	}
}

// Last is the latest time that is not after another.
func (c Calendar) Last(until model.Time) model.Time {
	last := until + 1
	for back := model.Minute; last > until; back *= 2 {
		last = c.Next(until.Add(-back))
	}
	for next := c.Next(last); next <= until; next = c.Next(last) {
		last = next
	}
	return last
}

// wall is what the clocks show at an instant, written as UTC.
func (c Calendar) wall(at time.Time) time.Time {
	_, offset := at.In(c.Zone).Zone()
	return at.UTC().Add(time.Duration(offset) * time.Second)
}

// Instant is when the clocks first show a time, or jump past it.
func (c Calendar) Instant(wall time.Time) model.Time {
	const day = 24 * time.Hour
	offsetAt := func(at time.Time) time.Duration { return c.wall(at).Sub(at) }
	before, after := wall.Add(-offsetAt(wall.Add(-day))), wall.Add(-offsetAt(wall.Add(day)))
	for _, at := range []time.Time{before, after} {
		if c.wall(at).Equal(wall) {
			return model.At(at)
		}
	}
	jump, _ := before.In(c.Zone).ZoneBounds()
	return model.At(jump)
}

// MachineZone names this machine's zone. Where it has no name, as on Windows, that is Local.
func MachineZone() string {
	setting, set := os.LookupEnv("TZ")
	if !set {
		setting, _ = os.Readlink("/etc/localtime")
	}
	_, inDatabase, _ := strings.Cut(setting, "zoneinfo/")
	if zone, err := time.LoadLocation(cmp.Or(inDatabase, strings.TrimPrefix(setting, ":"))); err == nil && (set || setting != "") {
		return zone.String()
	}
	return "Local"
}

// Daily spells a time of day, such as 09:30 or 5pm, as a cron expression.
func Daily(clock string) (string, error) { return onDays("*", clock) }

// Weekly spells weekdays and a time, such as "mon 09:00" or "Tuesday,Friday 5pm", as a cron expression.
func Weekly(when string) (string, error) {
	var days []string
	words := strings.Fields(strings.ReplaceAll(strings.ToLower(when), ",", " "))
	for ; len(words) > 0 && weekday(words[0]) != ""; words = words[1:] {
		days = append(days, weekday(words[0]))
	}
	if len(days) == 0 || len(words) == 0 {
		return "", model.Errorf(model.Invalid, "%q is not a weekday and a time.", model.Clip(when, 60)).Then(`Write it like "mon 09:00", in quotes.`)
	}
	return onDays(strings.Join(days, ","), strings.TrimPrefix(strings.Join(words, " "), "at "))
}

func weekday(word string) string {
	for day := range time.Weekday(7) {
		if name := strings.ToLower(day.String()); len(word) >= 3 && strings.HasPrefix(name+"s", word) {
			return name[:3]
		}
	}
	return ""
}

func onDays(days, clock string) (string, error) {
	for _, layout := range []string{"15:04", "15", "3:04pm", "3pm"} {
		if at, err := time.Parse(layout, strings.ToLower(strings.Join(strings.Fields(clock), ""))); err == nil {
			return fmt.Sprintf("%d %d * * %s", at.Minute(), at.Hour(), days), nil
		}
	}
	return "", model.Errorf(model.Invalid, "%q is not a time of day.", model.Clip(clock, 60)).Then("Write it like 09:30.")
}

// Plain takes apart an expression that Daily or Weekly spelled. The clock is empty for any other.
func Plain(expression string) (days []string, clock string) {
	var minute, hour int
	var field string
	if n, _ := fmt.Sscanf(expression, "%d %d * * %s", &minute, &hour, &field); n != 3 {
		return nil, ""
	}
	for day := range strings.SplitSeq(field, ",") {
		if field != "*" && weekday(day) != day {
			return nil, ""
		} else if field != "*" {
			days = append(days, day)
		}
	}
	return days, fmt.Sprintf("%02d:%02d", hour, minute)
}
