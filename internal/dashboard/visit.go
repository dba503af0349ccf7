package dashboard

import (
	"cmp"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"yomp/internal/app"
	"yomp/internal/fleet"
	"yomp/internal/model"
	"yomp/internal/op"
	"yomp/internal/view"
	"yomp/internal/web"
)

// visit is one request for a page. Templates see its exported fields.
type visit struct {
	*language
	Theme    string
	Version  string // of the fleet, from before anything was read
	Projects []*project
	Goal     *goal        // nil outside a Goal's pages
	Form     url.Values   // what was posted
	Problem  *model.Error // why that was refused

	site   Site
	within *project // that the address names
	w      http.ResponseWriter
	r      *http.Request
	status int
	since  model.Time
}

// project is one project's Goals, or why they cannot be read.
type project struct {
	*fleet.Project
	Goals   []*goal
	Failure *model.Error
}

type goal struct {
	view.Summary
	Project *project
	URL     string
}

func (s Site) visit(w http.ResponseWriter, r *http.Request) *visit {
	v := &visit{site: s, w: w, r: r, status: http.StatusOK, Form: url.Values{}}
	v.language = languageFor(cmp.Or(v.Query("lang"), v.cookie("lang"), r.Header.Get("Accept-Language")))
	v.Theme = v.cookie("theme")
	v.Version, _ = s.Fleet.Version()
	return v
}

func (v *visit) admit() error {
	switch {
	case !v.site.Access.Reads(v.r):
		return web.ErrNoToken
	case v.r.Method == http.MethodGet, v.r.Method == http.MethodHead:
		return nil
	case v.r.Method != http.MethodPost:
		return model.Errorf(model.Invalid, "A page takes only GET and POST.").Then("Programs use POST /api/COMMAND/PATH.")
	case v.r.ParseForm() != nil, !slices.Contains([]error{nil, http.ErrNotMultipart}, v.r.ParseMultipartForm(largestUpload)):
		return model.Errorf(model.Invalid, "The form is malformed, or too large.").Then("Go back, and shorten it.")
	case !v.site.Access.Writes(v.r):
		return web.ErrNoToken
	}
	for name, values := range v.r.PostForm {
		v.Form.Set(name, strings.TrimSpace(strings.ReplaceAll(values[0], "\r\n", "\n")))
	}
	return nil
}

// survey reads every project's Goals, for the sidebar, and finds the one that the address names.
func (v *visit) survey() error {
	v.since = v.lastLook()
	for _, p := range v.site.Fleet.Projects() {
		shown, overview := &project{Project: p}, new(view.Overview)
		err := p.Failure() // a database that is down would hold every page up
		if err == nil && p.DB.Refresh() {
			overview, _, err = app.Ask[view.Overview](v.r.Context(), p.Env, v.site.By, "overview", url.Values{"since": {v.since.Std().Format(exactly)}})
		}
		if p.ID == v.r.PathValue("project") {
			v.within = shown
		}
		if v.Projects = append(v.Projects, shown); err != nil {
			if shown.Failure = model.AsError(err); p.ID == v.r.PathValue("project") {
				return err
			}
			continue
		}
		for _, summary := range overview.Goals {
			g := &goal{summary, shown, goalURL(p, summary.Goal.ID)}
			if shown.Goals = append(shown.Goals, g); p.ID == v.r.PathValue("project") && g.Goal.ID == v.r.PathValue("goal") {
				v.Goal = g
			}
		}
	}
	if v.r.PathValue("project") != "" && v.within == nil {
		return errNoPage
	}
	if id := v.r.PathValue("goal"); id != "" && v.Goal == nil {
		return model.Errorf(model.NotFound, "There is no Goal %q.", model.Clip(id, 80)).Then("Go on from Home.")
	}
	return nil
}

func goalURL(p *fleet.Project, goalID string) string {
	return "/p/" + p.ID + "/" + url.PathEscape(goalID)
}

// Menu is the Goals that the sidebar lists: all that are unfinished, and the latest others.
func (p *project) Menu() []*goal {
	done := 0
	return slices.DeleteFunc(slices.Clone(p.Goals), func(g *goal) bool {
		if g.State == view.Done {
			done++
		}
		return g.State == view.Done && done > 3
	})
}

// OpenGates counts the questions that wait for the owner.
func (g *goal) OpenGates() int64 { return int64(len(g.Gates)) + g.GatesOmitted }

// Query reads a parameter of the address.
func (v *visit) Query(name string) string { return v.r.URL.Query().Get(name) }

// Path is the address without its parameters.
func (v *visit) Path() string { return v.r.URL.EscapedPath() }

// Tab is the part of a Goal that the page belongs to.
func (v *visit) Tab() string { return append(strings.Split(v.r.URL.Path, "/"), "", "", "", "")[4] }

// Demo reports whether a scripted agent plays every host.
func (v *visit) Demo() bool { return v.site.Fleet.Host != nil }

func (v *visit) cookie(name string) string {
	cookie, _ := v.r.Cookie("yomp-" + name)
	return model.Known(cookie).Value
}

// scope is where the page's operations run: in its Goal, in its project, or else on the machine.
func (v *visit) scope() (op.Env, model.Actor) {
	by := v.site.By
	if by.GoalID = v.r.PathValue("goal"); v.within == nil {
		return v.site.Fleet.Machine, by
	}
	return v.within.Env, by
}

// read calls an operation that changes nothing, with pairs of a field and its value. An empty value is none.
func read[Out any](v *visit, name string, pairs ...string) (*Out, error) {
	input := url.Values{}
	for pair := range slices.Chunk(pairs, 2) {
		if pair[1] != "" {
			input.Add(pair[0], pair[1])
		}
	}
	env, by := v.scope()
	out, _, err := app.Ask[Out](v.r.Context(), env, by, name, input)
	return out, err
}

// write calls an operation for a posted form: once however often it is sent, and
// only as previewed if it carries a token. If that is refused, the result is nil
// and the page is drawn again with the Problem and the draft.
func write[Out any](v *visit, env op.Env, by model.Actor, name string, input url.Values) (*Out, *op.Preview) {
	if v.Form.Get("do") == "preview" {
		input.Set("dry_run", "true")
	} else {
		input["operation_id"], input["expect"] = v.Form["operation_id"], v.Form["expect"]
	}
	out, preview, err := app.Ask[Out](v.r.Context(), env, by, name, input)
	v.refuse(err)
	v.site.Fleet.Nudge()
	return out, preview
}

// act is write, in the page's own scope.
func act[Out any](v *visit, name string, input url.Values) (*Out, *op.Preview) {
	env, by := v.scope()
	return write[Out](v, env, by, name, input)
}

func (v *visit) refuse(err error) {
	if err != nil {
		v.Problem, v.status = model.AsError(err), web.Status(err)
	}
}

// given are the named fields of the form that were filled in.
func (v *visit) given(names ...string) url.Values {
	input := url.Values{}
	for _, name := range names {
		if value := v.Form.Get(name); value != "" {
			input.Set(name, value)
		}
	}
	return input
}

func (v *visit) redirect(to string) error {
	http.Redirect(v.w, v.r, to, http.StatusSeeOther)
	return nil
}

// lines splits what a person typed as a list.
func lines(text string) (items []string) {
	for line := range strings.Lines(text) {
		if line = strings.TrimSpace(line); line != "" {
			items = append(items, line)
		}
	}
	return items
}

func without(list, others []string) []string {
	return slices.DeleteFunc(slices.Clone(list), func(item string) bool { return slices.Contains(others, item) })
}
