package e2e

import (
	"archive/zip"
	"cmp"
	"encoding/json"
	"fmt"
	"html"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"

	"yomp/internal/testkit"
)

// visitor asks a running serve for things, and follows no redirect.
type visitor struct {
	*project
	address, token string
	header         http.Header
}

func (p *project) visit(args ...string) *visitor {
	address, token, _ := p.listen(args...)
	return &visitor{p, address, token, http.Header{"Authorization": {"Bearer " + token}}}
}

func (v visitor) with(pairs ...string) *visitor {
	v.header = http.Header{}
	for pair := range slices.Chunk(pairs, 2) {
		v.header.Set(pair[0], pair[1])
	}
	return &v
}

func (v *visitor) send(method, path, body string) (reply, http.Header) {
	v.t.Helper()
	request, _ := http.NewRequestWithContext(v.t.Context(), method, v.address+path, strings.NewReader(body))
	request.Header, request.Host = v.header.Clone(), cmp.Or(v.header.Get("Host"), request.Host)
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	response, err := http.DefaultTransport.RoundTrip(request)
	if err != nil {
		v.t.Fatal(err)
	}
	defer response.Body.Close()
	text, _ := io.ReadAll(response.Body)
	return reply{status: response.StatusCode, stdout: string(text)}, response.Header
}

func (v *visitor) get(path string) string {
	v.t.Helper()
	r, _ := v.send(http.MethodGet, path, "")
	if r.status != http.StatusOK {
		v.t.Fatalf("GET %s: %d\n%s", path, r.status, r.stdout)
	}
	return r.stdout
}

var link = regexp.MustCompile(`<a [^>]*href="([/?][^"#]*)`)

// crawl gets every address that Home leads to.
func (v *visitor) crawl() map[string]string {
	pages := map[string]string{}
	for queue := []string{"/"}; len(queue) > 0; queue = queue[1:] {
		path := queue[0]
		if _, seen := pages[path]; seen {
			continue
		}
		pages[path] = v.get(path)
		for _, match := range link.FindAllStringSubmatch(pages[path], -1) {
			next := html.UnescapeString(match[1])
			if base, _, _ := strings.Cut(path, "?"); next[0] == '?' {
				next = base + next
			}
			queue = append(queue, next)
		}
	}
	return pages
}

func (v *visitor) goalPath() string {
	return regexp.MustCompile(`/p/\w+/[^/"]+`).FindString(v.get("/"))
}

const script = `<script>alert(1)</script><img src=x onerror=alert(2)>[x](javascript:alert(3))`

// scriptedGoal has a Goal in which all that a person or an agent writes is markup: one Todo landed, one failed and gated, and one ready.
func scriptedGoal(t *testing.T, database string) *project {
	p := newProject(t, database, nil)
	p.env = append(p.env, "SCRIPT="+script)
	p.yomp("goal", "create", "Secret "+script, "--goal-id", "secret", "--max-turns", "2")
	first := p.yomp("todo", "add", script, "--body", script, "--check", "test -f page.html").get("todo.todo_id")
	p.yomp("todo", "add", "Fail "+script, "--after", first, "--check", "echo '"+script+"'; false")
	p.try("run", "--no-wait", "--agent-cmd", `echo "$SCRIPT"; if [ -f page.html ]; then yomp gate open "$SCRIPT"; else echo "$SCRIPT" > page.html; touch '<img src=y>'; fi; yomp done --note "$SCRIPT"`)
	p.yomp("todo", "add", "Ready")
	p.yomp("goal", "configure", "--max-turns", "9")
	p.expect(p.yomp("status"), "todos.done=1", "todos.open=1", "gates.len=1")
	return p
}

