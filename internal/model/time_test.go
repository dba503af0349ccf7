package model

import (
	"math/rand/v2"
	"testing"
)

func TestDurationsReadAsPeopleWriteThem(t *testing.T) {
	for text, want := range map[string]Duration{"90s": 90 * Second, "45m": 45 * Minute, "2d": 2 * Day, "1d12h": 36 * Hour, "1.5d": 36 * Hour, "250ms": 250, "0": 0} {
		var got Duration
		if err := got.UnmarshalText([]byte(text)); err != nil || got != want {
			t.Errorf("%q is %d (%v), want %d", text, got, err, want)
		}
	}
	for _, text := range []string{"", "5", "d", "-1m", "-1d", "soon", "2dd", "99999999d", "2 days", "1hd"} {
		var got Duration
		if err := got.UnmarshalText([]byte(text)); !Is(err, Invalid) {
			t.Errorf("%q was taken as %s", text, got)
		}
	}
}

func TestDurationsSurviveBeingWritten(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		want := Duration(random.IntN(200)) * []Duration{1, Second, 10 * Second, Minute, Hour, Day}[random.IntN(6)]
		var got Duration
		if err := got.UnmarshalText([]byte(want.String())); err != nil || got != want {
			t.Fatalf("%d was written as %s and read as %d (%v)", want, want, got, err)
		}
	}
}
