package demo

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	"yomp/internal/host"
	"yomp/internal/model"
)

const (
	halfFix = `# price CENTS prints an amount in dollars.
price() {
  printf '$%d.%02d\n' $(($1 / 100)) $(($1 % 100))
}
`
	wholeFix = `# price CENTS prints an amount in dollars.
price() {
  cents=${1#-}
  printf '%s$%d.%02d\n' "${1%"$cents"}" $((cents / 100)) $((cents % 100))
}
`
)

// agent stands in for a model. It claims success too early, and finishes the job
// only once its brief shows the failure.
type agent struct{ say func(string) }

func (agent) Probe(context.Context, []string) (host.Info, error) {
	return host.Info{Program: "a scripted agent, not a model", Billing: "none", Priced: true}, nil
}

func (a agent) Run(_ context.Context, launch host.Launch, _ func(host.Event)) host.Result {
	code, words := priceFix(launch.Brief)
	if err := os.WriteFile(filepath.Join(launch.Dir, "price.sh"), []byte(code), 0o600); err != nil {
		return host.Result{Failure: &host.Failure{Class: host.Crashed, Message: err.Error()}}
	}
	a.say(`  scripted agent: "` + words + `"`)
	return host.Result{Message: words, Usage: model.Usage{Tokens: &model.Tokens{}, USD: new(0.0)}}
}

func priceFix(brief string) (code, words string) {
	if strings.Contains(brief, "FAIL  price -250") {
		return wholeFix, "My brief shows that refunds still fail. Fixed the sign."
	}
	return halfFix, "Done! All tests pass."
}
