package command

import (
	"bytes"
	"context"
	"runtime"
	"strings"

	"yomp/internal/host"
	"yomp/internal/model"
	"yomp/internal/proc"
)

// Talk implements host.Talker. A command has no thread, so every message has the opening.
func (h Host) Talk(ctx context.Context, launch host.Launch, talk host.Talk, observe func(host.Event)) host.Result {
	if len(talk.Images) > 0 {
		return host.Result{Failure: &host.Failure{Class: host.NotStarted, Message: "The agent command takes no images."}}
	}
	defer talk.RefuseSteers()()
	launch.Brief = talk.Prompt(launch.Brief, false)
	reply := &prose{observe: observe}
	result := run(ctx, tethered(proc.Shell(h.Line)), launch, observe, reply)
	result.Message = strings.TrimRight(reply.whole.String(), "\r\n")
	return result
}

// tethered passes on to the whole group the signal that Linux sends its leader
// when yomp dies. Other hosts notice by the end of their input.
func tethered(args []string) []string {
	if runtime.GOOS != "linux" {
		return args
	}
	const leader = `exec 3<&0; trap 'trap "" TERM; kill 0; wait' TERM; "$@" <&3 3<&- & wait $!`
	return append(proc.Shell(leader), append([]string{"sh"}, args...)...)
}

// prose passes on standard output less its typed lines. It holds back only half
// a character, and half a line that may turn out to be typed.
type prose struct {
	observe func(host.Event)
	whole   strings.Builder
	held    []byte
	midLine bool // whether some of this line has been passed on
}

func (p *prose) add(output []byte) {
	for piece := range bytes.Lines(output) {
		p.held = append(p.held, piece...)
		start := bytes.TrimSpace(p.held)
		if piece[len(piece)-1] == '\n' {
			p.endLine()
		} else if p.midLine || len(start) > 0 && start[0] != '{' {
			p.midLine = true
			p.pass(model.WholeCharacters(p.held))
		}
	}
}

func (p *prose) endLine() {
	if _, typed := parseReport(p.held); p.midLine || !typed {
		p.pass(len(p.held))
	}
	p.held, p.midLine = nil, false
}

// pass sends n bytes as text that any database takes.
func (p *prose) pass(n int) {
	text := strings.ReplaceAll(strings.ToValidUTF8(string(p.held[:n]), "\uFFFD"), "\x00", "")
	if p.held = p.held[n:]; text != "" {
		p.whole.WriteString(text)
		p.observe(host.Event{Text: text})
	}
}
