package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"yomp/internal/testkit"
	"yomp/internal/testkit/scripted"
)

func analysisCiting(cite string) string {
	return "```json\n" + `{"episodes":[{"episode":1,"on_goal":{"answer":"yes","cites":["` + cite + `"]}}],
		"findings":[{"text":"答案只需改一个文件 <b>x</b>","cites":["` + cite + `"]}],"next_experiments":[{"text":"Try 43."}]}` + "\n```"
}

func TestAnAnalysisOfARealHostsLog(t *testing.T) {
	withEachHost(t, wrongAnswer, func(t *testing.T, h *hosted) {
		h.run([]steps{{scripted.Shell("echo 42 > answer; echo 独特输出")}}, findTheAnswer...)
		log := h.sh(`find "$HOME" -name '*.jsonl' -path '*/` + map[string]string{"codex": "sessions", "claude": "projects"}[h.host] + `/*' | head -n 1`)
		pack := h.yomp("research", "pack", log).get("pack.pack_id")
		asked, cite := 0, ""
		answer := func(reply func(scripted.Request) scripted.Reply) {
			h.mu.Lock()
			defer h.mu.Unlock()
			h.improvise = func(r scripted.Request) scripted.Reply {
				asked++
				return reply(r)
			}
		}
		before := h.server.Served().Total()
		answer(func(scripted.Request) scripted.Reply { return scripted.Say(analysisCiting("s1:99999")) })
		h.expect(h.try("research", "analyze"), "error.code=check_failed")
		refused := h.yomp("research", "status")
		h.expect(refused, "analyses.0.state=refused", "analyses.0.result=<missing>")
		if refused.get("analyses.0.usage.tokens.output_tokens") == "<missing>" || h.server.Served().Total() == before {
			t.Fatalf("its usage is lost: %s", refused.stdout)
		}

		answer(func(r scripted.Request) scripted.Reply {
			cite = regexp.MustCompile(`(s1:\d+) result: .*独特输出`).FindStringSubmatch(r.Prompt + "\ns1:0 result: 独特输出")[1]
			return scripted.Say(analysisCiting(cite))
		})
		first := h.yomp("research", "analyze", "--language", "Chinese")
		h.expect(first, "analysis.state=complete", "analysis.labels=model-labelled", "analysis.result.episodes.0.redundant.answer=unknown")
		if line := h.yomp("research", "source", pack, cite).get("lines.0.reading"); !strings.Contains(line, "独特输出") {
			t.Fatalf("%s opens at %q", cite, line)
		}
		h.expect(h.yomp("research", "search", "答案"), "statements.len=1")
		h.expect(h.yomp("research", "search", "result: 独特"), "originals.0.cites.0="+cite)

		// The saved result serves, also once the log has moved on. A new one needs the log as it was.
		frozen, _ := os.ReadFile(log)
		for _, historical := range []string{"false", "true"} {
			h.expect(h.yomp("research", "analyze", "--language", "chinese"), "reused=true", "analysis.historical="+historical, "analysis.analysis_id="+first.get("analysis.analysis_id"))
			h.sh("echo '{}' >> " + log)
		}
		h.expect(h.try("research", "analyze", "--language", "French"), "error.code=stale")
		if err := os.WriteFile(log, frozen, 0o600); err != nil {
			t.Fatal(err)
		}
		h.expect(h.yomp("research", "analyze", "--language", "French"), "reused=<missing>", "analysis.historical=false")
		h.mu.Lock()
		defer h.mu.Unlock()
		if asked != 3 {
			t.Errorf("the model was asked %d times, and three analyses were made", asked)
		}
	})
}

