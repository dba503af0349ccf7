package cli

import (
	goflag "flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"yomp/internal/app"
)

var update = goflag.Bool("update", false, "rewrite docs/commands.md")

const referencePath = "../../docs/commands.md"

func TestReferenceIsCurrent(t *testing.T) {
	want := reference()
	if *update {
		if err := os.WriteFile(referencePath, []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if got, err := os.ReadFile(referencePath); err != nil || string(got) != want {
		t.Fatalf("docs/commands.md is out of date (%v); run: go test ./internal/cli -update", err)
	}
}

func TestEveryOperationIsACommand(t *testing.T) {
	root := new(session).commands(nil)
	for _, o := range app.Ops() {
		if cmd, _, _ := root.Find(strings.Fields(o.Name)); cmd.CommandPath() != "yomp "+o.Name {
			t.Errorf("%s is in no group of the help", o.Name)
		}
	}
}

func reference() string {
	var page strings.Builder
	root := new(session).commands(nil)
	shared := []string{"dry-run", "expect", "operation-id"}
	table := func(flags *pflag.FlagSet, wanted func(*pflag.Flag) bool) {
		head := "\n| Flag | Meaning |\n|---|---|\n"
		flags.VisitAll(func(f *pflag.Flag) {
			if !f.Hidden && wanted(f) {
				value, _ := pflag.UnquoteUsage(f)
				fmt.Fprintf(&page, "%s| `%s` | %s |\n", head, strings.TrimSpace("--"+f.Name+" "+value), f.Usage)
				head = ""
			}
		})
	}
	page.WriteString("# Commands\n\nThis page is generated from the commands themselves by `go test ./internal/cli -update`.\n\nEvery command takes these flags, before or after its name:\n")
	table(root.PersistentFlags(), func(*pflag.Flag) bool { return true })
	page.WriteString("\nEvery write also takes these:\n")
	write, _, _ := root.Find([]string{"done"})
	table(write.Flags(), func(f *pflag.Flag) bool { return slices.Contains(shared, f.Name) })
	page.WriteString("\nA flag marked `text...` can be repeated.\n")

	traits := map[string]string{}
	for _, o := range app.Ops() {
		traits[o.Name] = map[bool]string{true: " A write.", false: " A read."}[o.Writes]
		if o.OwnerOnly {
			traits[o.Name] += " For the owner only."
		} else if o.Tool {
			traits[o.Name] += " Also an MCP tool."
		}
	}
	var describe func(cmd *cobra.Command)
	describe = func(cmd *cobra.Command) {
		for _, sub := range cmd.Commands() {
			describe(sub)
		}
		if !cmd.HasSubCommands() {
			summary, help, _ := strings.Cut(cmd.Long, "\n\n")
			fmt.Fprintf(&page, "\n## %s %s\n\n%s%s\n", cmd.Parent().CommandPath(), cmd.Use, summary, traits[strings.TrimPrefix(cmd.CommandPath(), "yomp ")])
			if help != "" {
				fmt.Fprintf(&page, "\n%s\n", help)
			}
			table(cmd.Flags(), func(f *pflag.Flag) bool {
				return !slices.Contains(shared, f.Name) && root.PersistentFlags().Lookup(f.Name) == nil
			})
			fmt.Fprintf(&page, "\n```sh\n%s\n```\n", strings.ReplaceAll(cmd.Example[2:], "\n  ", "\n"))
		}
	}
	describe(root)
	return page.String()
}
