package notice

import (
	"crypto/sha256"
	"encoding/hex"
	"net/url"
	"path"
	"strings"
	"unicode"

	"yomp/internal/model"
)

// channel is how a target is reached.
type channel string

const (
	webhook channel = "webhook"
	slack   channel = "slack"
	ntfy    channel = "ntfy"
	command channel = "command"
	desktop channel = "desktop"
)

// target is where notices go. Its address is a secret: it is never stored or shown.
type target struct {
	channel channel
	address string // a URL or a shell line
	shown   string
}

// Validate refuses a target that is not well formed. The error does not quote it.
func Validate(target string) error {
	_, err := parse(target)
	return err
}

// Redact names a target without its secrets: a URL's host, or a command's program.
func Redact(target string) string {
	t, err := parse(target)
	if err != nil {
		return "(invalid target)"
	}
	return t.shown
}

func parse(text string) (target, error) {
	text = strings.TrimSpace(text)
	prefix, rest, _ := strings.Cut(text, ":")
	rest = strings.TrimSpace(rest)
	switch via := channel(strings.ToLower(prefix)); {
	case text == string(desktop):
		return target{channel: desktop, shown: text}, nil
	case via == command:
		return parseCommand(rest)
	case via == slack || via == ntfy:
		return parseURL(via, rest)
	case via == "http" || via == "https":
		return parseURL(webhook, text)
	}
	return target{}, model.Errorf(model.Invalid, "That is not a target for notices.").
		Then("Give an http(s) URL, slack:URL, ntfy:URL, command:SHELL LINE or desktop.")
}

func parseURL(via channel, address string) (target, error) {
	u, err := url.Parse(address)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" || strings.ContainsFunc(address, unicode.IsSpace) {
		return target{}, model.Errorf(model.Invalid, "The %s target has no valid URL.", via).
			Then("Write it like https://example.com/hook, with spaces and special characters percent-encoded.")
	}
	if via == webhook {
		switch strings.ToLower(u.Hostname()) {
		case "hooks.slack.com":
			via = slack
		case "ntfy.sh":
			via = ntfy
		}
	}
	if via == ntfy && strings.Trim(u.Path, "/") == "" {
		return target{}, model.Errorf(model.Invalid, "The ntfy target names no topic.").Then("Write it like https://ntfy.sh/TOPIC.")
	}
	shown := u.Scheme + "://" + u.Host + "/…"
	if via != webhook {
		shown = string(via) + ":" + shown
	}
	return target{via, address, shown}, nil
}

func parseCommand(line string) (target, error) {
	if line == "" || strings.ContainsRune(line, 0) {
		return target{}, model.Errorf(model.Invalid, "The command target has no shell line to run.").Then("Write it like command:./notify.sh.")
	}
	// A first word that is more than a path, such as TOKEN=x, may be a secret.
	program, shown := strings.Fields(line)[0], "command:…"
	if !strings.ContainsFunc(program, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("-_./~", r)
	}) {
		shown = "command:" + path.Base(program) + " …"
	}
	return target{command, line, shown}, nil
}

// digest stands for the target in the store.
func (t target) digest() string {
	sum := sha256.Sum256([]byte(string(t.channel) + ":" + t.address))
	return hex.EncodeToString(sum[:6])
}
