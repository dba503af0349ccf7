// Package capture keeps the whole context of each brief as one JSON document,
// named by its digest, and reads it back in parts.
package capture

import (
	"bytes"
	"encoding/json"
	"strings"

	"yomp/internal/blob"
	"yomp/internal/model"
	"yomp/internal/store"
)

// Ref is the SHA-256 digest of a capture.
type Ref string

// short is longer than a Turn's id, which is how a reader tells the two apart.
const short = 12

// Short is enough of the digest to read the capture by.
func (r Ref) Short() string { return string(r[:short]) }

// Put stores a document, once however often it is put. That also mends a damaged copy.
func Put(tx *store.Tx, document any) Ref {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false) // agents read this JSON as it is, and checks are full of && and >
	tx.Fail(encoder.Encode(document))
	body := bytes.TrimSpace(text.Bytes())
	return Ref(blob.Put(tx, body))
}

// Get decodes the capture whose digest starts with prefix, once that digest is verified.
func Get(tx *store.Tx, prefix string, document any) (ref Ref, err error) {
	var digest string
	var body []byte
	if len(prefix) >= short {
		digest, body, err = blob.Get(tx, strings.ToLower(prefix))
	}
	if err == nil && (digest == "" || json.Unmarshal(body, document) != nil) {
		err = model.Errorf(model.NotFound, "There is no context %q.", model.Clip(prefix, 80)).Then("Give the reference as the brief spells it, or a Turn's id.")
	}
	return Ref(digest), err
}
