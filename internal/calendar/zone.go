package calendar

import (
	"cmp"
	"os"
	"strings"
	"time"
	_ "time/tzdata" // for machines that have no zones of their own

	"yomp/internal/model"
)

// Zone finds an IANA zone or, with no name, this machine's.
func Zone(name string) (*time.Location, error) {
	zone, err := time.LoadLocation(cmp.Or(strings.TrimSpace(name), MachineZone()))
	if err != nil {
		return nil, model.Errorf(model.Invalid, "There is no time zone %q.", model.Clip(name, 60)).Then("Give an IANA name with its capitals, such as Europe/Warsaw or UTC.")
	}
	return zone, nil
}

// Local is a time in a zone that Zone has accepted before.
func Local(at model.Time, name string) time.Time {
	zone, _ := Zone(name)
	return at.Std().In(cmp.Or(zone, time.UTC))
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