func TestAnAnalysisIsSeenAndStoppedFromAnotherProcess(t *testing.T) {
	onBothProjects(t, func(p *project, _ string) {
		out := p.scratch()
		p.yomp("run", "Start", "--reviews", "off", "--agent-cmd", "touch file")
		p.expect(p.yomp("research", "pack"), "pack.episodes.len=1", "pack.spent.turns=1")
		p.expect(p.yomp("research", "pack"), "reused=true")
		slow := []string{"research", "analyze", "--agent-cmd", `yomp inbox send --requests '{"agent_id":"a","purpose":"p"}' 2>$OUT/tried; echo '{"yomp_usage":{"output_tokens":7}}'; exec sleep 600`}
		for _, ending := range []string{"cancelled", "interrupted"} {
			analyst, wait := p.start(slow...)
			until(p.t, "its usage", func() bool {
				r := p.yomp("research", "status")
				return r.get("analyses.0.state") == "running" && r.get("analyses.0.usage.tokens.output_tokens") == "7"
			})
			p.expect(p.try(slow...), "error.code=conflict")
			id := p.yomp("research", "status").get("analyses.0.analysis_id")
			if ending == "cancelled" {
				p.yomp("research", "cancel", id)
			} else {
				_ = analyst.Process.Kill()
			}
			wait()
			p.expect(p.yomp("research", "status", id), "analysis.state="+ending, "analysis.usage.tokens.output_tokens=7")
		}
		if p.expect(p.yomp("status"), "spent.turns=1", "todos.open=0"); !strings.Contains(out("tried"), "changes nothing") {
			p.t.Fatalf("the model's attempt to write got %q", out("tried"))
		}
		p.expect(p.try("research", "search", "file", "--agent-id", "ada"), "error.code=owner_only")
		p.expect(p.try("research", "pack", filepath.Join(p.dir, "missing.jsonl")), "ok=false")
	})
}

func TestResearchInChromium(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	p := newProject(t, "", nil)
	p.yomp("run", "Start", "--reviews", "off", "--agent-cmd", "seq 40; echo 独特输出; touch file")
	question := p.yomp("explore", "add", "question", "Where does the time go?").get("record.record_id")
	finding := p.yomp("explore", "add", "finding", "A first guess", "--answers", question).get("record.record_id")
	p.yomp("explore", "update", finding, "--title", "解析器 may matter")
	p.yomp("explore", "update", finding, "--title", "解析器 <b>dominates</b>", "--status", "confirmed")
	p.yomp("research", "pack")
	p.write("answer", analysisCiting(p.yomp("research", "search", "独特").get("originals.0.cites.0")))
	for range 2 { // a replay shows how it ended
		p.expect(p.yomp("research", "analyze", "--operation-id", "once", "--agent-cmd", "cat "+filepath.Join(p.dir, "answer")), "analysis.state=complete")
	}
	p.play("research.mjs")
}

func TestEachCaseOfTheControlShareOnThePage(t *testing.T) {
	t.Parallel()
	p := newProject(t, "", nil)
	p.yomp("goal", "create", "Port")
	log, err := os.ReadFile("../internal/research/testdata/claude.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	packs := map[string]string{}
	for name, command := range map[string]string{"some": "cd x && yomp next", "none": "ls | wc", "unknown": "$TOOL next"} {
		p.write(name+".jsonl", strings.ReplaceAll(string(log), "echo hello", command))
		packs[name] = p.yomp("research", "pack", name+".jsonl").get("pack.pack_id")
	}
	v := p.visit()
	for name, want := range map[string]string{"some": "33.3%", "none": "0.0%", "unknown": "unknown"} {
		page := v.get(v.goalPath() + "/research?a=" + packs[name] + "&b=" + packs["none"])
		_, card, _ := strings.Cut(page, `id="pack-`+packs[name])
		shown := regexp.MustCompile(`class="share[^>]*>([^<]*)`).FindStringSubmatch(card)[1]
		if difference := "<th>Difference</th><td>0</td><td>0</td><td>" + want + "</td>"; shown != want || !strings.Contains(page, difference) {
			t.Errorf("with %s, the page shows %s, or lacks %s", name, shown, difference)
		}
	}
	p.expect(p.yomp("research", "compare", packs["unknown"], packs["some"]), "difference.control_share=null", "difference.total.requests=0")
}
