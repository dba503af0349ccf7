package chat

import (
	"context"
	"io"
	"os"
	"time"

	"yomp/internal/model"
	"yomp/internal/op"
	"yomp/internal/workspace"
)

// A reply's text goes to a file as it comes. That costs no transaction, outlives a
// kill, and can be followed from any process.

func draftName(replyID string) string { return replyID + ".draft" }

func drafted(place workspace.Home, replyID string) string {
	text, _ := os.ReadFile(place.LogPath(draftName(replyID)))
	return string(text)
}

// Follow hands over a reply's text from its start, as it grows, in whole characters. Once ctx ends, it reads what is left.
func Follow(ctx context.Context, env op.Env, replyID string, each func(text string) error) error {
	path := workspace.FindAt(env.Dir, env.StateDir).LogPath(draftName(replyID))
	var file *os.File
	defer func() { _ = file.Close() }()
	var held []byte
	for last := false; !last; {
		select {
		case <-ctx.Done():
			last = true
		case <-time.After(10 * time.Millisecond):
		}
		if file == nil {
			if file, _ = os.Open(path); file == nil {
				continue
			}
		}
		more, err := io.ReadAll(file)
		held = append(held, more...)
		if whole := model.WholeCharacters(held); err == nil && whole > 0 {
			err, held = each(string(held[:whole])), held[whole:]
		}
		if err != nil {
			return err
		}
	}
	return nil
}
