package checkpoint

import (
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"yomp/internal/blob"
	"yomp/internal/effect"
	"yomp/internal/explore"
	"yomp/internal/git"
	"yomp/internal/kernel"
	"yomp/internal/model"
	"yomp/internal/op"
	"yomp/internal/store"
	"yomp/internal/testkit"
)

// world is a repository with one Goal.
type world struct {
	*testing.T
	op.Env
	repo git.Repo
}

func newWorld(t *testing.T, url string) *world {
	testkit.Need(t, "git")
	t.Setenv("HOME", t.TempDir())
	t.Setenv("XDG_CONFIG_HOME", "")
	w, dir := &world{T: t}, t.TempDir()
	w.must(os.WriteFile(filepath.Join(dir, "README"), []byte(dir), 0o600))
	repo, err := git.Init(dir, "Start")
	w.must(err)
	w.repo, w.Dir, w.StoreDir, w.Remote = repo, repo.Root, filepath.Join(repo.CommonDir, "yomp"), true
	w.DB = store.Open(w.StoreDir, url)
	t.Cleanup(func() { _ = w.DB.Close() })
	w.must(w.invoke("goal create", `{"objective":"Port it"}`))
	w.must(w.invoke("todo add", `{"title":"Port the reader"}`))
	return w
}

func (w *world) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func (w *world) invoke(name, format string, args ...any) error {
	all := append(kernel.Ops(), Ops()...)
	_, err := all[slices.IndexFunc(all, func(o op.Op) bool { return o.Name == name })].Invoke(w.Context(), w.Env, model.Actor{}, fmt.Appendf(nil, format, args...))
	return err
}

func (w *world) capture() (root string) {
	root = filepath.Join(w.TempDir(), "not", "yet", "point")
	w.must(w.invoke("checkpoint capture", `{"root":%q,"file":["README"]}`, root))
	return root
}

func TestAnyChangedByteFailsVerify(t *testing.T) {
	w, random := newWorld(t, ""), rand.New(rand.NewPCG(3, 4))
	root, files := w.capture(), 0
	w.must(filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		files++
		whole, _ := os.ReadFile(path)
		for range 25 {
			changed := slices.Clone(whole)
			changed[random.IntN(len(whole))] ^= 1 << random.IntN(8)
			w.must(os.WriteFile(path, changed, 0o600))
			if err := w.invoke("checkpoint verify", `{"root":%q}`, root); !model.Is(err, model.CheckFailed) {
				t.Fatalf("a changed %s gave %v", path, err)
			}
		}
		return os.WriteFile(path, whole, 0o600)
	}))
	if w.must(w.invoke("checkpoint verify", `{"root":%q}`, root)); files != 6 {
		t.Errorf("%d files", files)
	}
}

func TestManifestCannotLeadOutOfItsFolder(t *testing.T) {
	w := newWorld(t, "")
	root := w.capture()
	w.must(os.WriteFile(filepath.Join(root, "..", "beside"), nil, 0o600))
	whole, _ := os.ReadFile(filepath.Join(root, manifestName))
	for _, path := range []string{"../beside", "files/../../beside", filepath.Join(filepath.Dir(root), "beside"), "files/.git/config"} {
		var m Manifest
		w.must(json.Unmarshal(whole, &m))
		m.Files = append(m.Files, File{Path: path, SHA256: blob.Digest(nil)})
		w.must(os.WriteFile(filepath.Join(root, manifestName), encode(m), 0o600))
		w.must(os.WriteFile(filepath.Join(root, digestName), []byte(digestLine(blob.Digest(encode(m)))), 0o600))
		if err := w.invoke("checkpoint fork", `{"root":%q}`, root); err == nil || !strings.Contains(err.Error(), "no checkpoint can hold") {
			t.Errorf("%s gave %v", path, err)
		}
	}
}

// lost is an Effect whose outcome nobody can learn.
type lost struct{}

func (lost) Admit(*store.Tx) error                   { return nil }
func (lost) Act(context.Context) error               { return nil }
func (lost) ReadBack(context.Context) effect.Outcome { return effect.Unknown }
func (lost) Settle(*store.Tx, effect.Outcome) error  { return nil }

func TestUnknownEffectIsNoSettledPoint(t *testing.T) {
	testkit.OnBothStores(t, func(t *testing.T, url string) {
		w, root := newWorld(t, url), filepath.Join(t.TempDir(), "point")
		_, err := effect.Perform(t.Context(), w.DB, effect.Effect{Key: "send-1", GoalID: "port-it", Kind: effect.Send}, lost{})
		w.must(err)
		err = w.invoke("checkpoint capture", `{"root":%q}`, root)
		if left, _ := os.ReadDir(filepath.Dir(root)); !model.Is(err, model.Blocked) || !strings.Contains(err.Error(), "send-1") || len(left) > 0 {
			t.Errorf("%v, and it left %v", err, left)
		}
	})
}

