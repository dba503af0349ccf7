package scripted

import (
	"fmt"
	"net/http"
	"net/url"
	"strconv"

	"yomp/internal/model"
)

// Agent is a line for the command host. It needs curl, and an Env for "command".
const Agent = `brief=$(cat) step=0
while reply=$(curl -s "$SCRIPTED_URL" --data-urlencode "prompt=$brief" --data-urlencode "output=$output" -d step=$step); do
	eval "$reply"; step=$((step + 1))
done
echo '{"yomp_failure":{"class":"overloaded"}}'`

// shellScript answers Agent with the lines that it is to run.
type shellScript struct{}

func (shellScript) parse(body []byte) (Request, error) {
	form, err := url.ParseQuery(string(body))
	step, _ := strconv.Atoi(form.Get("step"))
	return Request{Prompt: form.Get("prompt"), Step: step, Output: form.Get("output")}, err
}

func (shellScript) piece(w http.ResponseWriter, _, _ int, text string) { _, _ = fmt.Fprint(w, text) }

func (shellScript) answer(w http.ResponseWriter, _ int, reply Reply, tokens model.Tokens) {
	usage := fill(`{"yomp_usage":{"input_tokens":%s,"cache_read_tokens":%s,"cache_write_tokens":%s,"output_tokens":%s,"usd":0.01}}`,
		tokens.Input, tokens.CacheRead, tokens.CacheWrite, tokens.Output)
	if reply.pieces != nil { // which Agent prints, and does not run
		_, _ = fmt.Fprintf(w, "\n%s\n", usage)
		return
	}
	then := "output=" // it has no other tool
	switch reply.kind {
	case say:
		then = "exit"
	case shell:
		then = "output=$(sh -c " + model.ShellWord(reply.text) + " 2>&1)"
	}
	_, _ = fmt.Fprintf(w, "printf '%%s\\n' %s %s; %s", model.ShellWord(string(usage)), model.ShellWord(reply.text), then)
}

func (shellScript) report(http.Header, int, window) {}

func (shellScript) refuse(w http.ResponseWriter, reply Reply) {
	class := map[int]string{401: "no_login", 429: "overloaded", 500: "overloaded"}[reply.status]
	switch reply.kind {
	case usageLimit:
		class = "usage_limit"
	case contextFull:
		class = "context_full"
	}
	_, _ = fmt.Fprintf(w, "echo %s; exit 1", model.ShellWord(string(fill(`{"yomp_failure":{"class":%s,"reset_at":%s}}`, class, reply.resetAt))))
}
