package demo

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"yomp/internal/app"
	"yomp/internal/attached"
	"yomp/internal/config"
	"yomp/internal/host"
	"yomp/internal/kernel"
	"yomp/internal/model"
	"yomp/internal/op"
	"yomp/internal/proc"
)

// scene is one Todo of the longer demo, and how the scripted agent does it.
type scene struct {
	key, title, after, check string
	question                 string // it asks the owner this first
	file, content, words     string
}

var scenes = []scene{
	{key: "price", title: "Print cents and refunds correctly", check: "sh test.sh"},
	{
		key: "tax", title: "Add sales tax", check: `. ./tax.sh && [ "$(tax 1000)" = 82 ]`, file: "tax.sh", words: "Added tax at 8.25%, rounded down.",
		content: "# tax CENTS prints the sales tax on an amount, in cents.\ntax() {\n  echo $(($1 * 825 / 10000))\n}\n",
	},
	{
		key: "discount", title: "Support discount codes", check: `. ./discount.sh && [ "$(discount 1000 WELCOME)" = 900 ]`, file: "discount.sh", words: "WELCOME takes 10% off.",
		question: "Old receipts accept the code SAVE50, which takes half off and never expires. May I drop it?",
		content:  "# discount CENTS CODE prints the amount that is left to pay.\ndiscount() {\n  case $2 in\n  WELCOME) echo $(($1 * 9 / 10)) ;;\n  *) echo \"$1\" ;;\n  esac\n}\n",
	},
	{
		key: "receipt", title: "Print a receipt", after: `"price","tax"`, check: `sh receipt.sh 1000 | grep -q 10.82`, file: "receipt.sh", words: "The receipt shows the subtotal, the tax and the total.",
		content: ". ./price.sh\n. ./tax.sh\necho \"Subtotal $(price \"$1\")\"\necho \"Tax      $(price \"$(tax \"$1\")\")\"\necho \"Total    $(price $(($1 + $(tax \"$1\"))))\"\n",
	},
	{
		key: "guide", title: "Write the guide for cashiers", after: `"receipt","discount"`, file: "GUIDE.md", words: "Wrote GUIDE.md. No check can prove prose, so it needs a review.",
		content: "# At the till\n\n1. Add up the items, in cents.\n2. Ask for a discount code.\n3. Print the receipt with `sh receipt.sh CENTS`.\n",
	},
}

// Stage makes a sample project with a Goal that is ready for serve, and the scripted agent to run it.
func Stage(ctx context.Context, dir string) (app.Project, host.Host, error) {
	repo, err := sampleRepo(dir)
	if err != nil {
		return app.Project{}, nil, err
	}
	// The settings page must not change the user's own machine, nor its notices hear of the demo.
	config.Relocate(filepath.Join(dir, "settings"))
	project := app.Open(app.Place{Cwd: repo.Root}, filepath.Join(dir, "state"))
	var plan strings.Builder
	for _, s := range scenes {
		fmt.Fprintf(&plan, `{"key":%q,"title":%q,"check":%q,"after":[%s]}`+"\n", s.key, s.title, s.check, s.after)
	}
	owner := model.Actor{GoalID: "receipts"}
	_, _, err = app.Ask[kernel.OneGoal](ctx, project.Env, owner, "goal create", url.Values{
		"objective": {"Print correct receipts, with tax and discounts"}, "max_usd": {"5"}, "max_turns": {"20"}, "review_every": {"0"},
	})
	if err == nil {
		_, _, err = app.Ask[kernel.Added](ctx, project.Env, owner, "todo add", url.Values{"file": {plan.String()}})
	}
	if err == nil {
		_, _, err = app.Ask[kernel.OneGoal](ctx, project.Env, owner, "goal start", url.Values{"workers": {"2"}})
	}
	return project, player{env: project.Env}, err
}

// player plays the scenes, slowly enough to watch. For any other Todo it writes a note.
type player struct {
	agent
	env op.Env
}

