package runner

import (
	"yomp/internal/config"
	"yomp/internal/kernel"
	"yomp/internal/model"
	"yomp/internal/op"
	"yomp/internal/store"
)

// Ops are the operations on runs and on their Effects.
func Ops(sends Sends) []op.Op {
	return append(sends.effectOps(),
		op.Write(op.Spec{
			Name: "goal start", OwnerOnly: true, Summary: "Hand a Goal to serve, which keeps a runner on it",
			Help: "It takes the arguments of run, and returns at once. While yomp serve or yomp dashboard is up, the Goal runs whenever it has work. " +
				"It also resumes a stopped Goal, and tries again after a run has failed.",
			Example: "yomp goal start\nyomp goal start \"add a --json flag\" --host claude --max-usd 5",
		}, startGoal),
		op.Look(op.Spec{
			Name: "host list", OwnerOnly: true, Summary: "Show which hosts are ready, and who each would bill",
			Help: "It asks no model anything.", Example: "yomp host list\nyomp host list --host claude",
		}, listHosts),
	)
}

func startGoal(tx *store.Tx, by model.Actor, in Order) (kernel.OneGoal, error) {
	if err := admissible(by, &in); err != nil {
		return kernel.OneGoal{}, err
	}
	b, _, err := openGoal(tx, by, in)
	if err != nil {
		return kernel.OneGoal{}, err
	}
	b.Goal.Config = remember(b.Goal.Config, in.Config)
	b.Serve()
	return kernel.OneGoal{Goal: b.Goal}, nil
}

// HostList is the result of `host list`.
type HostList struct {
	Hosts []HostReport `json:"hosts"`
}

// HostReport is a host that is ready, or why it is not.
type HostReport struct {
	Host    string       `json:"host"`
	Program string       `json:"program,omitempty"`
	Billing string       `json:"billing,omitempty"`
	Sandbox string       `json:"sandbox,omitempty"`
	Priced  bool         `json:"reports_usd"`
	Used    bool         `json:"used"` // by a run: all that were named, or else the first that is ready
	Error   *model.Error `json:"error,omitempty"`

	probed probed
}

// Refusal is why a run on this ready host would not start under a Goal's limits and settings, or nil.
func (h HostReport) Refusal(limits model.Limits, settings config.Resolved) error {
	return measurable(h.probed, limits, settings).Err()
}

type hostsInput struct {
	Host         []string `json:"host" enum:"codex,claude,pi,acp,command" help:"only this host (default: the machine's setting, or codex, claude and pi)"`
	AgentCommand *string  `json:"agent_cmd" help:"the command, for the command and acp hosts"`
}

func listHosts(call *op.Call, in hostsInput) (list HostList, err error) {
	order := Order{Config: model.Config{Host: in.Host, AgentCommand: in.AgentCommand}}
	if err := admissible(call.By, &order); err != nil {
		return list, err
	}
	r := &runner{World: World{Env: call.Env}}
	if r.settings, err = config.Resolve(order.Config, model.Config{}); err != nil {
		return list, err
	}
	names := r.settings.Host
	if len(names) == 0 {
		names = usualHosts
	}
	ready := 0
	for _, name := range names {
		info, err := r.hostNamed(name).Probe(call.Context, r.environ())
		if err != nil {
			list.Hosts = append(list.Hosts, HostReport{Host: name, Error: model.AsError(err)})
			continue
		}
		ready++
		list.Hosts = append(list.Hosts, HostReport{name, info.Program, info.Billing, info.Sandbox, info.Priced, ready == 1, nil, probed{name, info}})
	}
	for i := range r.settings.Host {
		list.Hosts[i].Used = ready == len(names)
	}
	return list, nil
}
