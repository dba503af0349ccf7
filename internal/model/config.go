package model

// Config says how work is run. Every field is optional, so that layers can be
// laid over each other: default, machine, Goal, flag.
type Config struct {
	Host           []string  `json:"host,omitzero" enum:"codex,claude,pi,acp,command" help:"codex, claude, pi, acp or command; several take the workers in turn (default: the first that is ready)"`
	AgentCommand   *string   `json:"agent_cmd,omitzero" help:"shell command to run as the agent, with the brief on standard input; for acp, the one that starts it"`
	Model          *string   `json:"model,omitzero" help:"model for the host to use (default: the host's own choice)"`
	Workers        *int64    `json:"workers,omitzero" help:"Todos to work on at once (default 1)"`
	Setup          *string   `json:"setup,omitzero" help:"shell command that prepares a worktree; \"\" for none (default: from the lockfile)"`
	Network        *bool     `json:"network,omitzero" help:"open the network where the host's sandbox closes it"`
	AllowWrite     []string  `json:"allow_write,omitzero" help:"a further folder that agents, checks and set-up may write"`
	TurnTimeout    *Duration `json:"turn_timeout,omitzero" help:"longest Turn (default 60m)"`
	SilenceTimeout *Duration `json:"silence_timeout,omitzero" help:"longest time with no sign of life from the host (default 15m)"`
	Reserve        *int64    `json:"reserve,omitzero" help:"percent of a subscription's window to leave for you (default 0)"`
	Notify         []string  `json:"notify,omitzero" help:"where Gates, stops and finishes go: a URL, slack:URL, ntfy:URL, command:CMD or desktop"`
	KeepAwake      *bool     `json:"keep_awake,omitzero" help:"keep the machine awake while a Turn runs (default true)"`
	Explore        *string   `json:"explore,omitzero" enum:"off,evidence,planning" help:"what briefs tell of the Goal's record: off, evidence for its findings and dead ends, or planning for next experiments too (default off)"`
	Delivery
}

// Delivery says how briefs reach an attached agent.
type Delivery struct {
	ContextDelivery *string `json:"context_delivery,omitzero" enum:"on,off" tool:"-" help:"off gives an attached agent each brief whole, with no references or deltas (default on)"`
}

// OneHost is the flags that choose a single host. A command with no host means the command host.
func OneHost(host string, agentCommand, model *string) Config {
	flags := Config{AgentCommand: agentCommand, Model: model}
	if host != "" {
		flags.Host = []string{host}
	} else if agentCommand != nil {
		flags.Host = []string{"command"}
	}
	return flags
}
