package scripted

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"yomp/internal/proc"
	"yomp/internal/testkit"
)

// claudeModel is one that the pinned Claude Code has prices for.
const claudeModel = "claude-sonnet-5-6"

const codexConfig = `model = "gpt-6.1-sol"
model_provider = "scripted"
chatgpt_base_url = "%[1]s"

[analytics]
enabled = false

[features]
plugins = false
apps = false

[model_providers.scripted]
name = "scripted"
base_url = "%[1]s/v1"
wire_api = "responses"
env_key = "SCRIPTED_KEY"
request_max_retries = 0
stream_max_retries = 0
`

// PiPrice is what any token costs on Pi, in dollars.
const PiPrice = 2e-6

const (
	piModels = `{"providers":{"scripted":{"baseUrl":%s,"api":"anthropic-messages","apiKey":"dummy",
		"models":[{"id":"model","input":["text","image"],"cost":{"input":2,"output":2,"cacheRead":2,"cacheWrite":2}}]}}}`
	piSettings = `{"defaultProvider":"scripted","defaultModel":"model","enableInstallTelemetry":false,
		"compaction":{"keepRecentTokens":100},"retry":{"enabled":false,"provider":{"maxRetries":0}}}`

	geminiSettings = `{"security":{"auth":{"selectedType":"gemini-api-key"}},"model":{"name":"gemini-2.5-flash"},
		"general":{"enableAutoUpdate":false,"enableAutoUpdateNotification":false,"maxAttempts":1},
		"privacy":{"usageStatisticsEnabled":false},"telemetry":{"enabled":false},"tools":{"useRipgrep":false}}`
)

const dshPatch = `- id: llm-pi-ai
  config:
    providers:
      scripted: {api: anthropic-messages, baseURL: %s, apiKeyEnv: SCRIPTED_KEY, models: [{id: model, contextWindow: 128000}]}
- {id: agent-default-model, config: {provider: scripted, model: model}}
- {id: compaction-basic, config: {retainTokens: 1}}
- {id: session-title-llm, disabled: true}
`

var hosts = []string{"codex", "claude", "gemini", "pi", "dsh"}

// Env is a whole environment in which the pinned hosts that are named, as in "codex,pi",
// ask this server. It holds nothing of the user's: no login, no variable, no other host.
// Each call makes a new HOME, so launches that share a thread must share one Env.
// The PATH has the usual tools, and any further programs that are named.
func (s *Server) Env(t testing.TB, names string, programs ...string) []string {
	t.Helper()
	testkit.Need(t, append([]string{"node", "git"}, programs...)...)

	root := testkit.ShortTempDir(t) // the hosts put sockets here
	home, bin := folder(t, root, "home"), folder(t, root, "bin")

	env := []string{
		"HOME=" + home,
		"TMPDIR=" + folder(t, root, "tmp"),
		"PATH=" + strings.Join(append([]string{bin}, toolFolders(t, root, programs)...), string(os.PathListSeparator)),
		"LANG=C.UTF-8",
		// The server refuses to be a proxy, so a side request to a vendor fails at once.
		"HTTPS_PROXY=" + s.url,
		"NO_PROXY=127.0.0.1",
	}
	for host := range strings.SplitSeq(names, ",") {
		if host == "command" {
			testkit.Need(t, "curl")
			env = append(env, "SCRIPTED_URL="+s.url+"/command")
			continue
		}
		must(t, os.Symlink(pinned(t, host), filepath.Join(bin, host)))
		env = append(env, s.configure(t, host, home)...)
	}
	if strings.Contains(names, "pi") || strings.Contains(names, "dsh") {
		must(t, os.Symlink(installed(t, "hosts/node/bin/node", ".ci/hosts/install"), filepath.Join(bin, "node")))
	}
	return env
}

func pinned(t testing.TB, host string) string {
	t.Helper()
	if !slices.Contains(hosts, host) {
		t.Fatalf("scripted: no host %q", host)
	}
	if host == "dsh" {
		return installed(t, "dsh/node_modules/.bin/dsh", "(cd .ci/dsh && npm ci)")
	}
	return installed(t, "hosts/node_modules/.bin/"+host, ".ci/hosts/install")
}

func installed(t testing.TB, name, command string) string {
	t.Helper()
	path := filepath.Join(testkit.Root(), ".ci", name)
	if _, err := os.Stat(path); err != nil {
		testkit.Missing(t, "the pinned %s is not installed: run `%s`", filepath.Base(name), command)
	}
	return path
}

