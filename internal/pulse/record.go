// Package pulse keeps content-free records of what a Turn's host does: no prompt,
// output or argument. They are files beside the store, so they cost it no transaction.
package pulse

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"strings"

	"yomp/internal/model"
)

// Kind is what a Record tells.
type Kind string

// The kinds.
const (
	Start Kind = "start" // the host was launched, or the person set its thread to work
	Alive Kind = "alive" // the host gave some other sign of life
	Call  Kind = "call"
	Error Kind = "error"
	End   Kind = "end"   // the host exited, or its thread came to rest
	Watch Kind = "watch" // the runner is still there, and has heard nothing
)

// WatchEvery is the longest that a live runner writes nothing.
const WatchEvery = 15 * model.Second

// Record is one event.
type Record struct {
	Seq    int64      `json:"seq"`
	At     model.Time `json:"at"`
	Kind   Kind       `json:"kind"`
	Host   string     `json:"host"`
	Thread string     `json:"thread,omitempty"`
	Tool   string     `json:"tool,omitempty"`
	Digest string     `json:"digest,omitempty"` // of the arguments; empty if the host did not give them all
	Class  string     `json:"class,omitempty"`  // of an error
	Lost   int        `json:"lost,omitempty"`   // records just before it that could not be written

	Arguments json.RawMessage `json:"-"`
}

// key is the project's secret. Without it, a digest could be matched by guessing commands.
type key []byte

func (k key) sign(context string, text []byte) string {
	mac := hmac.New(sha256.New, k)
	mac.Write([]byte(context + "\x00"))
	mac.Write(text)
	return hex.EncodeToString(mac.Sum(nil)[:12])
}

// seal makes a line of a Record or a span, at least as wide as a span's may become. Its signature also binds it to its Turn.
func (k key) seal(turnID string, body any) []byte {
	text, _ := json.Marshal(body)
	return fmt.Appendf(nil, "%-*s\n", headSize-1, fmt.Sprintf(`{"body":%s,"mac":%q}`, text, k.sign(turnID, text)))
}

// unseal reads a line, and reports whether it is to the byte what seal made.
func (k key) unseal(turnID string, line []byte, body any) bool {
	var sealed struct{ Body json.RawMessage }
	return json.Unmarshal(line, &sealed) == nil && bytes.Equal(line, k.seal(turnID, sealed.Body)) && json.Unmarshal(sealed.Body, body) == nil
}

// canonical makes equal arguments equal text, whatever their order and spacing.
func canonical(arguments json.RawMessage) []byte {
	var fields map[string]json.RawMessage
	if json.Unmarshal(arguments, &fields) != nil {
		return bytes.TrimSpace(arguments)
	}
	if fields["command"] != nil {
		delete(fields, "description") // a model words it anew for the same command
	}
	text, _ := json.Marshal(fields)
	return text
}

// identifier lets through only what could be a name, so that no field can carry prose.
func identifier(text string) string {
	foreign := func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && !strings.ContainsRune("_-.:", r)
	}
	if len(text) > 128 || strings.ContainsFunc(text, foreign) {
		return "other"
	}
	return text
}
