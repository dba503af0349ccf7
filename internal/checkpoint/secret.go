package checkpoint

import (
	"bytes"
	"cmp"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
)

const mark = "[redacted]"

// shapes are what credentials look like. Each starts with a literal, which keeps the search fast,
// and takes no quote or lone backslash, which keeps JSON valid. Its one group is the secret.
var shapes = sync.OnceValue(func() (all []*regexp.Regexp) {
	for _, token := range []string{
		`sk-[\w-]{20,}`, `sk_live_\w{20,}`, `gh[pousr]_\w{30,}`, `github_pat_\w{30,}`, `glpat-[\w-]{20,}`, `xox[abeprs]-[\w-]{20,}`,
		`AKIA[A-Z0-9]{16}\b`, `ASIA[A-Z0-9]{16}\b`, `AIza[\w-]{35}\b`, `npm_[A-Za-z0-9]{36}\b`, `hf_[A-Za-z0-9]{30,}`, `eyJ[\w-]{10,}\.eyJ[\w-]{10,}\.[\w-]{10,}`,
	} {
		all = append(all, regexp.MustCompile("("+token+")"))
	}
	const value = `([\w+/.~-]{12,}=*)`
	for _, setting := range []string{
		`-----BEGIN [A-Z ]*PRIVATE KEY(?: BLOCK)?-----((?:[\w\s+/=:,.-]|\\+[nrt]){40,})`,
		`://[^\s/:@"\\]+:([^\s/@"\\$\[{<][^\s/@"\\]*)@`, `hooks\.slack\.com/services/([\w/]{20,})`, `Bearer ([\w+/.~-]{20,}=*)`,
		`_token\\*": ?\\*"` + value, `_KEY=(?:\\*["'])?` + value, `TOKEN=(?:\\*["'])?` + value, `SECRET=(?:\\*["'])?` + value,
		`PASSWORD=(?:\\*["'])?([^\s"'\\$\[{<][^\s"'\\]{5,})`,
	} {
		all = append(all, regexp.MustCompile(setting))
	}
	return all
})

// secrets are the values that are known to be secret here.
type secrets [][]byte

// knownSecrets gathers those of the environment, of the database's address and of some targets for notices.
func knownSecrets(databaseURL string, targets []string) (known secrets) {
	var values []string
	for _, variable := range os.Environ() {
		name, value, _ := strings.Cut(variable, "=")
		named := slices.ContainsFunc([]string{"KEY", "TOKEN", "SECRET", "PASSWORD"}, func(ending string) bool { return strings.HasSuffix(name, ending) })
		if named && !filepath.IsAbs(value) {
			values = append(values, value)
		}
	}
	if address, err := url.Parse(databaseURL); err == nil {
		password, _ := address.User.Password()
		values = append(values, password, address.Query().Get("password"))
	}
	for _, target := range targets {
		if i := strings.Index(target, "http"); i >= 0 && strings.Contains(target, "://") {
			values = append(values, strings.Trim(strings.Fields(target[i:])[0], `"'`))
		}
	}
	for _, value := range values {
		// A short one may be an ordinary word, or a number that JSON holds bare.
		if len(value) >= 12 && strings.Trim(value, "0123456789") != "" {
			escaped := bytes.TrimSpace(encode(value))
			if known = append(known, escaped[1:len(escaped)-1]); len(escaped)-2 != len(value) {
				known = append(known, []byte(value))
			}
		}
	}
	return known
}

// find gives where each secret starts and ends, in order. They may overlap.
func (s secrets) find(text []byte) (places [][2]int) {
	for _, value := range s {
		for from := 0; ; from += len(value) {
			i := bytes.Index(text[from:], value)
			if from += i; i < 0 {
				break
			}
			places = append(places, [2]int{from, from + len(value)})
		}
	}
	for _, shape := range shapes() {
		for _, m := range shape.FindAllSubmatchIndex(text, -1) {
			if m[2] > m[0] || !midWord(text[:m[0]]) {
				places = append(places, [2]int{m[2], m[3]})
			}
		}
	}
	slices.SortFunc(places, func(a, b [2]int) int { return cmp.Or(a[0]-b[0], b[1]-a[1]) })
	return places
}

// midWord tells the end of "task" from the start of "sk-", and passes over chance matches in base64.
func midWord(before []byte) bool {
	n := len(before)
	if n == 0 || n > 1 && before[n-2] == '\\' && strings.IndexByte("nrt", before[n-1]) >= 0 {
		return false
	}
	c := before[n-1]
	return c == '_' || c == '-' || '0' <= c && c <= '9' || 'a' <= c|0x20 && c|0x20 <= 'z'
}

func (s secrets) redact(text []byte) (clean []byte, count int) {
	done := 0
	for _, place := range s.find(text) {
		if place[0] >= done {
			clean, count = append(append(clean, text[done:place[0]]...), mark...), count+1
		}
		done = max(done, place[1])
	}
	return append(clean, text[done:]...), count
}

// loginFile reports whether a path is one in which a host or a usual tool keeps a login.
func loginFile(name string) bool {
	return slices.ContainsFunc([]string{
		".codex/auth.json", ".claude/.credentials.json", ".claude.json", "agent/auth.json", "oauth_creds.json",
		".netrc", ".pgpass", ".git-credentials", ".aws/credentials", "id_rsa", "id_ecdsa", "id_ed25519",
	}, func(ending string) bool { return strings.HasSuffix(path.Join("/", name), "/"+ending) })
}
