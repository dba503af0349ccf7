package bench

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"testing"
)

// site is a running serve, with the owner's rights.
type site struct {
	*exec.Cmd
	base, token string
}

func (p project) serve(b *testing.B, args ...string) site {
	s := site{Cmd: exec.Command(p.yomp, append([]string{"serve", "--port", "0"}, args...)...)}
	s.Dir, s.Env = p.dir, p.env
	stdout, _ := s.StdoutPipe()
	if err := s.Start(); err != nil {
		b.Fatal(err)
	}
	b.Cleanup(func() { _ = s.Process.Kill(); _ = s.Wait() })
	line, _ := bufio.NewReader(stdout).ReadString('\n')
	s.base, s.token, _ = strings.Cut(strings.TrimSpace(line), "/?token=")
	return s
}

func (s site) open(b *testing.B, method, path string, body []byte) io.ReadCloser {
	request, _ := http.NewRequest(method, s.base+path, bytes.NewReader(body))
	request.Header.Set("Authorization", "Bearer "+s.token)
	response, err := http.DefaultClient.Do(request)
	if err != nil || response.StatusCode != http.StatusOK {
		b.Fatalf("%s: %v, %+v", path, err, response)
	}
	return response.Body
}

func (s site) fetch(b *testing.B, method, path string, body []byte) []byte {
	response := s.open(b, method, path, body)
	defer response.Close()
	text, _ := io.ReadAll(response)
	return text
}

// BenchmarkDashboard draws every page of a Goal with 100,000 Todos and 100,000 Turns, of which twenty landed 1,000 lines each.
func BenchmarkDashboard(b *testing.B) {
	p := newProject(b)
	p.commitFiles(b, 500)
	p.exec(b, p.yomp, "goal", "create", "Port", "--daily-turns", "1000000", "--review-every", "0", "--reviews", "off")
	p.exec(b, p.yomp, "todo", "add", "--file", plan(b, 100_000))
	p.addHistory(b, 100_000-20)
	run := exec.Command(p.yomp, "run", "--max-turns", "100000", "--agent-cmd", `seq 1000 | sed 's/^/a line of the port, /' | tee port-$YOMP_TURN_ID.txt`)
	run.Dir, run.Env = p.dir, p.env
	output, _ := run.CombinedOutput() // it ends at its limit
	var landed struct {
		Results []struct {
			Todo struct {
				ID string `json:"todo_id"`
			}
			TurnID string `json:"turn_id"`
		}
	}
	if _ = json.Unmarshal(p.exec(b, p.yomp, "results", "--format", "json"), &landed); len(landed.Results) != 20 {
		b.Fatalf("%s", output)
	}
	p.exec(b, p.yomp, "gate", "open", "May I go on?", "--blocks-goal")

	s := p.serve(b)
	gate := regexp.MustCompile(`(/p/\w+/port)/gates/\w+`).FindStringSubmatch(string(s.fetch(b, http.MethodGet, "/", nil)))
	goal := gate[1]
	for _, page := range [][2]string{
		{"home", "/"}, {"new", "/new"}, {"machine", "/settings"}, {"goal", goal}, {"goal-zh", goal + "?lang=zh"}, {"board", goal + "/todos"}, {"list", goal + "/todos?view=list"},
		{"list-last", goal + "/todos?view=list&page=2000"}, {"search-all", goal + "/todos?q=port+reader&page=2000"}, {"search-one", goal + "/todos?q=99999"},
		{"todo", goal + "/todos/" + landed.Results[0].Todo.ID}, {"turns", goal + "/turns"}, {"turn", goal + "/turns/" + landed.Results[0].TurnID},
		{"gate", gate[0]}, {"results", goal + "/results"}, {"settings", goal + "/settings"},
	} {
		b.Run(page[0], func(b *testing.B) {
			var t timings
			for b.Loop() {
				t.measure(func() { s.fetch(b, http.MethodGet, page[1], nil) })
			}
			t.report(b)
		})
	}

	// From the start of a command to holding a page that shows it, as a browser would come by one.
	b.Run("change", func(b *testing.B) {
		stream := s.open(b, http.MethodGet, "/events", nil)
		defer stream.Close()
		events := bufio.NewScanner(stream)
		var t timings
		for b.Loop() {
			title := fmt.Sprint("Change number ", len(t), ".")
			t.measure(func() {
				p.exec(b, p.yomp, "todo", "add", title)
				for events.Scan() {
					if strings.HasPrefix(events.Text(), "data:") && bytes.Contains(s.fetch(b, http.MethodGet, goal+"/todos?q="+strconv.Itoa(len(t))+".+change", nil), []byte(title)) {
						return
					}
				}
				b.Fatal("the stream ended")
			})
		}
		t.report(b)
		s.reportPeak(b)
	})

	// A change has every window that is in view draw itself again, all at once.
	b.Run("five-windows", func(b *testing.B) {
		var t timings
		for b.Loop() {
			t.measure(func() {
				var all sync.WaitGroup
				for _, path := range []string{"/", goal, goal + "/todos?q=port", goal + "/turns/" + landed.Results[0].TurnID, goal + "/results"} {
					all.Go(func() { s.fetch(b, http.MethodGet, path, nil) })
				}
				all.Wait()
			})
		}
		t.report(b)
		s.reportPeak(b)
	})
}

func (s site) reportPeak(b *testing.B) {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", s.Process.Pid))
	if peak := regexp.MustCompile(`VmHWM:\s*(\d+)`).FindSubmatch(status); peak != nil {
		kib, _ := strconv.ParseFloat(string(peak[1]), 64)
		b.ReportMetric(kib/1024, "server-peak-MiB")
	}
}
