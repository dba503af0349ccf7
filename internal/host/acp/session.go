package acp

import (
	"context"
	"fmt"
	"log/slog"
	"sync"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"yomp/internal/host"
	"yomp/internal/model"
	"yomp/internal/proc"
)

// openLimit allows for an agent that loads a long thread, or is first downloaded.
const openLimit = time.Minute

// client is yomp's side of one connection.
type client struct {
	launch  host.Launch
	talk    *host.Talk   // nil outside a conversation
	stopped func() error // the launch's context's Err
	resumed bool         // whether it asked for the launch's thread
	loaded  bool         // and got it
	conn    *sdk.Connection
	agent   sdk.Implementation
	session sdk.SessionId
	answer  sdk.PromptResponse

	mu        sync.Mutex // the agent's messages arrive on goroutines of their own
	observe   func(host.Event)
	prompted  bool          // before that, updates replay the thread's history
	words     []byte        // the current message
	messageID sdk.MessageId // of those words, if the agent gives one
	reply     host.Reply
	kinds     map[sdk.ToolCallId]sdk.ToolKind
}

func (c *client) connect(agent *process) {
	c.conn = sdk.NewConnection(c.handle, agent.input, agent.output)
	c.conn.SetLogger(slog.New(slog.DiscardHandler))
}

// open resumes the launch's thread if the agent can, and otherwise starts a new one.
func (c *client) open(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, openLimit)
	defer cancel()
	hello, err := sdk.SendRequest[sdk.InitializeResponse](c.conn, ctx, sdk.AgentMethodInitialize, sdk.InitializeRequest{ProtocolVersion: sdk.ProtocolVersionNumber})
	if err != nil {
		return err
	}
	if hello.ProtocolVersion != sdk.ProtocolVersionNumber {
		return fmt.Errorf("it speaks version %d of the protocol, and yomp version %d", hello.ProtocolVersion, sdk.ProtocolVersionNumber)
	}
	c.agent = model.Known(hello.AgentInfo)
	if c.talk != nil && len(c.talk.Images) > 0 && !hello.AgentCapabilities.PromptCapabilities.Image {
		return errNoImages
	}
	if c.loaded = c.resume(ctx, hello.AgentCapabilities); c.loaded {
		c.session = sdk.SessionId(c.launch.Thread)
		return nil
	}
	fresh, err := sdk.SendRequest[sdk.NewSessionResponse](c.conn, ctx, sdk.AgentMethodSessionNew, sdk.NewSessionRequest{Cwd: c.launch.Dir, McpServers: c.servers()})
	c.session = fresh.SessionId
	return err
}

func (c *client) resume(ctx context.Context, can sdk.AgentCapabilities) bool {
	method := sdk.AgentMethodSessionLoad
	if can.SessionCapabilities.Resume != nil {
		method = sdk.AgentMethodSessionResume // takes the same request, and replays nothing
	} else if !can.LoadSession {
		return false
	}
	request := sdk.LoadSessionRequest{SessionId: sdk.SessionId(c.launch.Thread), Cwd: c.launch.Dir, McpServers: c.servers()}
	c.resumed = c.launch.Thread != ""
	return c.resumed && c.conn.SendRequestNoResult(ctx, method, request) == nil
}

func (c *client) servers() []sdk.McpServer {
	tools := c.launch.Tools
	if tools.Command == "" {
		return []sdk.McpServer{}
	}
	server := &sdk.McpServerStdio{Name: "yomp", Command: tools.Command, Args: tools.Args}
	for _, name := range tools.Env {
		server.Env = append(server.Env, sdk.EnvVariable{Name: name, Value: proc.Getenv(c.launch.Env, name)})
	}
	return []sdk.McpServer{{Stdio: server}}
}

// prompt sends the brief and waits until the agent has finished with it.
func (c *client) prompt(ctx context.Context) (err error) {
	if ctx.Err() != nil {
		c.session = "" // a new one must not pass for a thread that has had its opening
		return ctx.Err()
	}
	c.mu.Lock()
	c.prompted = true
	c.observe(host.Event{Thread: string(c.session)})
	c.mu.Unlock()
	patient := context.WithoutCancel(ctx)
	defer context.AfterFunc(ctx, func() {
		_ = c.conn.SendNotification(patient, sdk.AgentMethodSessionCancel, sdk.CancelNotification{SessionId: c.session})
	})()
	request := sdk.PromptRequest{SessionId: c.session, Prompt: c.content()}
	c.answer, err = sdk.SendRequest[sdk.PromptResponse](c.conn, patient, sdk.AgentMethodSessionPrompt, request)
	return err
}