func TestEveryPageKeepsTextAsTextAndChangesNothing(t *testing.T) {
	t.Parallel()
	testkit.OnBothStores(t, func(t *testing.T, database string) {
		p := scriptedGoal(t, database)
		state := func() string {
			return p.yomp("history", "--events").stdout + p.yomp("status").stdout + p.sh("git for-each-ref")
		}
		before, owner := state(), p.visit()
		pages, goal := owner.crawl(), owner.goalPath()
		gate := goal + "/gates/" + p.yomp("status").get("gates.0.gate_id")
		for _, path := range []string{gate + "?do=approve", goal + "?do=start", goal + "?do=stop", "/new?do=start&objective=" + url.QueryEscape(script), goal + "/todos?q=" + url.QueryEscape(script)} {
			pages[path] = owner.get(path)
		}
		downloads := 0
		for path, page := range pages {
			_, header := owner.send(http.MethodGet, path, "")
			if strings.HasPrefix(header.Get("Content-Disposition"), "attachment") {
				if downloads++; strings.Contains(header.Get("Content-Type"), "html") || !strings.Contains(header.Get("Content-Security-Policy"), "sandbox") {
					t.Errorf("%s could be shown as a page: %v", path, header)
				}
			} else if strings.Contains(page, "<script>") || strings.Contains(page, "<img src=x") || strings.Contains(page, "<img src=y") || !strings.Contains(header.Get("Content-Security-Policy"), "default-src 'none'") {
				t.Errorf("%s holds markup that an agent wrote, or has no policy", path)
			}
		}
		if !strings.Contains(pages[gate], html.EscapeString(script)) || downloads < 7 {
			t.Errorf("%d addresses with %d downloads; the Gate's page is\n%s", len(pages), downloads, pages[gate])
		}
		if r, _ := owner.send(http.MethodGet, "/api/goal/start", ""); r.status != http.StatusNotFound || state() != before {
			t.Errorf("reading changed\n%s\ninto\n%s", before, state())
		}

		todo := goal + "/todos/" + p.yomp("results").get("results.0.todo.todo_id")
		if file := pages[todo+"/file?path=page.html"]; file != script+"\n" {
			t.Errorf("the file is %q", file)
		}
		if r, _ := owner.send(http.MethodGet, todo+"/file?path=../../.git/config", ""); r.status != http.StatusNotFound {
			t.Errorf("a file that did not land gives %d", r.status)
		}
		if export := pages[goal+"/results.md"]; !strings.Contains(export, `## \<script\>alert(1)`) || regexp.MustCompile(`[^\\][<\[]`).MatchString(export) || !strings.Contains(export, "Proof: checked") {
			t.Errorf("the export is\n%s", export)
		}
		p.write("landed.patch", pages[todo+"/patch"])
		p.sh("git apply landed.patch && test -f page.html")
		sources := pages[goal+"/sources.zip"]
		if archive, err := zip.NewReader(strings.NewReader(sources), int64(len(sources))); err != nil || len(archive.File) != 2 {
			t.Errorf("the sources are %v, %v", archive, err)
		}
	})
}

func TestOnlyTheOwnersOwnPagesGetIn(t *testing.T) {
	t.Parallel()
	p := scriptedGoal(t, "")
	owner := p.visit()
	goal, gateID := owner.goalPath(), p.yomp("status").get("gates.0.gate_id")
	gate, approval := goal+"/gates/"+gateID, `{"gate_id":"`+gateID+`"}`
	exchange, header := owner.with().send(http.MethodGet, goal+"?token="+owner.token, "")
	cookie, _, _ := strings.Cut(header.Get("Set-Cookie"), ";")
	landing, key, _ := strings.Cut(header.Get("Location"), "#key=")
	if exchange.status != http.StatusSeeOther || landing != goal || strings.Contains(cookie+key, owner.token) || !strings.Contains(header.Get("Set-Cookie"), "HttpOnly; SameSite=Strict") {
		t.Fatalf("the exchange gave %d, %v", exchange.status, header)
	}
	bearer := "Bearer " + owner.token
	refused := func(v *visitor, want int, method, path, body string) {
		t.Helper()
		if r, _ := v.send(method, path, body); r.status != want || strings.Contains(strings.ToLower(r.stdout), "secret") {
			t.Errorf("%s %s with %v: %d, want %d\n%s", method, path, v.header, r.status, want, r.stdout)
		}
	}
	for _, path := range []string{"/", "/?token=wrong", "/new", "/settings", "/metrics", "/events", "/openapi.json", "/api/status", goal, gate, goal + "/results.md", goal + "/sources.zip", "/p/x/y"} {
		refused(owner.with(), 401, "GET", path, "")
		refused(owner.with("Cookie", cookie+"0"), 401, "GET", path, "")
		refused(owner.with("Authorization", bearer, "Host", "evil.example"), 403, "GET", path, "")
		refused(owner.with("Authorization", bearer, "Host", "127.0.0.1.evil.example"), 403, "GET", path, "")
	}
	refused(owner.with(), 200, "GET", "/healthz", "")
	for _, origin := range []string{"http://evil.example", "null", "http://127.0.0.1:1"} {
		refused(owner.with("Authorization", bearer, "Origin", origin), 403, "POST", "/api/gate/approve", approval)
		refused(owner.with("Cookie", cookie, "Origin", origin), 403, "POST", gate, "do=approve&key="+key)
	}
	// Any other local server is handed the cookie.
	browser := owner.with("Cookie", cookie, "Origin", owner.address)
	refused(browser, 401, "POST", gate, "do=approve")
	refused(browser, 401, "POST", "/api/gate/approve", approval)
	refused(browser, 401, "POST", "/open", "{}")
	refused(browser, 400, "POST", gate, "do=approve&key="+key+"&note="+strings.Repeat("x", 11<<20))

	// An agent is no owner: by its own word, through a server of its own, or by asking for the dashboard.
	agent := p.visit("--agent-id", "ada")
	for v, body := range map[*visitor]string{owner: `{"agent_id":"ada",` + approval[1:], agent: approval} {
		r, _ := v.send("POST", "/api/gate/approve", body)
		p.expect(r, "error.code=owner_only")
	}
	if r, _ := agent.send("POST", gate, "do=approve"); r.status != 403 || agent.token == owner.token {
		t.Errorf("an agent's server answers %d, with token %s", r.status, agent.token)
	}
	p.expect(p.try("dashboard", "--no-open", "--agent-id", "ada"), "error.code=owner_only")
	p.expect(p.try("goal", "start", "--agent-id", "ada"), "error.code=owner_only")
	p.expect(p.yomp("status"), "gates.len=1")

	for range 2 {
		refused(browser, 303, "POST", gate, "do=approve&note=Yes&operation_id=once&back=home&key="+key)
	}
	p.expect(p.yomp("gate", "list", "--gate-id", gateID), "gates.0.status=approved", "gates.0.note=Yes")
	if mode := p.sh("ls -l ~/.local/state/yomp/serve/token"); !strings.HasPrefix(mode, "-rw-------") {
		t.Error(mode)
	}
}

