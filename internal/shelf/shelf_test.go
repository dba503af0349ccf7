package shelf

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"yomp/internal/store"
	"yomp/internal/testkit"
)

func TestFindAgreesWithReadingEverything(t *testing.T) {
	testkit.OnBothStores(t, func(t *testing.T, url string) {
		db, random := store.Open(testkit.QuickDir(t), url), rand.New(rand.NewPCG(1, 2))
		defer db.Close()
		write := func(change func(*Stack)) {
			if err := db.Write(t.Context(), func(tx *store.Tx) error { change(Open(tx, "g")); return nil }); err != nil {
				t.Fatal(err)
			}
		}
		letters := []rune("abcdefghijklmnopqrstuvwxyzÄß解析器缓存鹦鹉🙂%_   ")
		draw := func() (text string) {
			for range 200 {
				text += string(letters[random.IntN(len(letters))])
			}
			return text
		}
		var texts []string
		var numbers []int64
		write(func(*Stack) {}) // the write that makes a store is run twice
		for range 25 {
			write(func(s *Stack) {
				for range 80 {
					texts = append(texts, draw())
					numbers = append(numbers, s.Add(fmt.Sprint(len(texts)-1), texts[len(texts)-1]))
				}
				i := random.IntN(len(texts))
				texts[i] = draw()
				s.Replace(numbers[i], fmt.Sprint(i), texts[i])
			})
		}
		folded := make([]string, len(texts))
		for i, text := range texts {
			folded[i] = Fold(text)
		}
		for i := range 150 {
			from := []rune(texts[random.IntN(len(texts))])[random.IntN(190):]
			query := strings.ToUpper(string(from[:1+i%9]))
			var want []string
			for i, text := range slices.Backward(folded) {
				if !slices.ContainsFunc(strings.Fields(Fold(query)), func(word string) bool { return !strings.Contains(text, word) }) {
					want = append(want, fmt.Sprint(i))
				}
			}
			write(func(s *Stack) {
				if got := slices.Collect(s.Find(query)); !slices.Equal(got, want) || len(got) == 0 {
					t.Fatalf("%q finds %d items, and %d have it", query, len(got), len(want))
				}
			})
		}
	})
}
