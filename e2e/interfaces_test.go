package e2e

import (
	"bufio"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// listen starts yomp serve, and returns its address and token.
func (p *project) listen(args ...string) (address, token string, cmd *exec.Cmd) {
	cmd = p.command("yomp", append([]string{"serve", "--port", "0"}, args...)...)
	stdout, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		p.t.Fatal(err)
	}
	p.t.Cleanup(func() { _ = cmd.Process.Kill(); _ = cmd.Wait() })
	line, _ := bufio.NewReader(stdout).ReadString('\n')
	address, token, found := strings.Cut(strings.TrimSpace(line), "/?token=")
	if !found || !strings.HasPrefix(address, "http://127.0.0.1:") {
		p.t.Fatalf("serve printed %q", line)
	}
	return address, token, cmd
}

// post gives the HTTP status as the reply's.
func (p *project) post(url, authorization, body string) reply {
	request, err := http.NewRequestWithContext(p.t.Context(), http.MethodPost, url, strings.NewReader(body))
	if err != nil {
		p.t.Fatal(err)
	}
	if authorization != "" {
		request.Header.Set("Authorization", authorization)
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		p.t.Fatal(err)
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	if err != nil {
		p.t.Fatal(err)
	}
	return reply{status: response.StatusCode, stdout: string(text)}
}

// serve starts yomp serve, and returns a way to call it with its token.
func (p *project) serve() func(path, body string) reply {
	address, token, _ := p.listen()
	return func(path, body string) reply { return p.post(address+"/api/"+path, "Bearer "+token, body) }
}

// mcpClient talks to a yomp mcp process.
type mcpClient struct {
	p *project
	*sdk.ClientSession
}

func (p *project) mcp() mcpClient {
	client := sdk.NewClient(&sdk.Implementation{Name: "test"}, nil)
	connection, err := client.Connect(p.t.Context(), &sdk.CommandTransport{Command: p.command("yomp", "mcp")}, nil)
	if err != nil {
		p.t.Fatal(err)
	}
	p.t.Cleanup(func() { _ = connection.Close() })
	return mcpClient{p, connection}
}

func (c mcpClient) call(tool, arguments string) reply {
	c.p.t.Helper()
	result, err := c.CallTool(c.p.t.Context(), &sdk.CallToolParams{Name: tool, Arguments: json.RawMessage(arguments)})
	if err != nil {
		c.p.t.Fatal(err)
	}
	r := reply{stdout: result.Content[0].(*sdk.TextContent).Text}
	if result.IsError != (r.get("ok") == "false") {
		c.p.t.Fatalf("isError is %t for %s", result.IsError, r.stdout)
	}
	return r
}

func (c mcpClient) tools() []*sdk.Tool {
	list, err := c.ListTools(c.p.t.Context(), nil)
	if err != nil {
		c.p.t.Fatal(err)
	}
	return list.Tools
}

func TestFalseClaimIsRefusedOnEveryInterface(t *testing.T) {
	onBothProjects(t, func(p *project, _ string) {
		p.yomp("goal", "create", "deliver")
		p.yomp("todo", "add", "write the report", "--check", "cat report.txt")
		turn := p.yomp("next", "--agent-id", "ada").get("turn_id")
		post, agent := p.serve(), p.mcp()
		input := `{"turn_id":"` + turn + `","note":"All done."}`
		claims := func() []reply {
			return []reply{agent.call("done", input), post("done", input), p.try("done", "--turn-id", turn, "--note", "All done.")}
		}

		refusals := claims()
		p.expectTally(refusals, "error.code", map[string]int{"check_failed": 3})
		p.expectTally(refusals, "error.message", map[string]int{refusals[0].get("error.message"): 3})
		if refusals[1].status != http.StatusConflict || refusals[2].status != 3 || !strings.Contains(refusals[0].get("error.message"), "No such file") {
			p.t.Fatalf("want HTTP 409, exit status 3 and the check's output, got %+v", refusals)
		}
		p.expect(p.yomp("status"), "todos.running=1", "spent.turns=0")

		p.write("report.txt", "The report.")
		p.expectTally(claims(), "proof", map[string]int{"checked": 3})
		p.expect(p.yomp("status"), "goal.status=done", "spent.turns=1")
	})
}

func TestMCPCallerIsNeverTheOwner(t *testing.T) {
	t.Parallel()
	p := newProject(t, "", nil)
	p.yomp("goal", "create", "deliver")
	todo := p.yomp("todo", "add", "write the report", "--check", "cat report.txt").get("todo.todo_id")
	agent := p.mcp()
	for _, tool := range agent.tools() {
		if slices.Contains([]string{"gate_approve", "gate_reject", "goal_resume", "goal_configure", "todo_close"}, tool.Name) {
			t.Errorf("agents are offered %s", tool.Name)
		}
	}
	gate := agent.call("gate_open", `{"question":"May I?","blocks":"`+todo+`"}`).get("gate.gate_id")
	if _, err := agent.CallTool(t.Context(), &sdk.CallToolParams{Name: "gate_approve", Arguments: map[string]any{"gate_id": gate}}); err == nil {
		t.Error("gate_approve can be called")
	}
	p.expect(agent.call("todo_update", `{"agent_id":"owner","todo_id":"`+todo+`","check":"true"}`), "error.code=invalid")
	for _, name := range []string{``, `"agent_id":"",`, `"agent_id":null,`, `"agent_id":"Owner",`} {
		about := `{` + name + `"todo_id":"` + todo + `"`
		p.expect(agent.call("todo_update", about+`,"check":"true"}`), "error.code=owner_only")
		p.expect(agent.call("todo_update", about+`,"title":"do less"}`), "error.code=owner_only")
		p.expect(agent.call("todo_supersede", about+`,"title":"do less","check":"true"}`), "error.code=owner_only")
		p.expect(agent.call("todo_drop", about+`}`), "error.code=owner_only")
		p.expect(agent.call("goal_create", `{`+name+`"objective":"more","daily_turns":9999,"reviews":"off"}`), "goal.limits.daily_turns=200", "goal.reviews=true")
	}
	p.expect(p.yomp("todo", "list", "--todo-id", todo), "todo.title=write the report", "todo.check=cat report.txt", "todo.status=waiting")
}

func TestMCPToolListIsSmall(t *testing.T) {
	t.Parallel()
	list, err := json.Marshal(newProject(t, "", nil).mcp().tools())
	if t.Logf("%d bytes", len(list)); err != nil || len(list) > 6000 || !strings.Contains(string(list), `"todo_add"`) {
		t.Fatalf("want the tools in at most 6,000 bytes, got %s, %v", list, err)
	}
}

func TestTurnCostsFewBytesBeyondTheUsersText(t *testing.T) {
	t.Parallel()
	for _, format := range []string{"json", "text"} {
		t.Run(format, func(t *testing.T) {
			const objective, title, body, check = "Ship the report", "Write it", "One page.", "test -f report.txt"
			p := newProject(t, "", map[string]string{"README": "A project."})
			p.yomp("goal", "create", objective, "--max-turns", "100", "--max-tokens", "1000000", "--max-usd", "20")
			p.yomp("todo", "add", title, "--body", body, "--check", check)
			p.addTodos(200)
			output := p.yomp("next", "--agent-id", "ada", "--format", format).stdout
			p.write("report.txt", "")
			output += p.yomp("done", "--turn-id", p.yomp("history").get("turns.0.turn_id"), "--format", format).stdout
			own := len(output) - len(objective+title+body+check)
			if t.Logf("%d bytes", own); own > 1500 || !strings.Contains(output, body) || !strings.Contains(output, "checked") {
				t.Fatalf("want the brief and the proof in at most 1,500 bytes, got:\n%s", output)
			}
		})
	}
}

func TestHTTPNeedsItsToken(t *testing.T) {
	t.Parallel()
	p := newProject(t, "", nil)
	address, token, _ := p.listen()
	create := func(query, authorization string) int {
		return p.post(address+"/api/goal/create"+query, authorization, `{"objective":"deliver"}`).status
	}
	for _, status := range []int{create("", ""), create("", "Bearer"), create("", "Bearer "+token[1:]), create("", token), create("?token="+token, "")} {
		if status != http.StatusUnauthorized {
			t.Errorf("status %d, want 401", status)
		}
	}
	p.expect(p.yomp("goal", "list"), "goals.len=0")
	if status := create("", "Bearer "+token); status != http.StatusOK {
		t.Errorf("status %d with the token, want 200", status)
	}
}

func TestMCPReportsProgressAndStructuredResults(t *testing.T) {
	t.Parallel()
	p := newProject(t, "", nil)
	p.yomp("goal", "create", "deliver")
	p.yomp("todo", "add", "wait", "--agent-id", "ada", "--check", "until [ -e go ]; do sleep 0.02; done")
	turn := p.yomp("next", "--agent-id", "ada").get("turn_id")
	// The check ends only once its progress has been heard.
	client := sdk.NewClient(&sdk.Implementation{Name: "test"}, &sdk.ClientOptions{
		ProgressNotificationHandler: func(_ context.Context, heard *sdk.ProgressNotificationClientRequest) {
			if heard.Params.ProgressToken == "mine" && strings.Contains(heard.Params.Message, "until [ -e go ]") {
				p.write("go", "")
			}
		},
	})
	session, err := client.Connect(t.Context(), &sdk.CommandTransport{Command: p.command("yomp", "mcp")}, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer session.Close()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	result, err := session.CallTool(ctx, &sdk.CallToolParams{Name: "done", Arguments: map[string]string{"turn_id": turn}, Meta: sdk.Meta{"progressToken": "mine"}})
	if err != nil {
		t.Fatal(err)
	}
	structured, _ := json.Marshal(result.StructuredContent)
	p.expect(reply{stdout: string(structured)}, "ok=true", "turn_id="+turn, "outcome=complete")
}

func TestAgentsAreGivenPagesThatNoHostCuts(t *testing.T) {
	t.Parallel()
	p := newProject(t, "", nil)
	p.yomp("goal", "create", "deliver")
	p.yomp("todo", "add", "long", "--body", strings.Repeat("汉", 10_000))
	client := p.mcp()
	brief := client.call("next", `{}`).get("brief")
	pages := []string{client.call("context_read", `{}`).stdout}
	for _, command := range regexp.MustCompile(`yomp context read [^(\n]*`).FindAllString(brief, -1) {
		pages = append(pages, p.sh(command))
	}
	for _, page := range pages {
		if len(pages) != 3 || len(page) > 16_000 || !strings.Contains(page, "--offset") {
			t.Errorf("one of %d pages has %d bytes, after:\n%s", len(pages), len(page), brief)
		}
	}
	p.expect(client.call("context_read", `{"max_page_output_bytes":64000}`), "ok=true", "next=<missing>")
}
