package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"yomp/internal/testkit"
	"yomp/internal/testkit/scripted"
	"yomp/internal/verify"
)

// column is one field of each of a Goal's measurements.
func (p *project) column(field string) string {
	list := p.yomp("measure", "list")
	n, _ := strconv.Atoi(list.get("points.len"))
	values := make([]string, n)
	for i := range values {
		values[i] = list.get(fmt.Sprint("points.", i, ".", field))
	}
	return strings.Join(values, " ")
}

// primes counts the primes below 2,500, by trying divisors while a condition holds.
func primes(while string) string {
	return "BEGIN { for (n = 2; n < 2500; n++) { prime = 1; for (d = 2; " + while + "; d++) if (n % d == 0) prime = 0; count += prime }; print count }\n"
}

func TestTrueSpeedUpsLandAndRegressionsDoNot(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "awk", "bash")
	p := newProject(t, "", map[string]string{
		"primes.awk": primes("d < n"),
		"bench.sh":   `TIMEFORMAT='%3U s'; time awk -f primes.awk >/dev/null`,
	})
	p.scratch()
	for _, program := range []string{"awk", "bash"} {
		path, _ := exec.LookPath(program)
		p.sh("ln -s " + path + ` "$PATH"`)
	}
	for i, while := range []string{"prime && d < n", "d < n", "d < 3", "prime && d * d <= n"} {
		p.sh(fmt.Sprintf("echo '%s' >$OUT/%d", primes(while), i+1))
	}
	end := p.yomp("run", "Count primes faster", "--check", `test "$(awk -f primes.awk)" = 367`, "--measure", "bash bench.sh", "--lower", "--patience", "3",
		"--review-every", "0", "--no-wait", "--agent-cmd", `echo >>$OUT/launches; idea=$OUT/$(($(wc -l <$OUT/launches))); test ! -f $idea || cp $idea primes.awk`)
	t.Log(end.stderr)
	if got := p.column("status"); got != "baseline landed rejected rejected landed" {
		t.Fatalf("the attempts ended as: %s", got)
	}
	p.expect(p.yomp("measure", "list"), "best.commit="+p.sh("git rev-parse yomp/count-primes-faster"), "points.3.value=null")
}

func TestFiftyNoOpsUnderANoisyMetricKeepAlmostNone(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	p := newProject(t, "", map[string]string{"bench.sh": `echo 10$(tr -dc 0-9 </dev/urandom | head -c 2)`})
	end := p.try("run", "Luck", "--check", "true", "--measure", "sh bench.sh", "--lower", "--patience", "50", "--max-turns", "50", "--review-every", "0",
		"--agent-cmd", "echo $YOMP_TURN_ID >note")
	statuses := p.column("status")
	if p.expect(end, "spent.turns=50"); strings.Count(statuses, "rejected") < 48 {
		t.Fatalf("luck was kept: %s", statuses)
	}
}

func TestWorkersMeasureOneAtATimeAndOnWhatLands(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	testkit.OnBothStores(t, func(t *testing.T, url string) {
		p := newProject(t, url, map[string]string{"bench.sh": `mkdir $OUT/busy || exit; git rev-parse HEAD >>$OUT/measured; sleep 0.02; rm -r $OUT/busy; ls | wc -l`})
		out := p.scratch()
		p.yomp("goal", "create", "More", "--check", "true", "--measure", "sh bench.sh", "--higher", "--target", "4")
		for range 3 {
			p.yomp("todo", "add", "Add a file")
		}
		p.expect(p.yomp("run", "--workers", "3", "--allow-write", p.sh("echo $OUT"), "--agent-cmd", "touch $YOMP_TODO_ID"), "spent.turns=3")
		if got := p.column("value"); got != "1 2 3 4" {
			t.Fatalf("the series is %s", got)
		}
		for commit := range strings.FieldsSeq(p.sh("git rev-list yomp/more")) {
			if !strings.Contains(out("measured"), commit) {
				t.Errorf("%s landed and was never measured", commit)
			}
		}
	})
}

func TestACommitOfTheOwnersStartsANewSeries(t *testing.T) {
	t.Parallel()
	p := newProject(t, "", map[string]string{"size": "9"})
	p.try("run", "Less", "--check", "true", "--measure", "cat size", "--lower", "--max-turns", "1", "--agent-cmd", "echo $(($(cat size) - 1)) >size")
	p.sh("git switch -q yomp/less && echo 20 >size && git -c user.name=Dev -c user.email=dev@example.com commit -qam Grow && git switch -q main")
	p.try("run", "--max-turns", "2")
	if got := p.column("value") + " " + p.column("status"); got != "9 8 20 19 baseline landed baseline landed" {
		t.Fatalf("the series is %s", got)
	}
}

