package serve

import (
	"errors"
	"os"
	"os/exec"
	"runtime"

	"yomp/internal/proc"
)

// chromiums can open a page in a window of its own.
var chromiums = []string{
	"google-chrome", "google-chrome-stable", "chromium", "chromium-browser", "microsoft-edge", "brave-browser",
	"/Applications/Google Chrome.app/Contents/MacOS/Google Chrome", "/Applications/Microsoft Edge.app/Contents/MacOS/Microsoft Edge",
	`C:\Program Files\Google\Chrome\Application\chrome.exe`, `C:\Program Files (x86)\Microsoft\Edge\Application\msedge.exe`,
}

// Browse opens a URL in the user's browser or, as an app, in a window of its own.
func Browse(url string, asApp bool) error {
	args := []string{"xdg-open", url}
	switch {
	case asApp:
		for _, program := range chromiums {
			if _, err := exec.LookPath(program); err == nil {
				return launch(program, "--app="+url)
			}
		}
		return errors.New("a window of its own takes Chrome, Chromium, Edge or Brave, and none was found")
	case os.Getenv("BROWSER") != "":
		args[0] = os.Getenv("BROWSER")
	case runtime.GOOS == "darwin":
		args[0] = "open"
	case runtime.GOOS == "windows":
		args = []string{"rundll32", "url.dll,FileProtocolHandler", url}
	}
	return launch(args[0], args[1:]...)
}

// launch starts a program that outlives yomp, and that Ctrl-C does not reach.
func launch(program string, args ...string) error {
	cmd := proc.Shielded(program, args...)
	err := cmd.Start()
	if err == nil {
		go func() { _ = cmd.Wait() }()
	}
	return err
}
