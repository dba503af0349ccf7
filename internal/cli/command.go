package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"yomp/internal/app"
	"yomp/internal/model"
	"yomp/internal/op"
)

// command is an operation or a hand-written command. Either way its flags come
// from typed fields, and reach it as the JSON that other interfaces would send.
type command struct {
	op.Spec
	fields func() []op.Field
	run    func(project app.Project, input []byte) error
}

func (s *session) operation(o op.Op) command {
	return command{
		Spec: o.Spec,
		fields: func() []op.Field {
			if o.Writes {
				return slices.Concat(o.Fields(), op.FieldsOf(reflect.TypeFor[op.Controls]()))
			}
			return o.Fields()
		},
		run: func(project app.Project, input []byte) error {
			ctx := context.Background()
			if o.Long {
				ctx = interruptible()
			}
			if o.Talkative && s.format == "text" {
				project.Progress = func(text string) { fmt.Fprintln(s.stderr, op.Escape(text)) }
			}
			by, err := s.actor()
			if err != nil {
				return err
			}
			result, err := o.Invoke(ctx, project.Env, by, input)
			if err != nil {
				return err
			}
			return s.print(result)
		},
	}
}

// own makes a hand-written command.
func own[In any](s *session, spec op.Spec, run func(context.Context, app.Project, model.Actor, In) error) command {
	return command{
		Spec:   spec,
		fields: func() []op.Field { return op.FieldsOf(reflect.TypeFor[In]()) },
		run: func(project app.Project, input []byte) error {
			var in In
			if err := op.Decode(input, &in); err != nil {
				return err
			}
			by, err := s.actor()
			if err != nil {
				return err
			}
			return run(interruptible(), project, by, in)
		},
	}
}

func (s *session) actor() (model.Actor, error) { return op.Identify(app.Caller(), s.caller) }

func (s *session) build(c command, withFlags bool) *cobra.Command {
	cmd := &cobra.Command{
		Use: c.Name[strings.LastIndex(c.Name, " ")+1:], Short: c.Summary, Example: indent(c.Example),
		Long: strings.TrimSpace(c.Summary + ".\n\n" + wrap(c.Help)), Args: cobra.ArbitraryArgs,
	}
	var all, positional []*flag
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if err := s.execute(c, all, positional, args); err != nil {
			failure := *model.AsError(err)
			if failure.Next == "" {
				failure.Next = "See `" + cmd.CommandPath() + " --help`."
			}
			return &failure
		}
		return nil
	}
	if !withFlags {
		return cmd
	}
	cmd.Flags().SortFlags = false
	for _, field := range c.fields() {
		f := &flag{Field: field, flags: cmd.Flags()}
		all = append(all, f)
		declared := cmd.Flags().VarPF(f, field.Flag(), "", field.Help)
		if field.Type == op.Switch {
			declared.NoOptDefVal = "true"
		}
		if declared.Hidden = field.Arg != ""; field.Arg != "" && field.Required {
			positional, cmd.Use = append(positional, f), cmd.Use+" "+field.Arg
		} else if field.Arg != "" {
			positional, cmd.Use = append(positional, f), cmd.Use+" ["+field.Arg+"]"
		}
	}
	offerCompletions(cmd, all, positional)
	return cmd
}

func (s *session) execute(c command, all, positional []*flag, args []string) error {
	if s.format != "text" && s.format != "json" {
		return model.Errorf(model.Invalid, "There is no format %q.", s.format).Then("Use text or json.")
	}
	for _, f := range all {
		if f.Rest && f.values != nil { // so that a glob after it does not spill
			f.values, args = append(f.values, args[f.after:]...), args[:f.after]
		}
	}
	for _, f := range positional {
		if len(args) > 0 && f.values == nil {
			n := 1
			if f.Field.Type == op.Texts {
				n = len(args)
			}
			f.values, args = args[:n], args[n:]
		}
	}
	if len(args) > 0 {
		return model.Errorf(model.Invalid, "yomp %s does not take the argument %q.", c.Name, args[0]).
			Then("Put quotes around text that has spaces. See `yomp %s --help`.", c.Name)
	}
	var unmet model.Unmet
	given := map[string]json.RawMessage{}
	for _, f := range all {
		if f.values != nil {
			value, err := f.json()
			given[f.Name] = value
			unmet.Add(err)
		}
	}
	project, err := app.Locate()
	if unmet.Add(err); len(unmet) > 0 {
		return unmet.Err()
	}
	input, err := json.Marshal(given)
	if err != nil {
		return err
	}
	return c.run(project, input)
}

// wrap breaks help text for a terminal.
func wrap(text string) string {
	var wrapped strings.Builder
	column := 0
	for word := range strings.FieldsSeq(text) {
		if column > 0 && column+len(word) >= 90 {
			wrapped.WriteByte('\n')
			column = 0
		} else if column > 0 {
			wrapped.WriteByte(' ')
		}
		wrapped.WriteString(word)
		column += len(word) + 1
	}
	return wrapped.String()
}