func (p player) Run(ctx context.Context, launch host.Launch, observe func(host.Event)) (result host.Result) {
	by := model.Actor{TurnID: proc.Getenv(launch.Env, "YOMP_TURN_ID")}
	tokens := model.Tokens{}
	step := func(activity string) {
		tokens = tokens.Plus(model.Tokens{Input: 1900, CacheRead: 14_000, Output: 420})
		result.Usage = model.Usage{Tokens: new(tokens), USD: new(float64(tokens.Total()) * 2.5e-6)}
		fmt.Fprintln(launch.Log, activity)
		observe(host.Event{Activity: activity, Usage: new(result.Usage)})
		select {
		case <-ctx.Done():
		case <-time.After(900 * time.Millisecond):
		}
	}
	step("reading the brief")
	step("ls && git log --oneline")
	var err error
	switch s := sceneOf(launch.Brief); {
	case ctx.Err() != nil:
		result.Failure = &host.Failure{Class: host.Stopped}
	case proc.Getenv(launch.Env, "YOMP_TODO_KIND") == string(model.Review):
		_, _, err = app.Ask[attached.Receipt](ctx, p.env, by, "done", url.Values{"verdict": {"accept"}, "note": {"It does what the Todo asks."}})
	case launch.ReadOnly:
		err = p.replan(ctx, by, launch.Brief)
	case s.question != "" && !strings.Contains(launch.Brief, "APPROVED"):
		result.Message = "I need the owner's answer first."
		_, _, err = app.Ask[kernel.OneGate](ctx, p.env, by, "gate open", url.Values{"question": {s.question}})
	default:
		step("editing " + s.file)
		result.Message, err = s.words, os.WriteFile(filepath.Join(launch.Dir, s.file), []byte(s.content), 0o600)
		step(s.words)
	}
	if err != nil {
		result.Failure = &host.Failure{Class: host.Crashed, Message: err.Error()}
	}
	return result
}

func sceneOf(brief string) scene {
	for _, s := range scenes {
		if !strings.Contains(brief, ")\n"+s.title) {
			continue
		}
		if s.key == "price" {
			s.file = "price.sh"
			s.content, s.words = priceFix(brief)
		}
		if strings.Contains(brief, keepIt) {
			s.question, s.content = "", strings.Replace(s.content, "  *)", "  SAVE50) echo $(($1 / 2)) ;;\n  *)", 1)
		}
		return s
	}
	return scene{file: "NOTE-" + model.NewID() + ".md", content: "The demo's agent follows a script, so this note is all that it can do.\n", words: "Wrote a note."}
}

const keepIt = ", and keep SAVE50"

// replan follows a rejection with a successor, and otherwise keeps the plan.
func (p player) replan(ctx context.Context, by model.Actor, brief string) (err error) {
	decision := "keep"
	if _, rest, rejected := strings.Cut(brief, "## Rejected as it stands ("); rejected {
		id, _, _ := strings.Cut(rest, ")")
		decision = "switch"
		_, _, err = app.Ask[kernel.Succession](ctx, p.env, by, "todo supersede", url.Values{"todo_id": {id}, "title": {"Support discount codes" + keepIt}})
	}
	if err == nil {
		_, _, err = app.Ask[attached.Receipt](ctx, p.env, by, "done", url.Values{
			"decision": {decision}, "reason": {"It follows the owner's wishes."}, "evidence": {"The owner's answers."}, "next_probe": {"The next Todo's check."},
		})
	}
	return err
}

// Talk implements host.Talker: whatever it is asked, it says what it is, a word at a time.
func (player) Talk(ctx context.Context, _ host.Launch, _ host.Talk, observe func(host.Event)) host.Result {
	const words = "I am the demo's scripted agent, so I cannot read your message. A real host would answer from the project, propose Todos for you to confirm, and hand work to other Agents."
	for word := range strings.SplitAfterSeq(words, " ") {
		observe(host.Event{Text: word})
		select {
		case <-ctx.Done():
			return host.Result{Failure: &host.Failure{Class: host.Stopped}}
		case <-time.After(60 * time.Millisecond):
		}
	}
	return host.Result{Message: words}
}
