package research

import (
	"cmp"
	"fmt"
	"os"
	"strings"

	"yomp/internal/kernel"
	"yomp/internal/model"
	"yomp/internal/op"
	"yomp/internal/usage"
	"yomp/internal/view"
	"yomp/internal/workspace"
)

func (d *draft) addLogs(call *op.Call, given []string) error {
	for i, path := range given {
		given[i] = call.Absolute(path)
	}
	paths, err := usage.Files(given)
	if err != nil {
		return err
	}
	for _, path := range paths {
		info, err := os.Stat(path)
		if err == nil && d.size+info.Size() > largestPack {
			return model.Errorf(model.Invalid, "With %s the logs pass 64 MiB, which is what a pack holds.", path).Then("Make several packs, each of fewer logs.")
		}
		var content []byte
		if err == nil {
			content, err = os.ReadFile(path)
		}
		if err != nil {
			return model.Errorf(model.Invalid, "Cannot read a log: %v.", err).Then("Give files that you can read.")
		}
		d.add(&Source{Path: path, Modified: model.At(info.ModTime())}, content)
	}
	if len(paths) > 0 { // with none, Scan would read the hosts' own folders
		d.Usage, err = usage.Scan(call.Context, paths)
	}
	if changed := d.check(false); len(changed) > 0 {
		return model.Errorf(model.Stale, "%s changed while it was being packed.", changed[0]).Then("Try again once its thread is at rest.")
	}
	return err
}

func (d *draft) addTurns(call *op.Call, in packInput) error {
	var history kernel.History
	err := call.DB.Read(call.Context, kernel.Attending(call.By, func(b *kernel.Board) (err error) {
		history, err = b.History(in.Before, min(op.Size(in.Limit, 200), mostEpisodes+1))
		return err
	}))
	logs, spent := workspace.FindAt(call.Dir, call.StateDir), model.Spend{}
	for _, turn := range history.Turns {
		if turn.Outcome == "" {
			continue
		}
		log, _ := view.ReadLog(logs, turn.ID, 8000, false) // it is only on the machine that ran the Turn, and not for ever
		d.add(&Source{TurnID: turn.ID}, account(turn, log.Text))
		spent = spent.Plus(turn.Spend())
	}
	d.Spent = &spent
	return err
}

// account writes a Turn down. Each line says whose words it holds, so that an agent's cannot pass for yomp's.
func account(turn *model.Turn, log string) []byte {
	var text []byte
	say := func(label, words string) {
		for line := range strings.Lines(strings.TrimSpace(words)) {
			if line = strings.TrimRight(line, "\r\n"); line != "" {
				text = fmt.Appendf(text, "%s: %s\n", label, line)
			}
		}
	}
	say("todo", turn.Title)
	say("turn", fmt.Sprintf("%s, %s, by Agent %s from %s to %s", turn.ID, turn.Kind, turn.AgentID, turn.StartedAt, turn.EndedAt))
	say("agent's output", log)
	say("agent's note", turn.Report.Note)
	say("agent's decision", turn.Report.Summary())
	say("agent's verdict", string(turn.Report.Verdict))
	if check := turn.Check; check != nil {
		say("check", check.Command+" "+check.Ending())
		say("check's output", check.Output)
	}
	say("outcome", string(turn.Outcome)+". "+turn.Reason)
	say("proof", string(turn.Proof))
	say("commit", turn.Commit)
	say("spent", cmp.Or(strings.Join(turn.Usage.Amounts(), ", "), "unknown"))
	return text
}
