package lark

import (
	"cmp"
	"errors"
	"net"
	"net/url"
	"strings"

	"yomp/internal/lark/im"
	"yomp/internal/lark/login"
	"yomp/internal/model"
	"yomp/internal/op"
	"yomp/internal/store"
)

type connectInput struct {
	AppID      string  `json:"app_id" arg:"APP_ID" required:"true" help:"the app's id, which starts with cli_"`
	SecretFile op.File `json:"secret_file" required:"true" help:"file that holds the app's secret; - is standard input"`
	Service    string  `json:"service" required:"true" help:"lark, feishu, or the URL of another deployment"`
}

func connect(call *op.Call, in connectInput) (Status, error) {
	app := im.App{ID: strings.TrimSpace(in.AppID), Secret: strings.TrimSpace(string(in.SecretFile))}
	var err error
	app.URL, err = serviceURL(strings.TrimSpace(in.Service))
	if err = cmp.Or(err, im.CheckID(app.ID, "cli_")); err != nil {
		return Status{}, err
	}
	if err := im.New(app).SignIn(call.Context); err != nil {
		return Status{}, unavailable(err)
	}
	return onMachine(call, "lark.connected", Status{AppID: app.ID, URL: app.URL}, func() error { return login.Save(call.StateDir, app) })
}

func disconnect(call *op.Call, _ struct{}) (Status, error) {
	return onMachine(call, "lark.disconnected", Status{}, func() error { return login.Forget(call.StateDir) })
}

func onMachine(call *op.Call, kind string, result Status, change func() error) (Status, error) {
	before, _ := login.Load(call.StateDir)
	return op.Outside(call, store.Change{Kind: kind, Subject: result.AppID, Basis: before.ID}, result, change)
}

// serviceURL lets the secret travel unencrypted only within this machine.
func serviceURL(service string) (string, error) {
	switch strings.ToLower(service) {
	case "lark":
		return "https://open.larksuite.com", nil
	case "feishu":
		return "https://open.feishu.cn", nil
	}
	u, err := url.Parse(service)
	if err != nil || u.Host == "" || u.User != nil || u.Scheme != "https" && (u.Scheme != "http" || !net.ParseIP(u.Hostname()).IsLoopback()) {
		return "", model.Errorf(model.Invalid, "That is no service that a secret can be sent to.").Then("Give lark, feishu or an https URL.")
	}
	return service, nil
}

func unavailable(err error) error {
	if failure, ok := errors.AsType[*im.Error](err); ok {
		return model.Errorf(model.Unavailable, "%s", failure.What()).Then("%s", failure.Fix)
	}
	return err
}
