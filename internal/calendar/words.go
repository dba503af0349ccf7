package calendar

import (
	"fmt"
	"strings"
	"time"

	"yomp/internal/model"
)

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

// Date reads an RFC 3339 time, or a date or a date and time in a zone. Empty text is no time.
func Date(text string, zone *time.Location) (at model.Time, err error) {
	text = strings.TrimSpace(text)
	for _, layout := range []string{time.DateOnly, "2006-01-02 15:04", "2006-01-02T15:04"} {
		if wall, err := time.Parse(layout, text); err == nil {
			return instant(wall, zone), nil
		}
	}
	if at.UnmarshalText([]byte(text)) != nil {
		return 0, model.Errorf(model.Invalid, "%q is not a date.", model.Clip(text, 60)).Then("Write it like 2030-01-31.")
	}
	return at, nil
}
