package pulse

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
)

func call(arguments string) Record {
	return Record{Kind: Call, Host: "codex", Thread: "t1", Tool: "shell", Arguments: json.RawMessage(arguments)}
}

func read(t *testing.T, l *Log) ([]Record, Receipt) {
	t.Helper()
	records, receipt, err := l.Read()
	if err != nil {
		t.Fatal(err)
	}
	return records, receipt
}

func TestRecordsHoldNoContent(t *testing.T) {
	l, other := Of(t.TempDir(), "a1"), Of(t.TempDir(), "a1")
	l.Add(call(`{"command":"cat walrus","description":"Read it"}`))
	l.Add(call(`{"description":"Once more", "command":"cat walrus"}`))
	l.Add(call(`{"command":"cat walrus2"}`))
	l.Add(Record{Kind: Error, Class: "the walrus has failed", Tool: "cat walrus"})
	other.Add(call(`{"command":"cat walrus"}`))
	records, _ := read(t, l)
	elsewhere, _ := read(t, other)
	if first := records[0].Digest; first != records[1].Digest || first == records[2].Digest || first == elsewhere[0].Digest {
		t.Errorf("equal arguments must have one digest, and only under one key: %+v %+v", records, elsewhere)
	}
	if text, _ := os.ReadFile(l.Path()); bytes.Contains(text, []byte("walrus")) {
		t.Errorf("the file has content: %s", text)
	}
}

func TestDamageShowsAndLaterRecordsDoNotHideIt(t *testing.T) {
	dir, random := t.TempDir(), rand.New(rand.NewPCG(1, 2))
	l, other := Of(dir, "a1"), Of(dir, "b2")
	for range 6 {
		l.Add(call(`1`))
		other.Add(call(`1`))
	}
	whole, _ := os.ReadFile(l.Path())
	foreign, _ := os.ReadFile(other.Path())
	lines := slices.Collect(bytes.Lines(whole))
	spoilt := [][]byte{nil, foreign, slices.Concat(whole, lines[6]), slices.Concat(lines[0], lines[2], lines[1], bytes.Join(lines[3:], nil))}
	for i := range lines {
		spoilt = append(spoilt, bytes.Join(slices.Delete(slices.Clone(lines), i, i+1), nil))
	}
	for range 150 {
		flipped := slices.Clone(whole)
		flipped[random.IntN(len(whole))] ^= 1 << random.IntN(8)
		spoilt = append(spoilt, flipped, whole[:1+random.IntN(len(whole)-1)])
	}
	for _, text := range spoilt {
		if err := os.WriteFile(l.Path(), text, 0o600); err != nil {
			t.Fatal(err)
		}
		_, before := read(t, l)
		Of(dir, "a1").Add(call(`1`))
		if _, after := read(t, l); before.Intact || after.Intact {
			t.Fatalf("this passes for intact (%v, and then %v):\n%s", before.Intact, after.Intact, text)
		}
	}
}

func TestRecordThatCouldNotBeWrittenShows(t *testing.T) {
	l := Of(t.TempDir(), "a1")
	if err := os.MkdirAll(l.Path(), 0o700); err != nil {
		t.Fatal(err)
	}
	l.Add(call(`1`))
	_ = os.Remove(l.Path())
	l.Add(call(`2`))
	if _, receipt := read(t, l); receipt.Intact || !strings.Contains(receipt.Problems[0], "could not be written") {
		t.Errorf("%+v", receipt)
	}
}

func TestSeveralWritersStayIntactAndBounded(t *testing.T) {
	const writers, each = 4, 500
	dir := t.TempDir()
	var all sync.WaitGroup
	for range writers {
		all.Go(func() {
			for l, i := Of(dir, "a1"), 0; i < each; i++ {
				l.Add(call(`1`))
			}
		})
	}
	all.Wait()
	records, receipt := read(t, Of(dir, "a1"))
	info, _ := os.Stat(receipt.Path)
	if !receipt.Intact || receipt.Trimmed == 0 || int(receipt.Trimmed)+len(records) != writers*each || info.Size() > fileLimit+512 {
		t.Errorf("%d bytes: %+v", info.Size(), receipt)
	}
	for i := range 3 * filesPerFolder {
		Of(dir, fmt.Sprint("a", i+2)).Add(call(`1`))
	}
	if files, _ := os.ReadDir(filepath.Dir(receipt.Path)); len(files) != filesPerFolder {
		t.Errorf("%d files are kept", len(files))
	}
}

// BenchmarkFirstRecord is the dearest: a new file, in a folder that is full.
func BenchmarkFirstRecord(b *testing.B) {
	dir := b.TempDir()
	for i := 0; b.Loop(); i++ {
		Of(dir, fmt.Sprint("a", i)).Add(Record{Kind: Start, Host: "claude", Thread: "t1"})
	}
}
