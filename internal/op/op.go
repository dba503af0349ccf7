// Package op turns typed functions into operations. The CLI, MCP and HTTP all
// reach them through one Invoke, so no interface can skip a rule.
package op

import (
	"context"
	"path/filepath"
	"reflect"

	"yomp/internal/model"
	"yomp/internal/store"
)

// Spec describes an operation to its callers.
type Spec struct {
	Name      string // the command path, such as "todo add"
	Summary   string
	Help      string
	Example   string
	OwnerOnly bool
	Tool      bool // agents get it over MCP
	InReply   bool // a write that a conversation's model may make
	Talkative bool // the command line shows its progress
	Lasting   bool // an Agent may repeat its operation id in a later Turn
}

// Op is an operation.
type Op struct {
	Spec
	Writes bool
	Long   bool // it may run other programs

	// After, if set, runs once a write has committed, or has been replayed.
	After func(*Call)

	input reflect.Type
	run   func(call *Call, input any) (any, error)
	empty func() any // a pointer to a zero result, for a replay to fill
}

// Handler is the body of a read or a write.
type Handler[In, Out any] func(tx *store.Tx, by model.Actor, in In) (Out, error)

// Read makes an operation that changes nothing.
func Read[In, Out any](spec Spec, handle Handler[In, Out]) Op {
	op := Look(spec, func(call *Call, in In) (out Out, err error) {
		err = call.DB.Read(call.Context, func(tx *store.Tx) (err error) {
			out, err = handle(tx, call.By, in)
			return err
		})
		return out, err
	})
	op.Long = false
	return op
}

// Look makes an operation that changes nothing, and needs more than the store.
func Look[In, Out any](spec Spec, handle func(*Call, In) (Out, error)) Op {
	op := Task(spec, handle)
	op.Writes = false
	return op
}

// Write makes an operation of one transaction.
func Write[In, Out any](spec Spec, handle Handler[In, Out]) Op {
	op := Task(spec, func(call *Call, in In) (Out, error) {
		return Commit(call, func(tx *store.Tx) (Out, error) { return handle(tx, call.By, in) })
	})
	op.Long = false
	return op
}

// Task makes an operation that does long work outside any transaction, and makes
// its change with one Commit.
func Task[In, Out any](spec Spec, handle func(*Call, In) (Out, error)) Op {
	return Op{
		Spec:   spec,
		Writes: true,
		Long:   true,
		input:  reflect.TypeFor[In](),
		empty:  func() any { return new(Out) },
		run: func(call *Call, input any) (any, error) {
			out, err := handle(call, *input.(*In))
			return &out, err
		},
	}
}

// Env is the world that operations run in.
type Env struct {
	DB          *store.DB
	Dir         string // the root of the caller's files
	Origin      string // the project's own folder, if Dir is one that yomp gave to an agent
	StoreDir    string
	StateDir    string // the user's folder for worktrees and logs; empty if they have no home
	DatabaseURL string // if the store is PostgreSQL
	// Remote says that the caller is another process, whose sandbox does not hold what yomp runs for it.
	Remote bool
	// Progress, if set, hears what a long operation is doing. Calls may overlap.
	Progress func(text string)
}

// Absolute completes a caller's path. Another process's starts from the project, since its own folder is unknown.
func (env Env) Absolute(path string) string {
	if env.Remote && !filepath.IsAbs(path) {
		path = filepath.Join(env.Dir, path)
	}
	absolute, _ := filepath.Abs(path) // the working folder was read at the start
	return absolute
}

// Call is one invocation.
type Call struct {
	Env
	Controls
	Context context.Context
	By      model.Actor
	Changes []store.Change // once committed

	digest string // of the operation and its input
	result Result
}