func TestDashboardJoinsItsOwnServeAndLeavesOthersAlone(t *testing.T) {
	t.Parallel()
	p := newProject(t, "", nil)
	owner := p.visit()
	p.write("browser", "#!/bin/sh\necho \"$1\" > "+p.dir+"/opened\n")
	p.env = append(p.env, "BROWSER="+p.dir+"/browser")
	p.expect(p.yomp("dashboard"), "url="+owner.address+"/?token="+owner.token)
	var opened string
	until(t, "the browser", func() bool { opened = p.sh("cat opened 2>/dev/null || true"); return opened != "" })
	for _, want := range []int{http.StatusSeeOther, http.StatusUnauthorized} {
		if r, _ := owner.with().send("GET", strings.TrimPrefix(opened, owner.address), ""); r.status != want || strings.Contains(opened, owner.token) {
			t.Errorf("%s gives %d, want %d", opened, r.status, want)
		}
	}
	p.expectText("a second serve", p.try("serve", "--port", owner.address[len("http://127.0.0.1:"):]).get("error.message"), "already serves")

	// This one even passes on the real server's proof.
	var told atomic.Bool
	foreign := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		told.Store(told.Load() || strings.Contains(fmt.Sprint(r.Header, r.URL), owner.token))
		fmt.Fprint(w, owner.get("/healthz?"+r.URL.RawQuery))
	}))
	defer foreign.Close()
	r := p.try("dashboard", "--no-open", "--port", foreign.URL[len("http://127.0.0.1:"):])
	if p.expectText("the refusal", r.get("error.message"), "Cannot listen"); r.status != 1 || told.Load() {
		t.Errorf("exit status %d; the token was sent: %t", r.status, told.Load())
	}
}

func TestServeRunsWhatWasStartedInEveryProjectAcrossARestart(t *testing.T) {
	t.Parallel()
	home, other := newProject(t, "", nil), newProject(t, "", nil)
	other.env = home.env
	home.yomp("goal", "create", "Never started")
	home.yomp("todo", "add", "Leave this")
	address, token, server := home.listen()
	owner := &visitor{home, address, token, http.Header{"Authorization": {"Bearer " + token}}}
	shows := func(p *project, pair string) {
		t.Helper()
		path, want, _ := strings.Cut(pair, "=")
		until(t, pair, func() bool { return p.yomp("overview").get("goals.0."+path) == want })
	}

	// A run that cannot start says why, and waits for the owner.
	other.yomp("goal", "start", "Deliver", "--check", "test -f b", "--agent-cmd", "no-such-agent")
	shows(other, "state=needs_you")
	other.expectText("Home", owner.get("/"), "no-such-agent", "Never started", "nothing is running it")

	other.yomp("goal", "start", "--agent-cmd", "touch a; echo begun; sleep 600")
	shows(other, "state=running")
	turn := other.yomp("history").get("turns.0.turn_id")
	until(t, "output", func() bool { return other.yomp("turn", "log", turn).get("text") == "begun" })
	_ = server.Process.Kill()
	shows(other, "state=queued")
	other.expect(other.yomp("overview"), "goals.0.orphaned.len=1", "goals.0.live=<missing>")

	// Its next runner waits at a Gate, and takes up a new setting without being asked.
	gate := other.yomp("gate", "open", "Go on?", "--blocks-goal").get("gate.gate_id")
	if owner = home.visit(); owner.token != token {
		t.Error("a restart changed the token")
	}
	shows(other, "runner=true")
	other.yomp("config", "set", "agent-cmd", "cp a b")
	other.yomp("gate", "approve", gate)
	shows(other, "state=done")
	other.expect(other.yomp("results"), "results.0.todo.proof=checked", "results.0.files.len=2")
	home.expect(home.yomp("status"), "spent.turns=0", "todos.open=1")
	other.expectText("the metrics", owner.get("/metrics"), `goal="deliver",status="done"} 1`, `goal="never-started",state="queued"} 1`, "# TYPE yomp_turns_total counter")
	if metrics := owner.get("/metrics"); regexp.MustCompile(`yomp_tokens_total.*deliver`).MatchString(metrics) {
		t.Errorf("unknown tokens have a number:\n%s", metrics)
	}

	// A store that is made anew is the one that is written.
	home.sh("rm -r .git/yomp && yomp goal create Anew")
	until(t, "the new store", func() bool { return strings.Contains(owner.get("/"), "Anew") })
	owner.send("POST", "/api/todo/add", `{"title":"Kept"}`)
	home.expect(home.yomp("todo", "list"), "todos.0.title=Kept")

	// A project that is deleted stays so.
	home.sh("rm -rf .git")
	until(t, "the deletion", func() bool { return !strings.Contains(owner.get("/"), "Anew") })
	r, _ := owner.send("POST", "/api/goal/create", `{"objective":"Back again"}`)
	home.expect(r, "error.code=store_failed")
	home.sh("test ! -e .git")
}

