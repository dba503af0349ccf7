package service

import (
	"context"
	"fmt"
	"html"
	"os"
	"path/filepath"
	"strings"
	"time"

	"yomp/internal/model"
)

const label = "yomp.serve"

// plist names no file for standard output, where serve prints its token. launchd
// never gives up, so a serve that cannot start says why in its log once a minute.
const plist = `<?xml version="1.0" encoding="UTF-8"?>
<!-- %s -->
<plist version="1.0">
<dict>
	<key>Label</key><string>%s</string>
	<key>ProgramArguments</key>
	<array>
%s	</array>
	<key>EnvironmentVariables</key>
	<dict>
%s	</dict>
	<key>WorkingDirectory</key><string>%s</string>
	<key>StandardErrorPath</key><string>%s</string>
	<key>RunAtLoad</key><true/>
	<key>KeepAlive</key><dict><key>SuccessfulExit</key><false/></dict>
	<key>ThrottleInterval</key><integer>60</integer>
	<key>ExitTimeOut</key><integer>%d</integer>
</dict>
</plist>
`

// launchd keeps serve as a LaunchAgent.
type launchd struct{ home, stateDir string }

func domain() string { return fmt.Sprint("gui/", os.Getuid()) }

func target() string { return domain() + "/" + label }

func (l launchd) file() string {
	return filepath.Join(l.home, "Library", "LaunchAgents", label+".plist")
}

// logFile lies beside the token, where only the user can read it.
func (l launchd) logFile() string { return filepath.Join(l.stateDir, "serve", "log") }

func (l launchd) define(j job) string {
	escape := html.EscapeString // whose five entities are also XML's
	var args, env strings.Builder
	for _, arg := range j.args() {
		fmt.Fprintf(&args, "\t\t<string>%s</string>\n", escape(arg))
	}
	for _, variable := range j.env {
		name, value, _ := strings.Cut(variable, "=")
		fmt.Fprintf(&env, "\t\t<key>%s</key><string>%s</string>\n", name, escape(value))
	}
	return fmt.Sprintf(plist, j.heading(), label, &args, &env, escape(l.home), escape(l.logFile()), stopSeconds)
}

func launchctl(ctx context.Context, args ...string) error {
	_, err := ask(ctx, append([]string{"launchctl"}, args...)...)
	return err
}

func (launchd) reach(ctx context.Context) error {
	if err := launchctl(ctx, "print", domain()); err != nil {
		return noManager("launchd", err).Then("Log in at this Mac's screen as the same user, and run the command again without sudo.")
	}
	return nil
}

func (l launchd) start(ctx context.Context) error {
	if err := os.MkdirAll(filepath.Dir(l.logFile()), 0o700); err != nil {
		return err
	}
	if err := launchctl(ctx, "enable", target()); err != nil {
		return err
	}
	return launchctl(ctx, "bootstrap", domain(), l.file())
}

func (launchd) stop(ctx context.Context) error {
	_ = launchctl(ctx, "bootout", target()) // it fails if nothing is loaded, and may return before serve has ended
	if !await(ctx, (stopSeconds+5)*time.Second, func() bool { return launchctl(ctx, "print", target()) != nil }) {
		return model.Errorf(model.Failed, "The service has not stopped.").Then("See launchctl print %s, and run the same command again.", target())
	}
	return nil
}

func (l launchd) remove(context.Context) error { return os.Remove(l.file()) }

func (l launchd) log() string { return "tail " + model.ShellWord(l.logFile()) }

func (launchd) notes(context.Context) []string {
	return []string{"It runs while you are logged in at this Mac's screen."}
}