func TestMeasuredCommitReachesAnotherRepository(t *testing.T) {
	w, other := newWorld(t, ""), newWorld(t, "")
	head, err := w.repo.Resolve("HEAD")
	w.must(err)
	attempt, err := w.repo.Identified().Record(head.Tree, "Slower", head.ID)
	w.must(err)
	w.must(w.DB.Write(t.Context(), func(tx *store.Tx) error {
		b, err := kernel.Attend(tx, model.Actor{})
		explore.Write(tx, b, &explore.Record{Kind: explore.Finding, Status: explore.Refuted, Title: "Slower", Measured: true, Commit: attempt.ID})
		return err
	}))
	w.must(other.invoke("checkpoint fork", `{"root":%q}`, w.capture()))
	refs, err := other.repo.Refs("refs/yomp/port-it-fork/")
	if w.must(err); refs[model.WorkRef("port-it-fork", "measured-"+attempt.ID)] != attempt.ID {
		t.Errorf("the fork keeps %v", refs)
	}
}

func TestCredentialInACommitStaysOut(t *testing.T) {
	key := "ghp_" + strings.Repeat("a1", 18)
	for _, c := range []struct{ path, content, message string }{
		{"notes", "plain", "Use " + key}, {"data.bin", "\x00\x01 " + key, "Add data"}, {".netrc", "\x00", "Add a login"},
	} {
		w := newWorld(t, "")
		head, err := w.repo.Resolve("HEAD")
		w.must(err)
		tree, err := w.repo.With(head.Tree, []git.Entry{{Path: c.path, Read: func() ([]byte, error) { return []byte(c.content), nil }}})
		w.must(err)
		leak, err := w.repo.Identified().Record(tree, c.message, head.ID)
		w.must(err)
		w.must(w.DB.Write(t.Context(), func(tx *store.Tx) error {
			b, err := kernel.Attend(tx, model.Actor{})
			explore.Write(tx, b, &explore.Record{Kind: explore.Finding, Status: explore.Refuted, Title: "Slower", Measured: true, Commit: leak.ID})
			return err
		}))
		other := newWorld(t, "")
		if w.must(other.invoke("checkpoint fork", `{"root":%q}`, w.capture())); other.repo.HasAll([]string{leak.ID}) {
			t.Errorf("the rejected attempt %+v reached the fork", c)
		}

		var todoID string
		w.must(w.DB.Read(t.Context(), func(tx *store.Tx) error {
			todoID = store.Value[string](tx, `SELECT todo_id FROM todos`)
			return nil
		}))
		w.must(w.repo.Keep(model.WorkRef("port-it", todoID), leak.ID))
		if err := w.invoke("checkpoint capture", `{"root":%q}`, filepath.Join(t.TempDir(), "point")); !model.Is(err, model.Blocked) {
			t.Errorf("the kept work %+v gave %v", c, err)
		}
	}
}

func TestRedactionKeepsJSONAndOrdinaryText(t *testing.T) {
	t.Setenv("SHOP_API_KEY", `pass&word"of-the-shop`)
	t.Setenv("MAX_TOKEN", "123456789012")
	known, filler := knownSecrets("postgres://me:a-database-phrase@db/x", []string{"ntfy:https://ntfy.example/topic?a&b"}), strings.Repeat("Zq7", 14)
	for secret, around := range map[string]string{
		`of-the-shop`:       `it is pass&word"%s.`,
		"a-database-phrase": "type %s",
		"topic?a&b":         "see https://ntfy.example/%s",
		"sk-" + filler:      "first\n%s\nlast",
		"ghp_" + filler:     "(%s)",
		filler:              "-----BEGIN RSA PRIVATE " + "KEY-----\n%s\n-----END RSA PRIVATE KEY-----",
		filler + "1":        `export AWS_SECRET_ACCESS_KEY="%s"`,
		filler + "2":        `{"refresh_token": "%s"}`,
		filler + "3":        `-H "Authorization: Bearer %s"`,
		"hunter2":           "mysql://root:%s@db/shop",
	} {
		clean, count := known.redact(encode(fmt.Sprintf(around, secret)))
		if count != 1 || !json.Valid(clean) || strings.Contains(string(clean), secret) {
			t.Errorf("%d redactions gave %s", count, clean)
		}
	}
	for _, text := range []string{"task-" + filler, "123456789012", "API_KEY=$SHOP_API_KEY", "https://example.com:8080/a@b", "postgres://me:${PASSWORD}@db", "aB-sk-" + filler} {
		if clean, count := known.redact([]byte(text)); count != 0 {
			t.Errorf("%s became %s", text, clean)
		}
	}
}

func BenchmarkRedact(b *testing.B) {
	text := []byte(strings.Repeat(`{"text":"ask the task at https://example.com/a for input_tokens, then go through the night"}`+"\n", 100_000))
	b.SetBytes(int64(len(text)))
	for b.Loop() {
		secrets{}.redact(text)
	}
}
