// Package capture keeps the whole context of each brief as one JSON document,
// named by its digest, and reads it back in parts.
package capture

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"strings"

	"yomp/internal/model"
	"yomp/internal/store"
)

// Ref is the SHA-256 digest of a capture.
type Ref string

// short is longer than a Turn's id, which is how a reader tells the two apart.
const short = 12

// Short is enough of the digest to read the capture by.
func (r Ref) Short() string { return string(r[:short]) }

func refOf(body []byte) Ref {
	sum := sha256.Sum256(body)
	return Ref(hex.EncodeToString(sum[:]))
}

// Put stores a document, once however often it is put. That also mends a damaged copy.
func Put(tx *store.Tx, document any) Ref {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false) // agents read this JSON as it is, and checks are full of && and >
	tx.Fail(encoder.Encode(document))
	body := bytes.TrimSpace(text.Bytes())
	ref := refOf(body)
	tx.Exec(`INSERT INTO captures (digest, body) VALUES ($1, $2) ON CONFLICT (digest) DO UPDATE SET body = excluded.body WHERE captures.body <> excluded.body`, ref, string(body))
	return ref
}

// Get decodes the capture whose digest starts with prefix, once that digest is verified.
func Get(tx *store.Tx, prefix string, document any) (ref Ref, err error) {
	var body []byte
	prefix = strings.ToLower(prefix)
	if len(prefix) >= short {
		tx.Each(`SELECT digest, body FROM captures WHERE digest >= $1 AND digest < $2 LIMIT 1`, []any{prefix, prefix + "~"}, []any{&ref, &body}, func() {})
	}
	switch {
	case ref == "":
		return "", model.Errorf(model.NotFound, "There is no context %q.", model.Clip(prefix, 80)).Then("Give the reference as the brief spells it, or a Turn's id.")
	case refOf(body) != ref:
		return "", model.Errorf(model.StoreFailed, "Context %s does not match its digest, so it was altered or damaged.", ref.Short()).
			Then("Ask for the brief again with yomp next, and check the store's disk.")
	}
	return ref, json.Unmarshal(body, document)
}
