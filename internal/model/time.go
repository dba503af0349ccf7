package model

import (
	"cmp"
	"encoding/json"
	"strconv"
	"strings"
	"time"
)

// Time is an instant in Unix milliseconds. Zero means none, and is null in JSON.
type Time int64

// At converts from the standard type.
func At(t time.Time) Time { return Time(t.UnixMilli()) }

// Std converts to the standard type.
func (t Time) Std() time.Time { return time.UnixMilli(int64(t)).UTC() }

// Add moves the instant.
func (t Time) Add(d Duration) Time { return t + Time(d) }

// Earliest is the earlier of two times, leaving out one that is none.
func Earliest(a, b Time) Time { return min(cmp.Or(a, b), cmp.Or(b, a)) }

// Sub is the time from earlier to t.
func (t Time) Sub(earlier Time) Duration { return Duration(t - earlier) }

func (t Time) String() string { return t.Std().Format(time.RFC3339) }

// MarshalJSON keeps the milliseconds, so that a caller who sleeps until wake_at is not early.
func (t Time) MarshalJSON() ([]byte, error) {
	if t == 0 {
		return []byte("null"), nil
	}
	return json.Marshal(t.Std().Format(time.RFC3339Nano))
}

// UnmarshalText reads RFC 3339. Empty text is no time.
func (t *Time) UnmarshalText(text []byte) error {
	if len(text) == 0 {
		*t = 0
		return nil
	}
	parsed, err := time.Parse(time.RFC3339, string(text))
	if err != nil {
		return Errorf(Invalid, "%q is not an RFC 3339 time.", text).Then("Write it like 2030-01-31T09:30:00Z or 2030-01-31T09:30:00+01:00.")
	}
	*t = At(parsed)
	return nil
}

// Duration is a span in milliseconds, written like 90s, 45m or 2d.
type Duration int64

// The units of Duration.
const (
	Second Duration = 1000
	Minute          = 60 * Second
	Hour            = 60 * Minute
	Day             = 24 * Hour
)

// Span converts from the standard type.
func Span(d time.Duration) Duration { return Duration(d.Milliseconds()) }

// Std converts to the standard type.
func (d Duration) Std() time.Duration { return time.Duration(d) * time.Millisecond }

// Round drops the detail that a person does not read.
func (d Duration) Round() Duration {
	if d < 10*Second {
		return (d + 50) / 100 * 100
	}
	return (d + Second/2) / Second * Second
}

func (d Duration) String() string {
	if d >= Day && d%Day == 0 {
		return strconv.FormatInt(int64(d/Day), 10) + "d"
	}
	return strings.NewReplacer("h0m0s", "h", "m0s", "m").Replace(d.Std().String())
}

// MarshalText implements encoding.TextMarshaler.
func (d Duration) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

// UnmarshalText reads Go's durations, with days before them if wanted.
func (d *Duration) UnmarshalText(text []byte) error {
	var total time.Duration
	var err error
	days, rest, hasDays := strings.Cut(string(text), "d")
	if !hasDays {
		rest = days
	} else if total, err = time.ParseDuration(days + "h"); total > 36500*time.Hour {
		err = strconv.ErrRange
	}
	total *= 24
	if err == nil && (rest != "" || !hasDays) {
		var part time.Duration
		part, err = time.ParseDuration(rest)
		total += part
	}
	if err != nil || total < 0 {
		return Errorf(Invalid, "%q is not a duration.", text).Then("Write it like 90s, 45m or 2d.")
	}
	*d = Span(total)
	return nil
}
