// Package login keeps this machine's Lark app. Its secret is in one private file, which agents cannot read, and nowhere else.
package login

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"yomp/internal/config"
	"yomp/internal/lark/im"
	"yomp/internal/model"
)

type saved struct {
	ID     string `json:"app_id"`
	Secret string `json:"app_secret"`
	URL    string `json:"url"`
}

func path(stateDir string) string { return filepath.Join(config.Secrets(stateDir), "lark.json") }

// Load reads the app.
func Load(stateDir string) (im.App, error) {
	var app saved
	text, err := os.ReadFile(path(stateDir))
	switch {
	case stateDir == "" || errors.Is(err, fs.ErrNotExist):
		return im.App{}, model.Errorf(model.Unavailable, "This machine has no Lark app.").Then("Add one with yomp lark connect.")
	case err != nil || json.Unmarshal(text, &app) != nil: // whose error could quote the secret
		return im.App{}, model.Errorf(model.Unavailable, "%s cannot be read.", path(stateDir)).Then("Write it afresh with yomp lark connect.")
	}
	return im.App(app), nil
}

// Save replaces the app.
func Save(stateDir string, app im.App) error {
	if stateDir == "" {
		return model.Errorf(model.Unavailable, "There is no folder for secrets.").Then("Set HOME or XDG_STATE_HOME.")
	}
	return config.WritePrivate(path(stateDir), saved(app))
}

// Forget deletes the app, if there is one.
func Forget(stateDir string) error { return os.RemoveAll(path(stateDir)) }

var clients sync.Map // by App, so that a token serves until it expires

// Client acts as the app.
func Client(stateDir string) (*im.Client, error) {
	app, err := Load(stateDir)
	if err != nil {
		return nil, err
	}
	client, _ := clients.LoadOrStore(app, im.New(app))
	return client.(*im.Client), nil
}
