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
func (rs rules) seatbelt(args []string) []string {
	profile, options := []byte(profileStart), []string{sandboxExec}
	for i, r := range rs {
		verdict := "deny"
		if r.writable {
			verdict = "allow"
		}
		profile = fmt.Appendf(profile, "(%s file-write* (subpath (param \"P%d\")))\n", verdict, i)
		options = append(options, "-D", fmt.Sprintf("P%d=%s", i, r.path))
	}
	return slices.Concat(options, []string{"-p", string(profile), "--"}, args)
}
