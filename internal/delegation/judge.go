package delegation

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"time"

	"yomp/internal/blob"
	"yomp/internal/config"
	"yomp/internal/kernel"
	"yomp/internal/model"
	"yomp/internal/store"
	"yomp/internal/verify"
)

// largestKept is the size up to which an output is copied into the store. A larger one is only hashed.
const largestKept = 4 << 20

// runCheck is confined, since it may run what the agent wrote.
func (w worker) runCheck(j job) (*model.CheckResult, error) {
	settings, err := config.Resolve(j.goal.Config, model.Config{})
	if err != nil {
		return nil, err
	}
	dir := j.binding.Worker.Workspace
	return verify.Check{
		Command: j.check, Dir: dir, Timeout: j.goal.CheckTimeout, Mark: home(w.Env).Mark(w.id), Env: []string{"YOMP_REQUEST_ID=" + j.ID},
		Box: verify.NewBounds(w.Dir, w.StoreDir, w.StateDir, settings.AllowWrite).Box(dir),
	}.Run(w.ctx)
}

// judge accepts a result if the check passes on the very files that are returned, under the grant as it stands.
func (w worker) judge(j job) error {
	before, _, _ := gather(j.binding.Worker)
	pins, written := j.pins(), stamp(j.binding.Worker)
	result, err := w.runCheck(j)
	if err != nil {
		return err
	}
	outputs, contents, missing := gather(j.binding.Worker)
	return w.change(func(tx *store.Tx, b *kernel.Board, r *model.Request) error {
		g, err := findBinding(tx, r.GoalID, r.BindingID)
		if err != nil {
			return err
		}
		check, _ := g.check(b)
		if held, waits := (job{r, b.Goal, g, check}).hindrance(b); held+waits != "" || check != j.check || !reflect.DeepEqual(g, j.binding) || r.State != model.WorkReturned {
			return nil // the next step looks again
		}
		switch r.Work.Check = result; {
		case g.Worker.Workspace != r.Work.Workspace || g.AgentID != r.AgentID:
			return fail(b, r, "The binding now names another workspace or Agent than did this work.")
		case changed(r.Work.Pins, pins) != "":
			return fail(b, r, "The work changed "+changed(r.Work.Pins, pins)+", which the check executes. Put it back, or start a new request.")
		case result.Failed():
			return fail(b, r, "The check "+result.Ending()+".")
		case missing != nil:
			return fail(b, r, missing.Error())
		case len(outputs) > 0 && written == r.Work.Stamp:
			return fail(b, r, "The outputs are left from earlier work: this wrote none of them.")
		case !slices.Equal(before, outputs):
			return fail(b, r, "The outputs changed while the check ran.")
		}
		for _, content := range contents {
			blob.Put(tx, content)
		}
		// A check that passed before the work, or that the work supplied, shows nothing about it.
		proof := model.Claimed
		if model.Known(r.Work.WasRed) && len(pins) == len(r.Work.Pins) {
			proof = model.Checked
		}
		words := r.Work.Words
		r.State, r.Work.Reason, r.Work.Words, r.Work.Outputs = model.WorkAccepted, "", "", outputs
		b.Answer(r, words, proof)
		return nil
	})
}

// stamp changes whenever an output is written, even with what it held before.
func stamp(w Worker) string {
	var times []string
	for _, path := range w.Outputs {
		if info, err := os.Stat(filepath.Join(w.Workspace, path)); err == nil {
			times = append(times, info.ModTime().UTC().Format(time.RFC3339Nano))
		}
	}
	return strings.Join(times, " ")
}

// gather hashes a worker's outputs. No link can lead it out of the workspace.
func gather(w Worker) (outputs []model.Output, contents [][]byte, err error) {
	root, err := os.OpenRoot(w.Workspace)
	if err != nil {
		return nil, nil, err
	}
	defer root.Close()
	for _, path := range w.Outputs {
		output, content, err := hash(root, path)
		if err != nil {
			return nil, nil, model.Errorf(model.CheckFailed, "The output %s cannot be read: %v.", path, err)
		}
		if outputs = append(outputs, output); output.Bytes <= largestKept {
			contents = append(contents, content)
		}
	}
	return outputs, contents, nil
}

func hash(root *os.Root, path string) (output model.Output, start []byte, err error) {
	if info, err := root.Stat(path); err != nil {
		return output, nil, err
	} else if !info.Mode().IsRegular() {
		return output, nil, errors.New("it is no plain file")
	}
	file, err := root.Open(path)
	if err != nil {
		return output, nil, err
	}
	defer file.Close()
	var kept bytes.Buffer
	sum := sha256.New()
	size, err := io.Copy(sum, io.MultiReader(io.TeeReader(io.LimitReader(file, largestKept), &kept), file))
	return model.Output{Path: path, SHA256: hex.EncodeToString(sum.Sum(nil)), Bytes: size}, kept.Bytes(), err
}
