// Package calendar says when a recurring time comes, as a zone's clocks show it.
package calendar

import (
	"strings"
	"time"

	"github.com/netresearch/go-cron"

	"yomp/internal/model"
)

// Calendar is a cron expression in a zone. A time that the clocks skip comes at the
// first instant after the gap, and one that they repeat comes the first time only.
type Calendar struct {
	Zone  *time.Location
	walls *cron.SpecSchedule // counts in UTC, which stands for clocks that never change
}

// Parse reads five cron fields, or a word such as @daily, and a zone's name.
func Parse(expression, zone string) (Calendar, error) {
	var unmet model.Unmet
	location, err := Zone(zone)
	unmet.Add(err)
	walls, err := parseCron(strings.TrimSpace(expression))
	unmet.Add(err)
	return Calendar{location, walls}, unmet.Err()
}

func parseCron(expression string) (*cron.SpecSchedule, error) {
	const leapGap = 9 // years between two 29ths of February
	parser := cron.MustNewParser(cron.Minute | cron.Hour | cron.Dom | cron.Month | cron.Dow | cron.Descriptor | cron.DowOrDom).WithMaxSearchYears(leapGap)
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
	for wall := wallAt(after.Std(), c.Zone); ; {
		if wall = c.walls.Next(wall); instant(wall, c.Zone) > after {
			return instant(wall, c.Zone)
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

// wallAt is what a zone's clocks show at an instant, written as UTC.
func wallAt(at time.Time, zone *time.Location) time.Time {
	_, offset := at.In(zone).Zone()
	return at.UTC().Add(time.Duration(offset) * time.Second)
}

// instant is when a zone's clocks first show a time, or jump past it.
func instant(wall time.Time, zone *time.Location) model.Time {
	const day = 24 * time.Hour
	offsetAt := func(at time.Time) time.Duration { return wallAt(at, zone).Sub(at) }
	before, after := wall.Add(-offsetAt(wall.Add(-day))), wall.Add(-offsetAt(wall.Add(day)))
	for _, at := range []time.Time{before, after} {
		if wallAt(at, zone).Equal(wall) {
			return model.At(at)
		}
	}
	jump, _ := before.In(zone).ZoneBounds()
	return model.At(jump)
}
