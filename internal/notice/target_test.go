package notice

import (
	"encoding/json"
	"mime"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"yomp/internal/model"
)

func TestRedact(t *testing.T) {
	for target, want := range map[string]string{
		"https://me:secret@example.com:8443/secret?k=secret#secret": "https://example.com:8443/…",
		"https://hooks.slack.com/services/secret":                   "slack:https://hooks.slack.com/…",
		"https://ntfy.sh/secret":                                    "ntfy:https://ntfy.sh/…",
		"ntfy:http://example.com/secret":                            "ntfy:http://example.com/…",
		"command:/usr/bin/curl -u secret":                           "command:curl …",
		"command:TOKEN='secret secret' curl":                        "command:…",
		"command:true;secret":                                       "command:…",
		"desktop":                                                   "desktop",
	} {
		if got, err := Redact(target), Validate(target); got != want || err != nil {
			t.Errorf("%s: %q, %v", target, got, err)
		}
	}
}

func TestInvalidTargetsAreRefusedUnquoted(t *testing.T) {
	for _, target := range []string{"", "secret", "ftp://secret", "slack:secret", "https:///secret", "https://a/secret b",
		"https://a:secret", "https://ntfy.sh/", "command: ", "desktop:secret"} {
		err := Validate(target)
		if !model.Is(err, model.Invalid) || model.AsError(err).Next == "" || strings.Contains(err.Error()+Redact(target), "secret") {
			t.Errorf("%q: %v", target, err)
		}
	}
}

const awkward = "-x <!channel> & \"$(echo no)\" \\n\nPriority: 5 可以吗"

func TestSlackAndNtfyGetPlainText(t *testing.T) {
	inWorld(t, func(w *world) {
		toSlack, toNtfy := w.hook(nil), w.hook(nil)
		w.ask(awkward)
		w.deliver(0, "slack:"+toSlack.URL, "ntfy:"+toNtfy.URL+"/topic")
		message := slackMessage{Markdown: true, LinkNames: true}
		w.check(json.Unmarshal([]byte(toSlack.requests()[0].body), &message))
		if !strings.Contains(message.Text, "&lt;!channel&gt; &amp;") || message.Markdown || message.LinkNames {
			w.Errorf("Slack got %+v", message)
		}
		if got := toNtfy.requests()[0]; !strings.HasPrefix(got.body, awkward+"\n\nyomp gate approve ") || got.header.Get("Title") != "yomp: g needs an answer" {
			w.Errorf("ntfy got %+v", got)
		}
	})
	header, _ := encode(ntfy, &Notice{Title: awkward})
	if title, _ := new(mime.WordDecoder).DecodeHeader(header.Get("Title")); title != awkward || strings.ContainsAny(header.Get("Title"), "\n可") {
		t.Errorf("title %q", header.Get("Title"))
	}
}

func TestACommandIsRetriedUntilItSucceeds(t *testing.T) {
	inWorld(t, func(w *world) {
		out := filepath.Join(w.TempDir(), "out")
		w.Setenv("OUT", out)
		w.Setenv("YOMP_TURN_ID", "inherited")
		target := `command:test -e "$OUT" || { : secret >"$OUT"; exit 7; }; { cat; printf %s "$YOMP_AGENT_ID$YOMP_TURN_ID $YOMP_NOTICE_TEXT"; } >>"$OUT"`
		w.ask(awkward)
		retryAt, failures := w.deliver(1, target)
		if !strings.Contains(failures[0], "status 7") || strings.Contains(failures[0], "secret") {
			w.Error(failures)
		}
		w.now.Store(int64(retryAt))
		w.deliver(0, target)
		written, err := os.ReadFile(out)
		w.check(err)
		input, variables, _ := strings.Cut(string(written), "\n")
		var got Notice
		if w.check(json.Unmarshal([]byte(input), &got)); got.Text != awkward || variables != "notice "+awkward {
			w.Errorf("the command got %s", written)
		}
	})
}

func TestDesktopTextIsNeverScript(t *testing.T) {
	n := &Notice{Title: "title", Text: awkward}
	if args := desktopArgs("darwin", n); !slices.Equal(args[len(args)-3:], []string{"--", "title", awkward}) {
		t.Errorf("macOS: %q", args)
	}
	if args := desktopArgs("windows", n); !slices.Equal(args, desktopArgs("windows", &Notice{})) {
		t.Errorf("Windows: %q", args)
	}
	if runtime.GOOS != "linux" {
		return
	}
	inWorld(t, func(w *world) {
		dir := w.TempDir()
		w.Setenv("PATH", dir)
		w.ask(`<b>a\n`)
		retryAt, _ := w.deliver(1, "desktop")
		program := filepath.Join(dir, "notify-send")
		w.check(os.WriteFile(program, []byte("#!/bin/sh\nprintf '%s|' \"$@\" >\"$0.args\"\n"), 0o700))
		w.now.Store(int64(retryAt))
		w.deliver(0, "desktop")
		if args, _ := os.ReadFile(program + ".args"); !strings.HasPrefix(string(args), `--app-name=yomp|--|yomp: g needs an answer|&lt;b&gt;a\\n`) {
			w.Errorf("notify-send got %s", args)
		}
	})
}
