package host_test

import (
	"testing"

	"yomp/internal/testkit/scripted"
)

// The rig holds every launch to the tokens that were served.
func TestPiCountsTheRequestsThatKeepItsCacheWarm(t *testing.T) {
	t.Parallel()
	r := newRig(t, "pi")
	// A cache of 11 seconds is due after one. The extension has it warmed once, whatever that saves.
	r.sh(`cd ~/.pi/agent; sed 's/"cost"/"promptCache":{"short":11},&/' models.json > new; mv new models.json; mkdir extensions
		echo 'let n = 0; export default (pi) => pi.on("cache_warming_decision", () => ({ action: n++ ? "stop" : "warm" }));' > extensions/warm.js`)
	r.run(scripted.Shell(`until grep -rq '"kind":"cache_war[m]"' ~/.pi/agent/sessions; do sleep 0.05; done`))
	r.expect("requests", r.server.Requests(), 3)
}
