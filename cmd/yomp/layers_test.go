package main

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

// layers run from the top down, as in docs/architecture.md.
var layers = [][]string{
	{"cli"},
	{"serve", "service"},
	{"dashboard"},
	{"mcp", "web", "demo", "hook", "install"},
	{"fleet"},
	{"app"},
	{"schedule", "lark"},
	{"report"},
	{"courier"},
	{"research", "chat", "delegation", "checkpoint", "diagnose"},
	{"runner", "attached", "view"},
	{"workspace", "poll", "notice", "lark/login"},
	{"brief", "verify"},
	{"measure"},
	{"explore", "ledger"},
	{"config", "capture"},
	{"kernel"},
	{"rule", "op", "effect", "host/codex", "host/claude", "host/pi", "host/acp", "host/command"},
	{"blob", "shelf", "host", "guard", "project", "awake"},
	{"store", "git", "usage", "pulse"},
	{"confine", "calendar", "chore", "lark/im"},
	{"model", "proc", "scope", "plugin"},
}

func TestImportsPointDown(t *testing.T) {
	output, err := exec.Command("go", "list", "-deps", "-f", `{{.ImportPath}} {{join .Imports " "}}`, ".").Output()
	if err != nil {
		t.Fatal(err)
	}
	depth := func(name string) int {
		return slices.IndexFunc(layers, func(layer []string) bool { return slices.Contains(layer, name) })
	}
	seen := 0
	for line := range strings.Lines(string(output)) {
		paths := strings.Fields(line)
		name, ours := strings.CutPrefix(paths[0], "yomp/internal/")
		if !ours {
			continue
		}
		if seen++; depth(name) < 0 {
			t.Errorf("%s is in no layer", name)
		}
		for _, path := range paths[1:] {
			if imported, ours := strings.CutPrefix(path, "yomp/internal/"); ours && depth(imported) <= depth(name) {
				t.Errorf("%s imports %s, which is not below it", name, imported)
			}
		}
	}
	if want := len(slices.Concat(layers...)); seen != want {
		t.Errorf("the layers name %d packages, and the program has %d", want, seen)
	}
}
