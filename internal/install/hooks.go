package install

import (
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"unicode"

	"yomp/internal/model"

	"github.com/tailscale/hujson"
)

// event is one that `yomp hook` answers.
type event struct {
	name, codexName string // Codex does not need one that has no name there
	timeout         int    // in seconds; a brief can wait for a check
}

var events = []event{
	{"SessionStart", "session_start", 30},
	{"UserPromptSubmit", "user_prompt_submit", 600},
	{"PreToolUse", "pre_tool_use", 30},
	{"Stop", "stop", 600},
	{"StopFailure", "", 30},
	{"SessionEnd", "session_end", 3},
}

// hooks are yomp's entries in a hooks file, whose shape both hosts share.
type hooks struct{ program, host string }

func (h hooks) events() []event {
	return slices.DeleteFunc(slices.Clone(events), func(e event) bool { return h.host == "codex" && e.codexName == "" })
}

type group struct {
	Hooks []handler `json:"hooks"`
}

type handler struct {
	Type    string `json:"type"`
	Command string `json:"command"`
	Timeout int    `json:"timeout"`
	Status  string `json:"statusMessage"` // shown while it runs, and the mark of yomp's own
}

func (h hooks) handler(timeout int) handler {
	return handler{"command", quote(h.program) + " hook --host " + h.host, timeout, "yomp"}
}

// quote spells a path for the shell in which a host runs its hooks.
func quote(path string) string {
	path = filepath.ToSlash(path)
	switch {
	case !strings.ContainsFunc(path, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("/:._-", r)
	}):
		return path
	case runtime.GOOS == "windows":
		return `"` + path + `"`
	}
	return model.ShellWord(path)
}

// entry is yomp's handler among an event's groups.
type entry struct {
	handler
	group, index int
	siblings     *hujson.Array
	narrowed     bool // its group is its own, and has a matcher, which would hide calls from it
}

func findEntry(groups *hujson.Array) (entry, bool) {
	for i, value := range groups.Elements {
		object, ok := value.Value.(*hujson.Object)
		if !ok {
			continue
		}
		siblings, ok := child[*hujson.Array](object, "hooks")
		for j := 0; ok && j < len(siblings.Elements); j++ {
			e := entry{group: i, index: j, siblings: siblings}
			if decode(siblings.Elements[j].Value, &e.handler) && e.Status == "yomp" && strings.Contains(e.Command, " hook --host ") {
				var holder struct{ Matcher string }
				e.narrowed = len(siblings.Elements) == 1 && decode(object, &holder) && holder.Matcher != ""
				return e, true
			}
		}
	}
	return entry{}, false
}

// add puts new entries last and changes old ones in place, since Codex trusts a hook by its position.
func (h hooks) add(text string) (string, error) {
	return editJSON(text, func(d document) error {
		all, err := ensure(d, d.root, 1, "hooks", &hujson.Object{})
		if err != nil {
			return err
		}
		for _, event := range h.events() {
			groups, err := ensure(d, all, 2, event.name, &hujson.Array{})
			if err != nil {
				return err
			}
			want := h.handler(event.timeout)
			if old, found := findEntry(groups); !found {
				d.push(groups, 3, d.encode(group{[]handler{want}}, 3))
			} else if old.narrowed {
				groups.Elements[old.group].Value = d.encode(group{[]handler{want}}, 3)
			} else if old.handler != want {
				old.siblings.Elements[old.index].Value = d.encode(want, 5)
			}
		}
		return nil
	})
}

func (hooks) remove(text string) (string, error) {
	return editJSON(text, func(d document) error {
		all, ok := child[*hujson.Object](d.root, "hooks")
		if !ok {
			return nil
		}
		for _, event := range slices.Backward(events) {
			groups, ok := child[*hujson.Array](all, event.name)
			if !ok {
				continue
			}
			old, found := findEntry(groups)
			if !found {
				continue
			}
			if dropElement(old.siblings, old.index); len(old.siblings.Elements) == 0 {
				dropElement(groups, old.group)
			}
			if len(groups.Elements) == 0 {
				dropKey(all, event.name)
			}
			if len(all.Members) == 0 {
				dropKey(d.root, "hooks")
			}
		}
		return nil
	})
}
