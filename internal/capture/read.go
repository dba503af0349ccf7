package capture

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"yomp/internal/kernel"
	"yomp/internal/model"
	"yomp/internal/op"
	"yomp/internal/store"
)

// Op is `context read`.
func Op() op.Op {
	return op.Read(op.Spec{
		Name: "context read", Tool: true, Summary: "Read a whole brief, or the evidence behind it",
		Help: "With no pointer, it gives the brief itself. One missing pointer fails the batch. " +
			"A page that is not the last ends with the command for the next. It takes no Turn, spends nothing and works in a read-only sandbox.",
		Example: "yomp context read 3f9a61c07b2e\nyomp context read 3f9a61c07b2e --list --list-depth 2\nyomp context read 3f9a61c07b2e --select /todo/body /goal/objective",
	}, read)
}

type readInput struct {
	Ref       string   `json:"ref" arg:"REF" help:"a brief's reference, or a Turn's id (default: your Turn)"`
	Select    []string `json:"select" help:"JSON pointer, such as /todo/body"`
	More      []string `json:"pointers" arg:"POINTER..." tool:"-" help:"further pointers"`
	List      bool     `json:"list" help:"index the parts instead"`
	ListDepth *int64   `json:"list_depth" tool:"-" help:"levels to index (default 1)"`
	MaxPage   *int64   `json:"max_page_output_bytes" tool:"-" help:"most that a page prints, framing included (default 64000)"`
	Offset    int64    `json:"offset" help:"the last page's next_offset"`
}

func read(tx *store.Tx, by model.Actor, in readInput) (Page, error) {
	if strings.HasPrefix(in.Ref, "/") { // as in --select /a /b, with no reference
		in.Ref, in.Select = "", append(in.Select, in.Ref)
	}
	prefix, err := meant(tx, by, in.Ref)
	if err != nil {
		return Page{}, err
	}
	var root node
	ref, err := Get(tx, prefix, &root.value)
	if err == nil {
		err = mayRead(tx, by, root)
	}
	if err != nil {
		return Page{}, err
	}
	in.Select, in.List = append(in.Select, in.More...), in.List || in.ListDepth != nil
	nodes, err := in.choose(root)
	if err != nil {
		return Page{}, err
	}
	r := reading{ref: ref, command: in.command(ref)}
	for _, n := range nodes {
		text := n.text()
		part := Part{Pointer: n.pointer, Type: n.kind(), Bytes: len(text)}
		if !in.List {
			part.Value, part.text = n.value, text
		}
		r.parts = append(r.parts, part)
	}
	return r.page(int(min(in.Offset, 1<<30)), op.Size(in.MaxPage, 64_000))
}

// mayRead keeps a brief that tells of requests from other Agents, and what is no brief from everybody.
func mayRead(tx *store.Tx, by model.Actor, root node) error {
	var kept struct {
		TurnID    string `json:"turn_id"`
		PrivateTo string `json:"private_to"`
	}
	_ = json.Unmarshal(root.value, &kept)
	if kept.TurnID == "" || kept.PrivateTo != "" && !by.IsOwner() && kernel.AgentOf(tx, by) != kept.PrivateTo {
		return model.Errorf(model.NotFound, "There is no such context for this Agent.").Then("Give the reference as your own brief spells it.")
	}
	return nil
}

// meant is the reference itself, or that of a Turn's latest brief.
func meant(tx *store.Tx, by model.Actor, ref string) (string, error) {
	if len(ref) >= short {
		return ref, nil
	}
	if ref != "" {
		by = model.Actor{TurnID: ref}
	}
	b, err := kernel.Attend(tx, by)
	if err != nil {
		return "", err
	}
	if b.Turn == nil || b.Turn.Context == "" {
		return "", model.Errorf(model.NotFound, "No Turn with a brief is named.").Then("Give the reference as a brief spells it, or the id of a Turn that had one.")
	}
	return b.Turn.Context, nil
}

func (in readInput) choose(root node) (nodes []node, err error) {
	pointers, depth := in.Select, *cmp.Or(in.ListDepth, new(int64(1)))
	switch {
	case depth == 0:
		return nil, model.Errorf(model.Invalid, "An index has at least one level.").Then("Give --list-depth 1 or more.")
	case len(pointers) == 0 && !in.List:
		brief, err := root.find("/brief")
		return brief.children(), err
	case len(pointers) == 0:
		pointers = []string{""}
	}
	var unmet model.Unmet
	for _, pointer := range pointers {
		n, err := root.find(pointer)
		if unmet.Add(err); in.List && len(n.children()) > 0 {
			nodes = append(nodes, n.index(depth)...)
		} else {
			nodes = append(nodes, n)
		}
	}
	return nodes, unmet.Err()
}

// command repeats the reading. Its pointers exist, so they hold only yomp's own keys and need no quoting.
func (in readInput) command(ref Ref) string {
	command := strings.Join(append([]string{"yomp context read " + ref.Short()}, in.Select...), " --select=")
	if in.List {
		command += fmt.Sprint(" --list --list-depth ", *cmp.Or(in.ListDepth, new(int64(1))))
	}
	if in.MaxPage != nil {
		command += fmt.Sprint(" --max-page-output-bytes ", *in.MaxPage)
	}
	return command
}
