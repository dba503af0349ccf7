package dashboard

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"time"

	"yomp/internal/model"
	"yomp/internal/view"
)

// away is how long Home must go unseen for the next look to count as a new one.
const away = 30 * model.Minute

// lastLook is when the owner last left Home, as this browser remembers. A reload does not move it.
func (v *visit) lastLook() model.Time {
	now := model.At(time.Now())
	since, seen := now.Add(-model.Day), now
	_, _ = fmt.Sscanf(v.cookie("looked"), "%d-%d", &since, &seen) // a first visit keeps the defaults
	if now.Sub(seen) > away {
		return seen
	}
	return since
}

type homePage struct {
	Since    model.Time
	Done     int64
	More     bool
	Spent    []Figure
	Landed   []landing
	Asking   []*goal // those with open Gates
	Troubled []*goal // those that need the owner for another reason
	Groups   []group
	Empty    bool
}

type landing struct {
	*model.Todo
	Goal *goal
}

type group struct {
	State view.State
	Goals []*goal
}

func home(v *visit) error {
	now := model.At(time.Now())
	seen := v.Form.Get("do") == "seen"
	if seen {
		v.since = now
	}
	http.SetCookie(v.w, &http.Cookie{Name: "yomp-looked", Value: fmt.Sprintf("%d-%d", v.since, now), Path: "/", MaxAge: 400 * 24 * 3600, HttpOnly: true, SameSite: http.SameSiteStrictMode})
	if seen {
		return v.redirect("/")
	}
	var goals []*goal
	for _, p := range v.Projects {
		goals = append(goals, p.Goals...)
	}
	slices.SortStableFunc(goals, func(a, b *goal) int { return cmp.Compare(b.Goal.UpdatedAt, a.Goal.UpdatedAt) })
	page := homePage{Since: v.since, Empty: len(goals) == 0 && !slices.ContainsFunc(v.Projects, func(p *project) bool { return p.Failure != nil })}
	page.sumUp(goals)
	for _, state := range []view.State{view.Running, view.Queued, view.Watching, view.Scheduled, view.Idle, view.Stopped, view.Done} {
		if in := slices.DeleteFunc(slices.Clone(goals), func(g *goal) bool { return g.State != state }); len(in) > 0 {
			page.Groups = append(page.Groups, group{state, in})
		}
	}
	return v.draw("home", v.t("Home"), page)
}

func (page *homePage) sumUp(goals []*goal) {
	const shown = 8
	var total model.Spend
	var unpriced, running bool
	for _, g := range goals {
		page.Done, page.More = page.Done+g.Lately.Done, page.More || g.Lately.More
		if spent := g.Lately.Spent; spent.Tally() != (model.Tally{}) || g.Todos.Running > 0 {
			total, unpriced, running = total.Plus(spent), unpriced || spent.USD == nil, running || g.Todos.Running > 0
		}
		for _, todo := range g.Finished {
			if todo.FinishedAt > page.Since {
				page.Landed = append(page.Landed, landing{todo, g})
			}
		}
		if g.OpenGates() > 0 {
			page.Asking = append(page.Asking, g)
		}
		if g.State == view.NeedsYou && (g.OpenGates() == 0 || g.Goal.Trouble != "") {
			page.Troubled = append(page.Troubled, g)
		}
	}
	page.Spent = figures(total.Shown(running))[:3]
	page.Spent[2].Least = page.Spent[2].Least || unpriced
	slices.SortStableFunc(page.Landed, func(a, b landing) int { return cmp.Compare(b.FinishedAt, a.FinishedAt) })
	page.Landed = page.Landed[:min(len(page.Landed), shown)]
}
