package confine

import (
	"fmt"
	"slices"
)

const sandboxExec = "/usr/bin/sandbox-exec"

const profileStart = `(version 1)
(allow default)
(deny file-write*)
(allow file-write* (regex #"^/dev/(null|zero|u?random|tty|ttys[0-9]+|ptmx|dtracehelper|stdout|stderr|fd/[0-9]+)$"))
`

// seatbelt is the command line for macOS, in whose profiles the last rule that
// matches decides. Paths are parameters, so no name can alter the profile.
func (rs rules) seatbelt(hidden, args []string) []string {
	profile, options := []byte(profileStart), []string{sandboxExec}
	for i, r := range rs {
		verdict := "deny"
		if r.writable {
			verdict = "allow"
		}
		profile = fmt.Appendf(profile, "(%s file-write* (subpath (param \"P%d\")))\n", verdict, i)
		options = append(options, "-D", fmt.Sprintf("P%d=%s", i, r.path))
	}
	for i, path := range hidden {
		profile = fmt.Appendf(profile, "(deny file-read* (subpath (param \"H%d\")))\n", i)
		options = append(options, "-D", fmt.Sprintf("H%d=%s", i, path))
	}
	return slices.Concat(options, []string{"-p", string(profile), "--"}, args)
}
