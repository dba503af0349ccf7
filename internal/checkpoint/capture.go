package checkpoint

import (
	"cmp"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"yomp/internal/config"
	"yomp/internal/effect"
	"yomp/internal/explore"
	"yomp/internal/git"
	"yomp/internal/kernel"
	"yomp/internal/model"
	"yomp/internal/op"
	"yomp/internal/store"
)

type captureInput struct {
	Root      string   `json:"root" arg:"FOLDER" required:"true" help:"the folder to make, which must not exist"`
	File      []string `json:"file" help:"file or folder of the project to include, such as results that git ignores"`
	NotSecret []string `json:"not_secret" help:"path, from the project's root, of a file that only looks as if it held a credential"`
}

// Captured is the result of `checkpoint capture`.
type Captured struct{ Summary }

// point is a settled Goal, as one transaction saw it.
type point struct {
	at      model.Time
	goal    *model.Goal
	plan    *kernel.Plan
	records []*explore.Record
	threads []Thread
}

func settled(tx *store.Tx, by model.Actor) (p point, err error) {
	b, err := kernel.Attend(tx, by)
	if err != nil {
		return p, err
	}
	p.at, p.goal = tx.Now, b.Goal
	if p.plan, err = b.Plan(); err == nil {
		err = noUnknownEffect(tx, b.Goal)
	}
	if err == nil {
		p.records, p.threads = explore.Versions(tx, b.Goal.ID, 0, math.MaxInt32), threadsOf(tx, b, p.plan)
	}
	return p, err
}

func noUnknownEffect(tx *store.Tx, goal *model.Goal) error {
	var unmet model.Unmet
	for _, e := range effect.Unsettled(tx, goal.ID, "") {
		unmet.Add(model.Errorf(model.Blocked, "The outcome of Effect %s is unknown, so the Goal has not settled.", e.Key).
			Then("The next run reads it back. To settle it yourself, start from %s.", goal.Command("effect list")))
	}
	return unmet.Err()
}

func capture(call *op.Call, in captureInput) (Captured, error) {
	root := call.Absolute(in.Root)
	var unmet model.Unmet
	if _, err := os.Lstat(root); err == nil {
		unmet.Add(model.Errorf(model.Conflict, "%s exists, and a checkpoint never replaces anything.", root).Then("Name a new folder."))
	}
	var p point
	unmet.Add(call.DB.Read(call.Context, func(tx *store.Tx) (err error) {
		p, err = settled(tx, call.By)
		return err
	}))
	files, err := declare(call.Env, in)
	if unmet.Add(err); files.project != nil {
		defer files.project.Close()
	}
	if len(unmet) > 0 {
		return Captured{}, unmet.Err()
	}

	machine, _ := config.Resolve(model.Config{}, model.Config{}) // what cannot be read has given no secret away
	d := &draft{
		Manifest: Manifest{Format: format, GoalID: p.goal.ID, CapturedAt: p.at},
		secrets:  knownSecrets(call.DatabaseURL, slices.Concat(p.goal.Config.Notify, machine.Notify)),
	}
	defer func() { _ = os.RemoveAll(d.dir) }()
	notes, err := d.fill(call.Env, root, p, files)
	if err != nil {
		return Captured{}, err
	}
	digest, err := d.seal()
	if err = cmp.Or(err, call.Context.Err(), unmoved(call, p.goal)); err != nil {
		return Captured{}, err
	}
	s := d.summary(root, digest)
	s.Notes = append(s.Notes, notes...)
	change := store.Change{GoalID: p.goal.ID, Kind: "checkpoint.made", Subject: root, Basis: p.goal.ID + "@" + strconv.FormatInt(p.goal.Seq, 10)}
	return op.Outside(call, change, Captured{s}, func() error {
		if err := os.MkdirAll(filepath.Dir(root), 0o700); err != nil {
			return err
		}
		return os.Rename(d.dir, root)
	})
}

// fill writes all but the manifest.
func (d *draft) fill(env op.Env, root string, p point, files declared) (notes []string, err error) {
	repo, inGit := git.Locate(env.Dir)
	// The checkout is read first, since the draft may be inside it.
	if inGit {
		tip, base, note, err := standing(env, repo, p.goal, p.goal.Spent.Turns > 0)
		if d.Commit, p.plan.Goal.Base = tip.ID, base; note != "" {
			notes = append(notes, note)
		}
		if err != nil {
			return nil, err
		}
	}
	if d.dir, err = os.MkdirTemp(nearestFolder(root), ".checkpoint-"); err != nil {
		return nil, model.Errorf(model.Failed, "Cannot make %s: %v.", root, err).Then("Name a folder in a place that you can write.")
	}
	var unmet model.Unmet
	if d.Commit == "" {
		notes = append(notes, "There is no git commit here, so the checkpoint holds none of the project's files but those declared.")
	} else if err := d.findWork(repo, p); err != nil {
		return nil, err
	} else {
		left, err := d.addCommits(repo, p.plan.Goal.Base, files)
		notes = append(notes, left...)
		unmet.Add(err)
	}
	unmet.Add(d.addDeclared(files))
	unmet.Add(d.addText(planName, encodePlan(p.plan)))
	unmet.Add(d.addText(exploreName, encode(p.records)))
	lost, err := d.addThreads(p.threads)
	unmet.Add(err)
	return append(notes, lost...), unmet.Err()
}

// nearestFolder is the closest that exists above a path. A draft there can be renamed into place.
func nearestFolder(path string) string {
	for {
		above := filepath.Dir(path)
		if _, err := os.Stat(above); err == nil || above == path {
			return above
		}
		path = above
	}
}

// unmoved makes sure that git and the threads were read at the same point as the store.
func unmoved(call *op.Call, goal *model.Goal) error {
	return call.DB.Read(call.Context, func(tx *store.Tx) error {
		if kernel.LastEvent(tx, goal.ID) != goal.Seq {
			return model.Errorf(model.Stale, "The Goal moved while it was being captured.").Then("Capture it again, if need be after %s.", goal.Command("goal stop"))
		}
		return noUnknownEffect(tx, goal)
	})
}
