package host_test

import (
	"io"
	"net"
	"os"
	"slices"
	"strings"
	"testing"

	"yomp/internal/host"
	"yomp/internal/proc"
)

func TestRelayServesOnlyItsOwnLaunch(t *testing.T) {
	launch, stop, err := host.RelayTools(t.Context(), host.Launch{Tools: host.Tools{Command: "cat"}})
	if err != nil {
		t.Fatal(err)
	}
	for want, env := range map[string][]string{"hello": launch.Env, "": append(slices.Clip(launch.Env), "YOMP_RELAY_KEY="+strings.Repeat("A", 26))} {
		var out strings.Builder
		relay := proc.Command{Args: append([]string{launch.Tools.Command}, launch.Tools.Args...), Env: env, Stdin: strings.NewReader("hello"), Stdout: &out}
		if _, err := proc.Run(t.Context(), relay); err != nil || out.String() != want {
			t.Errorf("got %q, %v, want %q", &out, err, want)
		}
	}

	socket := launch.Tools.Args[1]
	silent, err := net.Dial("unix", socket)
	if err != nil {
		t.Fatal(err)
	}
	defer silent.Close()
	stop()
	_, _ = io.ReadAll(silent) // returns only if stop hung up
	if _, err := os.Stat(socket); !os.IsNotExist(err) {
		t.Errorf("the socket is left: %v", err)
	}
}
