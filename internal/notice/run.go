package notice

import (
	"bytes"
	"context"
	"fmt"
	"runtime"
	"strings"

	"yomp/internal/effect"
	"yomp/internal/model"
	"yomp/internal/proc"
	"yomp/internal/verify"
)

// run hands a notice to a program. Its output is dropped, since a shell's
// complaints quote the command.
func run(ctx context.Context, t target, n *Notice) result {
	args := proc.Shell(t.address)
	if t.channel == desktop {
		args = desktopArgs(runtime.GOOS, n)
	}
	code, err := proc.Run(ctx, proc.Command{Args: args, Env: environ(n), Stdin: bytes.NewReader(asJSON(n))})
	switch {
	case err != nil && code < 0:
		return result{effect.NotDone, args[0] + " could not be started"}
	case err != nil:
		return result{effect.Unknown, "it was ended before it finished"}
	case code != 0:
		return result{effect.NotDone, fmt.Sprintf("it exited with status %d", code)}
	}
	return result{outcome: effect.Done}
}

// environ makes the program an agent, so that it cannot answer the Gate that it announces.
func environ(n *Notice) []string {
	return append(verify.Environ(),
		"YOMP_AGENT_ID=notice",
		"YOMP_NOTICE_ID="+n.ID,
		"YOMP_NOTICE_KIND="+n.Kind,
		"YOMP_NOTICE_GOAL_ID="+n.GoalID,
		"YOMP_NOTICE_GATE_ID="+n.GateID,
		"YOMP_NOTICE_AT="+n.At.String(),
		"YOMP_NOTICE_TITLE="+n.Title,
		"YOMP_NOTICE_TEXT="+model.Shorten(n.Text, longestText), // a whole report would not fit
		"YOMP_NOTICE_COMMAND="+n.Command,
		"YOMP_NOTICE_ALTERNATIVE="+n.Alternative,
	)
}

// toast borrows PowerShell's application id, since Windows shows only those of installed programs.
const toast = `$ErrorActionPreference = 'Stop'; ` +
	`$toasts = [Windows.UI.Notifications.ToastNotificationManager, Windows.UI.Notifications, ContentType = WindowsRuntime]; ` +
	`$xml = $toasts::GetTemplateContent('ToastText02'); ` +
	`$lines = $xml.GetElementsByTagName('text'); ` +
	`$lines.Item(0).InnerText = $env:YOMP_NOTICE_TITLE; ` +
	`$lines.Item(1).InnerText = $env:YOMP_NOTICE_TEXT + [char]10 + $env:YOMP_NOTICE_COMMAND; ` +
	`$toasts::CreateToastNotifier('{1AC14E77-02E7-4E5D-B744-2EB1AE5198B7}\WindowsPowerShell\v1.0\powershell.exe')` +
	`.Show([Windows.UI.Notifications.ToastNotification]::new($xml))`

// desktopArgs passes the text as data, never as part of a script.
func desktopArgs(system string, n *Notice) []string {
	switch system {
	case "darwin":
		return []string{"osascript", "-e", "on run argv", "-e", "display notification (item 2 of argv) with title (item 1 of argv)",
			"-e", "end run", "--", n.Title, n.body()}
	case "windows":
		return []string{"powershell", "-NoProfile", "-NonInteractive", "-Command", toast}
	default:
		// notify-send expands backslashes in the body, and the desktop reads it as markup.
		return []string{"notify-send", "--app-name=yomp", "--", n.Title, escapeMarkup(strings.ReplaceAll(n.body(), `\`, `\\`))}
	}
}
