package service

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

const unitName = "yomp.service"

const unit = `# %s
[Unit]
Description=yomp's dashboard and runners
# A serve that cannot start ends as a failed unit, with the reason in the journal.
StartLimitIntervalSec=120
StartLimitBurst=5

[Service]
# The shell is there because systemd refuses a program whose own path has a quote in it.
ExecStart=/bin/sh -c 'exec "$$0" "$$@"' %s
WorkingDirectory=%%h
%sRestart=on-failure
RestartSec=5
# serve prints its token there.
StandardOutput=null
StandardError=journal
SyslogIdentifier=yomp
# serve itself stops its agents, and commits their work.
KillMode=mixed
TimeoutStopSec=%d
# An agent's test that runs out of memory is no reason to stop.
OOMPolicy=continue

[Install]
WantedBy=default.target
`

// systemd keeps serve as a user unit.
type systemd struct{ home string }

func (s systemd) file() string {
	config := os.Getenv("XDG_CONFIG_HOME")
	if !filepath.IsAbs(config) {
		config = filepath.Join(s.home, ".config")
	}
	return filepath.Join(config, "systemd", "user", unitName)
}

func (systemd) define(j job) string {
	escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "%", "%%").Replace
	var words []string
	for _, arg := range j.args() {
		words = append(words, `"`+strings.ReplaceAll(escape(arg), "$", "$$")+`"`) // only a command line expands variables
	}
	var env strings.Builder
	for _, variable := range j.env {
		fmt.Fprintf(&env, "Environment=\"%s\"\n", escape(variable))
	}
	return fmt.Sprintf(unit, j.heading(), strings.Join(words, " "), &env, stopSeconds)
}

func systemctl(ctx context.Context, args ...string) error {
	_, err := ask(ctx, append([]string{"systemctl", "--user"}, args...)...)
	return err
}

func (systemd) reach(ctx context.Context) error {
	if err := systemctl(ctx, "show", "--property=Version"); err != nil {
		return noManager("systemd", err).
			Then("Log in directly, not through su or sudo. Without systemd, have your own supervisor run yomp serve and discard its standard output, which holds the token.")
	}
	return nil
}

func (s systemd) start(ctx context.Context) error {
	// By its path, since the manager may not share this shell's XDG_CONFIG_HOME.
	if err := systemctl(ctx, "enable", s.file()); err != nil {
		return err
	}
	return systemctl(ctx, "start", unitName)
}

func (systemd) stop(ctx context.Context) error {
	// Stopping fails for a unit that was never loaded.
	if err := systemctl(ctx, "stop", unitName); err != nil && (ctx.Err() != nil || systemctl(ctx, "is-active", unitName) == nil) {
		return err
	}
	_ = systemctl(ctx, "reset-failed", unitName) // so that earlier starts do not count against the limit
	return nil
}

func (s systemd) remove(ctx context.Context) error {
	if err := systemctl(ctx, "disable", unitName); err != nil && systemctl(ctx, "is-enabled", unitName) == nil {
		return err
	}
	if err := os.RemoveAll(s.file()); err != nil {
		return err
	}
	return systemctl(ctx, "daemon-reload")
}

func (systemd) log() string { return "journalctl --user-unit yomp" }

func (systemd) notes(ctx context.Context) []string {
	if lingers, _ := ask(ctx, "loginctl", "show-user", fmt.Sprint(os.Getuid()), "--property=Linger"); lingers == "Linger=yes" {
		return nil
	}
	return []string{"It runs only while you are logged in. To keep it up from boot, run: loginctl enable-linger"}
}
