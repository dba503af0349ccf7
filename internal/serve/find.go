package serve

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"yomp/internal/app"
	"yomp/internal/model"
	"yomp/internal/web"
)

// files are what serve keeps in the user's state folder: its token, and where it listens.
type files struct{ stateDir string }

func (f files) path(name string) string { return filepath.Join(f.stateDir, "serve", name) }

func (f files) read(name string) string {
	text, _ := os.ReadFile(f.path(name))
	return strings.TrimSpace(string(text))
}

// claim gives the token, which lasts so that a restart signs nobody out. It records the address, unless another serve's still answers.
func (f files) claim(ctx context.Context, address string) (token string, err error) {
	lock := flock.New(f.path("lock"))
	if err = os.MkdirAll(f.path(""), 0o700); err == nil {
		err = lock.Lock()
	}
	defer lock.Close()
	if token = f.read("token"); len(token) < len(rand.Text()) {
		token = rand.Text()
		err = errors.Join(err, os.WriteFile(f.path("token"), []byte(token+"\n"), 0o600))
	}
	err = errors.Join(err, os.Chmod(f.path("token"), 0o600))
	if old := f.read("address"); old != address && !f.answers(ctx, old) {
		err = errors.Join(err, os.WriteFile(f.path("address"), []byte(address+"\n"), 0o600))
	}
	if err != nil {
		return "", model.Errorf(model.Unavailable, "Cannot keep the token in %s: %v.", f.path(""), err).Then("Set XDG_STATE_HOME to a folder you can write.")
	}
	return token, nil
}

// answers reports whether this user's serve is at an address. Nothing else that is there learns the token.
func (f files) answers(ctx context.Context, address string) bool {
	var health web.Health
	access, challenge := web.Access{Token: f.read("token")}, rand.Text()
	return access.Token != "" && strings.HasPrefix(address, "127.0.0.1:") &&
		exchange(ctx, http.MethodGet, "http://"+address+"/healthz?challenge="+challenge, "", nil, &health) == nil && health.Proof == access.Proof(address+challenge)
}

// Join shows a project to the serve that is running, on the given port or else wherever it is. The Door is nil if none is.
func Join(ctx context.Context, project app.Project, port *int64) (door *Door, err error) {
	own := files{project.StateDir}
	addresses := []string{own.read("address"), fmt.Sprint("127.0.0.1:", DefaultPort)}
	if port != nil {
		addresses = []string{fmt.Sprint("127.0.0.1:", *port)}
	}
	for _, address := range addresses {
		if own.answers(ctx, address) {
			place, _ := json.Marshal(project.Place())
			err = exchange(ctx, http.MethodPost, "http://"+address+"/open", own.read("token"), place, &door)
			break
		}
	}
	return door, err
}

func exchange(ctx context.Context, method, url, token string, body []byte, reply any) error {
	request, err := http.NewRequestWithContext(ctx, method, url, bytes.NewReader(body))
	if err != nil {
		return err
	}
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	client := http.Client{Timeout: 2 * time.Second, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	response, err := client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("the running serve answered %s", response.Status)
	}
	return json.NewDecoder(io.LimitReader(response.Body, 64<<10)).Decode(reply)
}