func TestReviewShowsWhatTheRunWouldUseOrRefuse(t *testing.T) {
	t.Parallel()
	p := newHosted(t, "codex", map[string]string{"answer": "41\n"})
	p.yomp("goal", "create", "Unjudged", "--reviews", "off")
	p.yomp("config", "set", "workers", "3", "--machine")
	owner := p.visit()
	r, _ := owner.send("POST", owner.goalPath(), "do=preview")
	p.expectText("the review", r.stdout, "<dt>Workers</dt><dd>3</dd>", "Reviews are off", `value="start">`)
	p.yomp("goal", "configure", "--max-usd", "5")
	r, _ = owner.send("POST", owner.goalPath(), "do=preview")
	p.expectText("the review", r.stdout, "reports no dollars", `value="start" disabled>`)
}

func TestOpenAPIDescribesWhatIsAnswered(t *testing.T) {
	t.Parallel()
	p := scriptedGoal(t, "")
	owner := p.visit()
	type body struct {
		Content map[string]struct{ Schema *jsonschema.Schema }
	}
	var doc struct {
		Paths map[string]struct {
			Post struct {
				RequestBody body
				Responses   map[string]body
			}
		}
		Components struct{ Schemas map[string]*jsonschema.Schema }
	}
	if err := json.Unmarshal([]byte(strings.ReplaceAll(owner.get("/openapi.json"), "#/components/schemas/", "#/$defs/")), &doc); err != nil {
		t.Fatal(err)
	}
	conforms := func(path string, b body, text string) {
		schema := b.Content["application/json"].Schema
		schema.Defs = doc.Components.Schemas
		var value any
		_ = json.Unmarshal([]byte(text), &value)
		resolved, err := schema.Resolve(nil)
		if err == nil {
			err = resolved.Validate(value)
		}
		if err != nil {
			t.Errorf("%s: %v\n%s", path, err, text)
		}
		for name := range value.(map[string]any) {
			if schema.Properties[name] == nil {
				t.Errorf("%s does not describe %s", path, name)
			}
		}
	}
	turn := p.yomp("history").get("turns.0.turn_id")
	inputs := map[string]string{
		"/api/turn/show": `{"id":"` + turn + `"}`, "/api/context/read": `{"ref":"` + turn + `"}`, "/api/todo/add": `{"title":"x","after":[]}`, "/api/goal/start": `{"dry_run":true}`,
	}
	answered := 0
	for path, item := range doc.Paths {
		r, _ := owner.send("POST", path, inputs[path])
		response := item.Post.Responses["default"]
		if r.status == http.StatusOK {
			answered, response = answered+1, item.Post.Responses["200"]
			conforms(path, item.Post.RequestBody, cmp.Or(inputs[path], "{}"))
		}
		if conforms(path, response, r.stdout); strings.Contains(r.stdout, "no operation at") {
			t.Errorf("%s is not served", path)
		}
	}
	if answered < 20 || doc.Paths["/api/gate/approve"].Post.RequestBody.Content["application/json"].Schema.Required[0] != "gate_id" {
		t.Errorf("%d of %d operations answered", answered, len(doc.Paths))
	}
}
