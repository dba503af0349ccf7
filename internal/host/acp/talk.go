package acp

import (
	"context"
	"encoding/base64"
	"errors"

	sdk "github.com/coder/acp-go-sdk"

	"yomp/internal/host"
)

var errNoImages = errors.New("it takes no images")

// Talk implements host.Talker. The protocol has no way to steer.
func (h Host) Talk(ctx context.Context, launch host.Launch, talk host.Talk, observe func(host.Event)) host.Result {
	defer talk.RefuseSteers()()
	return h.ask(ctx, launch, &talk, observe)
}

// content is the prompt for the session that is open.
func (c *client) content() []sdk.ContentBlock {
	if c.talk == nil {
		return []sdk.ContentBlock{sdk.TextBlock(c.launch.Brief)}
	}
	blocks := []sdk.ContentBlock{sdk.TextBlock(c.talk.Prompt(c.launch.Brief, c.loaded))}
	for _, image := range c.talk.Images {
		blocks = append(blocks, sdk.ImageBlock(base64.StdEncoding.EncodeToString(image.Data), image.MediaType))
	}
	return blocks
}
