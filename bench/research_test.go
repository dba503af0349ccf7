package bench

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/url"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"yomp/internal/explore"
	"yomp/internal/kernel"
	"yomp/internal/model"
	"yomp/internal/store"
)

// prose draws words as language has them, a few often and most seldom: English-like ones, or Chinese characters.
func prose(random *rand.Rand, zipf *rand.Zipf, bytes int) string {
	var text strings.Builder
	for chinese := random.IntN(2) == 0; text.Len() < bytes; {
		n := zipf.Uint64()
		if chinese {
			text.WriteRune(rune(0x4e00 + n%3500))
			continue
		}
		for letters := rand.New(rand.NewPCG(n, 1)); letters.IntN(8) > 0 || strings.HasSuffix(text.String(), " "); {
			text.WriteByte("eeeettttaaaooiinnsshhrrdlcumwfgypbvk"[letters.IntN(36)])
		}
		text.WriteByte(' ')
	}
	return text.String()
}

// BenchmarkResearch searches 100,000 records of about 400 bytes, half of them Chinese.
func BenchmarkResearch(b *testing.B) {
	p := newProject(b)
	p.exec(b, p.yomp, "goal", "create", "Port", "--daily-turns", "1000000", "--review-every", "0")
	db := store.Open(filepath.Join(p.dir, ".git", "yomp"), "")
	random := rand.New(rand.NewPCG(8, 8))
	zipf := rand.NewZipf(random, 1.1, 2, 30_000)
	err := db.Write(b.Context(), func(tx *store.Tx) error {
		board, err := kernel.Open(tx, model.Actor{})
		for i := 0; i < 100_000 && err == nil; i++ {
			kind := []explore.Kind{explore.Finding, explore.Hypothesis, explore.Experiment, explore.Finding}[i%4]
			r := &explore.Record{Kind: kind, Status: kind.Statuses()[i/4%3], Title: fmt.Sprint("Trial ", i, " ", prose(random, zipf, 60)), Body: prose(random, zipf, 320)}
			if i == 77 {
				r.Body += "鹦鹉 parakeet"
			}
			explore.Write(tx, board, r)
		}
		return err
	})
	if _ = db.Close(); err != nil {
		b.Fatal(err)
	}
	s := p.serve(b)
	goal := string(regexp.MustCompile(`/p/\w+/port`).Find(s.fetch(b, http.MethodGet, "/", nil)))
	timed := func(name string, ask func()) {
		b.Run(name, func(b *testing.B) {
			var t timings
			for b.Loop() {
				t.measure(ask)
			}
			t.report(b)
		})
	}
	for _, q := range [][2]string{{"rare-zh", "鹦鹉"}, {"rare", "parakeet"}, {"common-zh", "丁一"}, {"all", "trial"}, {"two", "trial 鹦鹉"}} {
		timed("search-"+q[0]+"/cli", func() {
			var found struct{ Records []struct{} }
			if _ = json.Unmarshal(p.exec(b, p.yomp, "research", "search", q[1], "--format", "json"), &found); len(found.Records) == 0 {
				b.Fatal("nothing was found")
			}
		})
		timed("search-"+q[0]+"/page", func() { s.fetch(b, http.MethodGet, goal+"/research?q="+url.QueryEscape(q[1]), nil) })
	}
	timed("page", func() { s.fetch(b, http.MethodGet, goal+"/research", nil) })
	timed("graph", func() { s.fetch(b, http.MethodGet, goal+"/research?history=graph", nil) })
	timed("add", func() { p.exec(b, p.yomp, "explore", "add", "finding", "One more") })
	p.exec(b, p.yomp, "todo", "add", prose(random, zipf, 80))
	for _, mode := range []string{"off", "planning"} {
		p.exec(b, p.yomp, "config", "set", "explore", mode)
		timed("next-"+mode, func() { succeeded(b, p.cli(b, "next", nil)) })
	}
}
