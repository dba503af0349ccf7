package dashboard

import (
	"encoding/json"
	"fmt"
	"go/scanner"
	"go/token"
	"io/fs"
	"maps"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"yomp/internal/kernel"
	"yomp/internal/model"
	"yomp/internal/op"
	"yomp/internal/rule"
)

const literal = `("(?:[^"\\]|\\.)*")`

var (
	inTemplate = regexp.MustCompile(`(?:\{\{-?|\()\s*(?:t|count .+? "[^"]*") ` + literal)
	inGo       = regexp.MustCompile(`\.(?:t\(|count\(.+?, "[^"]*", )` + literal)
	verb       = regexp.MustCompile(`%(?:\[(\d+)\])?([-+#.\d]*[a-zA-Z%])`)
	word       = regexp.MustCompile(`\w+|\S`)
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// sources are the texts of the files that match the patterns, apart from tests.
func sources(root fs.FS, patterns ...string) (texts []string) {
	for _, pattern := range patterns {
		for _, path := range must(fs.Glob(root, pattern)) {
			if !strings.HasSuffix(path, "_test.go") {
				texts = append(texts, string(must(fs.ReadFile(root, path))))
			}
		}
	}
	return texts
}

func TestCatalogueParses(t *testing.T) {
	if err := json.Unmarshal(must(files.ReadFile("pages/zh-Hans.json")), new(language)); err != nil {
		t.Fatal(err)
	}
}

func TestCatalogueHasJustWhatThePagesUse(t *testing.T) {
	used := slices.Collect(maps.Values(labels))
	for call, texts := range map[*regexp.Regexp][]string{inTemplate: sources(files, "pages/*.html"), inGo: sources(os.DirFS("."), "*.go")} {
		for _, match := range call.FindAllStringSubmatch(strings.Join(texts, "\n"), -1) {
			used = append(used, must(strconv.Unquote(match[1])))
		}
	}
	for _, row := range goalRows(kernel.DefaultGoal()) {
		used = append(used, row.Help)
	}
	for _, field := range op.FieldsOf(reflect.TypeFor[model.Config]()) {
		used = append(used, field.Help)
	}
	slices.Sort(used)
	for _, key := range slices.Compact(slices.Clone(used)) {
		if chinese().Pages[key] == "" {
			t.Errorf("%q has no translation", key)
		}
	}
	for key := range chinese().Pages {
		if !slices.Contains(used, key) {
			t.Errorf("nothing uses %q", key)
		}
	}
}

// verbs gives a format's verb for each argument.
func verbs(format string) map[int]string {
	found, argument := map[int]string{}, 0
	for _, match := range verb.FindAllStringSubmatch(strings.ReplaceAll(format, "%%", ""), -1) {
		if argument++; match[1] != "" {
			argument = must(strconv.Atoi(match[1]))
		}
		found[argument] = match[2]
	}
	return found
}

func TestTranslationsKeepWhatVaries(t *testing.T) {
	for key, text := range chinese().Pages {
		if !maps.Equal(verbs(key), verbs(text)) || strings.Contains(verb.ReplaceAllString(text, ""), "%") {
			t.Errorf("the verbs of %q do not match %q", text, key)
		}
	}
	for _, pair := range chinese().Sentences {
		rest, whole := strings.ReplaceAll(pair[1], "$$", ""), true
		for i := range strings.Count(pair[0], "%s") {
			part := fmt.Sprintf("${%d}", i+1)
			rest, whole = strings.ReplaceAll(rest, part, ""), whole && strings.Contains(rest, part)
		}
		if !whole || strings.Contains(rest, "$") {
			t.Errorf("the parts of %q do not match %q", pair[1], pair[0])
		}
	}
}

// sourcePieces are the words of each string in yomp's source, cut at its verbs.
func sourcePieces() map[string]bool {
	pieces := map[string]bool{}
	for _, source := range sources(os.DirFS(".."), "*/*.go", "*/*/*.go") {
		var s scanner.Scanner
		s.Init(token.NewFileSet().AddFile("", -1, len(source)), []byte(source), nil, 0)
		for _, kind, quoted := s.Scan(); kind != token.EOF; _, kind, quoted = s.Scan() {
			if text, err := strconv.Unquote(quoted); err == nil {
				for _, piece := range verb.Split(strings.NewReplacer("%q", `"%s"`, "\n", "%s").Replace(text), -1) {
					pieces[strings.Join(word.FindAllString(piece, -1), " ")] = true
				}
			}
		}
	}
	return pieces
}

// madeOf reports whether words are whole pieces end to end, since yomp builds some sentences from several.
func madeOf(pieces map[string]bool, words []string) bool {
	for n := len(words); n > 0; n-- {
		if pieces[strings.Join(words[:n], " ")] && madeOf(pieces, words[n:]) {
			return true
		}
	}
	return len(words) == 0
}

func TestSentencesAreStillInTheSource(t *testing.T) {
	pieces := sourcePieces()
	for _, pair := range chinese().Sentences {
		for fixed := range strings.SplitSeq(pair[0], "%s") {
			if !madeOf(pieces, word.FindAllString(fixed, -1)) {
				t.Errorf("yomp no longer writes %q, in %q", fixed, pair[0])
			}
		}
	}
}

func TestNoSentenceHidesALaterOne(t *testing.T) {
	for i, pair := range chinese().Sentences {
		example := strings.ReplaceAll(pair[0], "%s", "x")
		if first := slices.IndexFunc(chinese().patterns, func(p *regexp.Regexp) bool { return p.MatchString(example) }); first != i {
			t.Errorf("%q must come before %q", pair[0], chinese().Sentences[first][0])
		}
	}
}

func TestSay(t *testing.T) {
	goal := &model.Goal{ID: "g"}
	turns, dollars := model.Meter{Unit: model.UnitTurns, Limit: 20}, model.Meter{Unit: model.UnitUSD, Daily: true, Limit: 5}
	for sentence, want := range map[string]string{
		rule.LimitReason(goal, turns):                    "已达到 20 个回合的限额。所有者可用 `yomp goal configure --max-turns 20 --goal-id g` 提高限额。",
		rule.LimitReason(goal, dollars):                  "已达到每日 $5.00 的限额。所有者可用 `yomp goal configure --daily-usd 5 --goal-id g` 提高限额。",
		"No Todo may start before 2030-01-31T09:30:00Z.": "2030-01-31T09:30:00Z 之前没有可开始的待办。",
		"Review: Print $1, ${2} and %s":                  "评审：Print $1, ${2} and %s",
		"Waiting for the new API: 100% of $1":            "Waiting for the new API: 100% of $1",
	} {
		if got := chinese().say(sentence); got != want {
			t.Errorf("say(%q) = %q, want %q", sentence, got, want)
		}
		if got := english.say(sentence); got != sentence {
			t.Errorf("in English, say(%q) = %q", sentence, got)
		}
	}
}
