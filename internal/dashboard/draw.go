package dashboard

import (
	"bytes"
	"html/template"
	"strings"
	"sync"

	"yomp/internal/model"
	"yomp/internal/op"
)

// drawing is what a page's template gets.
type drawing struct {
	*visit
	Title string
	Page  any
}

// inGoal gives a part of a page the address of its Goal.
type inGoal struct {
	URL string
	It  any
}

var parsed sync.Map // by language and page

// template parses a page on first use, since most commands draw none.
func (l *language) template(page string) (*template.Template, error) {
	if known, ok := parsed.Load(l.Tag + page); ok {
		return known.(*template.Template), nil
	}
	t, err := template.New("layout.html").Funcs(template.FuncMap{
		"t": l.t, "count": l.count, "say": l.say, "label": l.label, "ago": l.ago, "clock": l.clock, "span": l.span, "amount": l.amount,
		"figure": l.figure, "figures": figures, "usage": l.usage, "took": l.took, "number": number, "text": textOf, "prose": prose, "clip": clip, "plain": plain, "newID": model.NewID, "join": strings.Join,
		"zoned": l.zoned, "shares": shares, "outline": outline, "wide": func(n int) int64 { return int64(n) }, "share": l.share, "quantity": quantity, "shorten": model.Shorten, "ordinal": func(i int) int { return i + 1 },
		"in":   func(url string, it any) inGoal { return inGoal{url, it} },
		"list": func(items ...string) []string { return items },
	}).ParseFS(files, "pages/layout.html", "pages/parts.html", "pages/"+page+".html")
	if err == nil {
		parsed.Store(l.Tag+page, t)
	}
	return t, err
}

// draw sends nothing unless the whole page can be drawn.
func (v *visit) draw(page, title string, data any) error {
	t, err := v.template(page)
	var html bytes.Buffer
	if err == nil {
		err = t.Execute(&html, drawing{v, title, data})
	}
	if err == nil {
		v.w.Header().Set("Content-Type", "text/html; charset=utf-8")
		v.w.WriteHeader(v.status)
		_, _ = html.WriteTo(v.w)
	}
	return err
}

// plain spells out the characters that would hide or reorder text, as the command line does.
func plain(text string) string { return op.Escape(strings.ReplaceAll(text, "\r\n", "\n")) }

func clip(text string, limit int) string { return plain(model.Clip(text, limit)) }
