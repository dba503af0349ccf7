package dashboard

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"yomp/internal/calendar"
	"yomp/internal/model"
)

// exactly keeps a time's milliseconds.
const exactly = time.RFC3339Nano

func number(n int64) string { return model.Digits(n) }

// amount spells a quantity without its noun, and a large one in short.
func (l *language) amount(unit model.Unit, value float64) string {
	switch {
	case unit == model.UnitUSD:
		return unit.Amount(value)
	case unit == model.UnitTime:
		return l.span(model.Duration(value))
	case value >= 1e9:
		return strconv.FormatFloat(value/1e9, 'f', 2, 64) + "B"
	case value >= 1e6:
		return strconv.FormatFloat(value/1e6, 'f', 2, 64) + "M"
	}
	return number(int64(value))
}

func (l *language) span(d model.Duration) string {
	switch d = max(d, 0); {
	case d < 10*model.Second:
		return l.t("%.1fs", d.Std().Seconds())
	case d < model.Minute:
		return l.t("%ds", int64(d/model.Second))
	case d < model.Hour:
		return l.t("%dm %ds", int64(d/model.Minute), int64(d%model.Minute/model.Second))
	}
	return l.t("%dh %dm", int64(d/model.Hour), int64(d%model.Hour/model.Minute))
}

// ago places a time near the present, on either side, or else gives its date.
func (l *language) ago(at model.Time) string {
	switch past := model.At(time.Now()).Sub(at); {
	case past >= 7*model.Day, past <= -model.Hour:
		return l.clock(at)
	case past >= 2*model.Day:
		return l.t("%d days ago", int64(past/model.Day))
	case past >= model.Hour:
		return l.t("%d h ago", int64(past/model.Hour))
	case past >= model.Minute:
		return l.t("%d min ago", int64(past/model.Minute))
	case past >= 0:
		return l.t("just now")
	case past > -model.Minute:
		return l.t("within a minute")
	default:
		return l.t("in %d min", int64(-past/model.Minute))
	}
}

// clock is a time in this machine's zone.
func (l *language) clock(at model.Time) string { return l.dated(at.Std().Local()) }

// zoned is a time in a schedule's zone.
func (l *language) zoned(at model.Time, zone string) string { return l.dated(calendar.Local(at, zone)) }

func (l *language) dated(local time.Time) string {
	if local.Year() != time.Now().Year() {
		return local.Format(l.t("2 Jan 2006, 15:04"))
	}
	return local.Format(l.t("2 Jan, 15:04"))
}

// phrase is a piece of a sentence: plain words, a command or a time.
type phrase struct {
	Text string
	Code bool
	At   model.Time
}

var special = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile("`[^`\n]+`|\\d{4}-\\d\\d-\\d\\dT\\d\\d:\\d\\d:\\d\\dZ")
})

func prose(sentence string) (phrases []phrase) {
	sentence, rest := plain(sentence), 0
	for _, span := range special().FindAllStringIndex(sentence, -1) {
		found := phrase{Text: sentence[span[0]:span[1]]}
		if found.At.UnmarshalText([]byte(found.Text)) != nil {
			found.Text, found.Code = strings.Trim(found.Text, "`"), true
		}
		phrases, rest = append(phrases, phrase{Text: sentence[rest:span[0]]}, found), span[1]
	}
	return append(phrases, phrase{Text: sentence[rest:]})
}

// Figure is one amount of a spend.
type Figure struct {
	Unit  model.Unit
	Value *float64 // nil is unknown
	Least bool     // some Turns did not report theirs
}

func figures(spent model.Spend) []Figure {
	var tokens *float64
	if spent.Tokens != nil {
		tokens = new(float64(*spent.Tokens))
	}
	return []Figure{
		{model.UnitTurns, new(float64(spent.Turns)), false}, {model.UnitTokens, tokens, spent.Unmeasured > 0},
		{model.UnitUSD, spent.USD, spent.Unmeasured > 0}, {model.UnitTime, new(float64(spent.Time)), false},
	}
}

// figure never draws an unknown amount as zero.
func (l *language) figure(f Figure) string {
	switch {
	case f.Value == nil:
		return l.t("unknown")
	case f.Least:
		return "≥ " + l.amount(f.Unit, *f.Value)
	}
	return l.amount(f.Unit, *f.Value)
}

// usage is what one Turn cost.
func (l *language) usage(u model.Usage) string {
	text := l.t("tokens unknown")
	if u.Tokens != nil {
		text = l.t("%s tokens", l.amount(model.UnitTokens, float64(u.Tokens.Total())))
	}
	if u.USD != nil {
		text += " · " + l.amount(model.UnitUSD, *u.USD)
	}
	return text
}

func (l *language) took(turn *model.Turn) string { return l.span(endOf(turn).Sub(turn.StartedAt)) }

// endOf is the present for a Turn that goes on.
func endOf(turn *model.Turn) model.Time { return cmp.Or(turn.EndedAt, model.At(time.Now())) }
