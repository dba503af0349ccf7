package measure

import (
	"strings"
	"testing"
)

func TestRead(t *testing.T) {
	for output, want := range map[string]Reading{
		"12":                         {12, ""},
		"\uFEFF12.5\r\n\r\n":         {12.5, ""},
		"built 3 files\ntime: 40 ms": {40, "ms"},
		"p95=1.5e-3s":                {0.0015, "s"},
		"sha-256 v1.2 took .5":       {0.5, ""},
		`{"val_loss": -0.25}`:        {-0.25, ""},
		"10%\r90%\rscore −3.":        {-3, ""},
		"耗时：12µs":                    {12, "µs"},
		"1043 ns/op":                 {1043, "ns/op"},
	} {
		if got, err := Read(output); got != want || err != nil {
			t.Errorf("%q gives %v, %v, want %v", output, got, err, want)
		}
	}
	for output, want := range map[string]string{
		" \n": "nothing", "12\nok": "no number", "NaN": "no number", "+Inf": "no number", "1e999": "too large",
		"1,234": "2 numbers", "3 of 4": "2 numbers", "0m1.5s": "2 numbers", "1.2.3": "2 numbers",
	} {
		if got, err := Read(output); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v, %v, want an error about %s", output, got, err, want)
		}
	}
}

func TestUnitsMustAgree(t *testing.T) {
	for units, agree := range map[[2]string]bool{{"ms", "ms"}: true, {"error", "errors"}: true, {"s", "ms"}: false, {"m", "ms"}: false, {"", "s"}: false} {
		if err := (Reading{1, units[0]}).In(units[1]); (err == nil) != agree {
			t.Errorf("%q: %v", units, err)
		}
	}
}
