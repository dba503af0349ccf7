package workspace

import (
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"yomp/internal/git"
)

func TestLogsStayUnderTheirCaps(t *testing.T) {
	home, err := Open(git.Repo{}, t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	flood := make([]byte, logLimit+1)
	for turn := range mostLogs + 30 {
		log, err := home.NewLog(strconv.Itoa(turn))
		if err != nil {
			t.Fatal(err)
		}
		if turn >= mostLogs+10 {
			if n, err := log.Write(flood); n != len(flood) || err != nil {
				t.Fatalf("a full log must not fail its writer: %d, %v", n, err)
			}
		}
		if err := log.Close(); err != nil {
			t.Fatal(err)
		}
		entries, _ := os.ReadDir(filepath.Dir(home.LogPath("")))
		var total int64
		for _, entry := range entries {
			info, _ := entry.Info()
			total += info.Size()
		}
		if len(entries) > mostLogs || total > logsLimit {
			t.Fatalf("after Turn %d there are %d logs of %d bytes", turn, len(entries), total)
		}
	}
}
