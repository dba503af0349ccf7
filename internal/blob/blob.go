// Package blob keeps large bodies in the store, each under its SHA-256 digest.
package blob

import (
	"crypto/sha256"
	"encoding/hex"

	"yomp/internal/model"
	"yomp/internal/store"
)

// Digest names a body.
func Digest(body []byte) string {
	sum := sha256.Sum256(body)
	return hex.EncodeToString(sum[:])
}

// Put stores a body, once however often it is put. That also mends a damaged copy.
func Put(tx *store.Tx, body []byte) (digest string) {
	digest = Digest(body)
	tx.Exec(`INSERT INTO blobs (digest, body) VALUES ($1, $2) ON CONFLICT (digest) DO UPDATE SET body = excluded.body WHERE blobs.body <> excluded.body`,
		digest, append([]byte{}, body...)) // nil would be NULL
	return digest
}

// Get reads the body whose digest starts with prefix, and verifies it. The digest is empty if there is none.
func Get(tx *store.Tx, prefix string) (digest string, body []byte, err error) {
	tx.Each(`SELECT digest, body FROM blobs WHERE digest >= $1 AND digest < $2 LIMIT 1`, []any{prefix, prefix + "~"}, []any{&digest, &body}, func() {})
	if digest != "" && Digest(body) != digest {
		err = model.Errorf(model.StoreFailed, "What is stored as %.12s does not match its digest, so it was altered or damaged.", digest).
			Then("Check the store's disk. A brief is mended by asking for it again with yomp next.")
	}
	return digest, body, err
}
