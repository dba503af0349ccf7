package host_test

import (
	"testing"

	"yomp/internal/host"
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

func TestPiRefusesImagesThatItsModelWouldNotSee(t *testing.T) {
	t.Parallel()
	r := newRig(t, "pi")
	r.sh(`cd ~/.pi/agent; sed 's/,"image"//' models.json > new; mv new models.json`)
	result := r.talk("Look.", host.Talk{Images: []host.Image{{MediaType: "image/png"}}}, never)
	r.expectClass(result, host.NotStarted)
	r.expect("thread and requests", []any{result.Thread, r.server.Requests()}, []any{"", 0})
}