func (s *Server) configure(t testing.TB, host, home string) (env []string) {
	write := func(name string, content []byte) {
		path := filepath.Join(home, name)
		must(t, os.MkdirAll(filepath.Dir(path), 0o700))
		must(t, os.WriteFile(path, content, 0o600))
	}
	switch host {
	case "codex":
		write(".codex/config.toml", fmt.Appendf(nil, codexConfig, s.url))
		return []string{"SCRIPTED_KEY=dummy"}
	case "pi":
		write(".pi/agent/models.json", fill(piModels, s.url+"/pi"))
		write(".pi/agent/settings.json", []byte(piSettings))
		return []string{"PI_OFFLINE=1", "PI_TELEMETRY=0"}
	case "dsh":
		write(".dsh/cordis.patch.yml", fill(dshPatch, s.url+"/pi")) // it uses Pi's client
		return []string{"SCRIPTED_KEY=dummy"}
	case "gemini":
		write(".gemini/settings.json", []byte(geminiSettings))
		// It would start itself a second time, only to have a larger heap.
		return []string{"GOOGLE_GEMINI_BASE_URL=" + s.url, "GEMINI_API_KEY=dummy", "GEMINI_CLI_NO_RELAUNCH=true"}
	}
	return []string{
		"ANTHROPIC_BASE_URL=" + s.url,
		"ANTHROPIC_MODEL=" + claudeModel,
		"CLAUDE_CODE_OAUTH_TOKEN=dummy", // with an API key it would not recognise a usage limit
		"CLAUDE_CODE_MAX_RETRIES=0",
		"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1",
	}
}

// SubscribeCodex gives the Codex of an Env a dummy ChatGPT login in place of its key.
// Claude Code has a subscription from the start.
func SubscribeCodex(t testing.TB, env []string) {
	t.Helper()
	dir := filepath.Join(proc.Getenv(env, "HOME"), ".codex")
	config, err := os.ReadFile(filepath.Join(dir, "config.toml"))
	must(t, err)
	config = bytes.Replace(config, []byte(`env_key = "SCRIPTED_KEY"`), []byte("requires_openai_auth = true"), 1)
	must(t, os.WriteFile(filepath.Join(dir, "config.toml"), config, 0o600))

	claims := `{"email":"dev@example.com","https://api.openai.com/auth":{"chatgpt_plan_type":"plus","chatgpt_account_id":"dummy"}}`
	token := "e30." + base64.RawURLEncoding.EncodeToString([]byte(claims)) + ".dummy"
	login := fill(`{"tokens":{"id_token":%s,"access_token":%s,"refresh_token":"dummy","account_id":"dummy"},"last_refresh":%s}`, token, token, time.Now())
	must(t, os.WriteFile(filepath.Join(dir, "auth.json"), login, 0o600))
}

// toolFolders holds the programs that hosts and checks run.
func toolFolders(t testing.TB, root string, more []string) []string {
	var needed, folders []string
	for _, program := range append([]string{"node", "npm", "go", "git", "python3", "pytest", "sh", "bash", "env", "bwrap", "socat", "curl"}, more...) {
		if path, err := exec.LookPath(program); err == nil {
			needed = append(needed, filepath.Dir(path))
		}
	}
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		if i := slices.Index(needed, filepath.Clean(dir)); i >= 0 && !slices.Contains(folders, needed[i]) {
			folders = append(folders, needed[i])
		}
	}
	for i, dir := range folders {
		folders[i] = withoutHosts(t, dir, root)
	}
	return folders
}

// withoutHosts is dir, or links to the rest of it if the user's own host is there.
func withoutHosts(t testing.TB, dir, root string) string {
	entries, err := os.ReadDir(dir)
	must(t, err)
	isHost := func(entry os.DirEntry) bool { return slices.Contains(hosts, entry.Name()) }
	if !slices.ContainsFunc(entries, isHost) {
		return dir
	}
	links, err := os.MkdirTemp(root, "path")
	must(t, err)
	for _, entry := range slices.DeleteFunc(entries, isHost) {
		must(t, os.Symlink(filepath.Join(dir, entry.Name()), filepath.Join(links, entry.Name())))
	}
	return links
}

func folder(t testing.TB, parent, name string) string {
	path := filepath.Join(parent, name)
	must(t, os.Mkdir(path, 0o700))
	return path
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
