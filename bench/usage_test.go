package bench

import (
	"encoding/json"
	"flag"
	"os/exec"
	"slices"
	"testing"
	"time"

	"yomp/internal/model"
	"yomp/internal/usage"
)

var ccusage = flag.String("ccusage", "", "the absolute path of ccusage, as npm installs it or its native program, to time beside yomp usage")

// BenchmarkUsage reads at least 250 MB of each host's logs, taking turns with ccusage so that both meet the same load.
func BenchmarkUsage(b *testing.B) {
	built := newProject(b)
	for _, s := range []shape{{"usual", 100, 400, 1900}, {"small-files", 8000, 4, 1900}, {"one-file", 1, 40_000, 1900}, {"long-lines", 4, 2, 16 << 20}, {"dense", 100, 1100, 40}} {
		for _, host := range []string{"codex", "claude"} {
			b.Run(s.name+"/"+host, func(b *testing.B) {
				p, home := built, b.TempDir()
				p.env = []string{built.env[0], "HOME=" + home}
				truth, size := writeLogs(b, host, home, s)
				if size < 250e6 {
					b.Fatalf("the logs have only %d bytes", size)
				}
				var ours, theirs contestant
				for b.Loop() {
					var got usage.Summary
					if ours.run(b, p, &got, p.yomp, "usage", "--format", "json"); got.Total != truth.total || got.Control.Recognised != truth.control || got.Control.Unresolved+int64(got.Damaged) != 0 {
						b.Fatalf("%+v with %d damaged, want %+v and %d calls", got.Sum, got.Damaged, truth.total, truth.control)
					}
					if *ccusage != "" {
						var got peerReport
						if theirs.run(b, p, &got, *ccusage, host, "daily", "--json", "--offline"); model.Tokens(got.Totals) != truth.total.Tokens {
							b.Fatalf("ccusage counts %+v, want %+v", got.Totals, truth.total)
						}
					}
				}
				ours.wall.report(b)
				b.ReportMetric(float64(size)/1e6, "MB")
				b.ReportMetric(median(ours.cpu), "cpu-ms")
				p.reportPeak(b, "usage", "--format", "json")
				if *ccusage != "" {
					b.ReportMetric(median(theirs.wall), "peer-ms")
					b.ReportMetric(median(ours.wall)/median(theirs.wall), "of-peer")
					b.ReportMetric(median(ours.cpu)/median(theirs.cpu), "of-peer-cpu")
				}
			})
		}
	}
}

type peerReport struct {
	Totals struct {
		Input      int64 `json:"inputTokens"`
		CacheRead  int64 `json:"cacheReadTokens"`
		CacheWrite int64 `json:"cacheCreationTokens"`
		Output     int64 `json:"outputTokens"`
	} `json:"totals"`
}

type contestant struct{ wall, cpu timings }

func (c *contestant) run(b *testing.B, p project, result any, program string, args ...string) {
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Env = p.dir, p.env
	var output []byte
	var err error
	if c.wall.measure(func() { output, err = cmd.Output() }); err != nil || json.Unmarshal(output, result) != nil {
		b.Fatalf("%s: %v\n%.500s", program, err, output)
	}
	c.cpu = append(c.cpu, cmd.ProcessState.UserTime()+cmd.ProcessState.SystemTime())
}

func median(t timings) float64 {
	return float64(slices.Sorted(slices.Values(t))[len(t)/2]) / float64(time.Millisecond)
}
