package notice

import (
	"context"
	"unicode/utf8"

	"yomp/internal/effect"
	"yomp/internal/model"
)

// Split cuts a report into what a target takes at once. Past these sizes ntfy makes a file of a message, and Slack cuts it.
func Split(target, text string) []string {
	switch t, _ := parse(target); t.channel {
	case ntfy:
		return model.Split(text, 4000, utf8.RuneLen)
	case slack:
		return model.Split(text, 30_000, func(r rune) int { return len(escapeMarkup(string(r))) })
	}
	return []string{text}
}

// SendReport hands one part of a report to a target. The cause is that of any other outcome than done.
func SendReport(ctx context.Context, target string, n Notice) (outcome effect.Outcome, cause string) {
	t, err := parse(target)
	if err != nil {
		return effect.NotDone, "its target is not valid"
	}
	if n.Kind = "report"; t.channel == desktop {
		n.Text = model.Shorten(n.Text, longestText)
	}
	sent := t.send(ctx, &n)
	return sent.outcome, sent.cause
}