func TestAnEasedTargetIsJudgedOnTheBranchAsItStands(t *testing.T) {
	t.Parallel()
	p := newProject(t, "", map[string]string{"size": "9"})
	p.try("run", "Less", "--check", "true", "--measure", "cat size", "--lower", "--target", "1", "--max-turns", "1", "--agent-cmd", "echo 5 >size")
	p.sh("git switch -q yomp/less && echo 20 >size && git -c user.name=Dev -c user.email=dev@example.com commit -qam Grow && git switch -q main")
	p.expect(p.yomp("goal", "configure", "--target", "5", "--max-turns", "2"), "goal.status=active")
	p.expect(p.yomp("run"), "goal.status=done", "spent.turns=2", "goal.metric.best.commit="+p.sh("git rev-parse yomp/less"))
}

func TestAnAnswerLeftForTheNextRunIsNoGain(t *testing.T) {
	t.Parallel()
	if !verify.Confinable() {
		testkit.Missing(t, "nothing here can confine")
	}
	for _, folder := range []string{`${TMPDIR:-/tmp}`, t.TempDir()} {
		p := newProject(t, "", map[string]string{"cache": "", "bench.sh": `f=` + folder + `/$(cat cache); if test -f "$f"; then echo 1; else test -d "$f" || touch "$f"; echo 9; fi`})
		p.try("run", "Less", "--check", "true", "--measure", "sh bench.sh", "--lower", "--max-turns", "1", "--unpin", "cache", "--agent-cmd", "echo $YOMP_TURN_ID >cache")
		if got := p.column("value") + " " + p.column("status"); got != "9 9 baseline rejected" {
			t.Errorf("with a cache in %s the series is %s", folder, got)
		}
	}
}

func TestMeasuringIsConfined(t *testing.T) {
	t.Parallel()
	if !verify.Confinable() {
		testkit.Missing(t, "nothing here can confine")
	}
	p := newProject(t, "", nil)
	end := p.try("run", "Less", "--measure", "touch "+p.dir+"/stray && echo 1", "--lower", "--target", "1", "--agent-cmd", "true")
	if p.expect(end, "error.code=unavailable"); p.sh("ls") != "" {
		t.Fatal("the measuring command wrote in the user's checkout")
	}
}

// surviveMeasuring has one attempt rejected and one land, with a kill at a boundary on the way.
func surviveMeasuring(t *testing.T, boundary int) (state string, boundaries []string) {
	p := newProject(t, "", map[string]string{"size": "5"})
	out, bin := p.scratch(), t.TempDir()
	git, _ := exec.LookPath("git")
	if err := os.WriteFile(filepath.Join(bin, "git"), fmt.Appendf(nil, killer, git), 0o755); err != nil {
		t.Fatal(err)
	}
	plain := p.env
	p.env = append(p.env, "PATH="+bin+":"+strings.TrimPrefix(plain[0], "PATH="), "KILL_AT="+strconv.Itoa(boundary))
	p.try("run", "Less", "--check", "true", "--measure", "cat size", "--lower", "--target", "1", "--no-wait",
		"--agent-cmd", `echo x >>$OUT/launches; if grep -q worse; then echo 1; else echo 9; fi >size`)
	p.env = plain
	end := p.yomp("run", "--no-wait")
	p.expect(end, "goal.metric.best.commit="+p.sh("git rev-parse yomp/less"))
	return strings.Join([]string{
		end.get("goal.status"), end.get("spent.turns"), out("launches"), p.column("status"), p.column("value"),
		p.yomp("explore", "list").get("records.len"), p.sh("git rev-list --count yomp/less"),
	}, " "), strings.Fields(out("boundaries"))
}

func TestAKillWhileMeasuringCostsNoLaunchAndRecordsOnce(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	want, boundaries := surviveMeasuring(t, 1<<30)
	if want != "done 2 x\nx\n baseline rejected landed 5 9 1 2 2" {
		t.Fatalf("the unbroken run ended as %q", want)
	}
	for i, side := range boundaries {
		if !*full && side != "after" && i%20 != 0 {
			continue
		}
		t.Run(strconv.Itoa(i+1), func(t *testing.T) {
			t.Parallel()
			if got, _ := surviveMeasuring(t, i+1); got != want {
				t.Fatalf("it ended as %q", got)
			}
		})
	}
}

func TestARealHostLearnsOfADeadEnd(t *testing.T) {
	testkit.Slow(t)
	withEachHost(t, map[string]string{"size": "5\n"}, func(t *testing.T, h *hosted) {
		end := h.run([]steps{{scripted.Shell("echo 9 >size"), scripted.Say("Tried a bigger one.")}, {scripted.Shell("echo 1 >size")}},
			"Less", "--host", h.host, "--check", "true", "--measure", "cat size", "--lower", "--target", "1")
		h.expect(end, "goal.status=done", "latest_done.0.proof=measured")
		if brief := h.request(2, 0).Prompt; !strings.Contains(brief, "Tried a bigger one.") || !strings.Contains(brief, "best so far is 5") {
			t.Fatalf("the second brief is:\n%s", brief)
		}
	})
}
