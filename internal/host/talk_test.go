package host_test

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"image"
	"image/png"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"yomp/internal/host"
	"yomp/internal/proc"
	"yomp/internal/testkit/scripted"
)

const opening = "You are the steward."

// talk has the host answer a message on the rig's thread, and keeps the thread that it gives.
func (r *rig) talk(message string, talk host.Talk, stop func(host.Event) bool, replies ...scripted.Reply) host.Result {
	r.Helper()
	r.mu.Lock()
	r.talking, r.launch.ReadOnly, r.launch.Brief, talk.Opening = true, true, message, opening
	r.mu.Unlock()
	result := r.drive(func(ctx context.Context, launch host.Launch, observe func(host.Event)) host.Result {
		return hosts[r.name].Host.(host.Talker).Talk(ctx, launch, talk, observe)
	}, stop, replies...)
	r.launch.Thread = result.Thread
	return result
}

func never(host.Event) bool { return false }

func hasText(e host.Event) bool { return e.Text != "" }

func (r *rig) expectReply(result host.Result, want string) {
	r.Helper()
	var streamed strings.Builder
	for _, e := range r.events {
		streamed.WriteString(e.Text)
	}
	r.expect("failure", result.Failure, (*host.Failure)(nil))
	r.expect("streamed, and the answer", []string{strings.TrimSuffix(streamed.String(), "\n"), result.Message}, []string{want, want})
}

// expectPrompt looks at the first request. Only a new thread is given the opening.
func (r *rig) expectPrompt(resumed bool) {
	r.Helper()
	want := r.launch.Brief
	if resumed = resumed && r.has(threads); !resumed {
		want = opening + "\n\n" + want
	}
	if len(r.asked) == 0 {
		r.Fatal("the model was not asked")
	}
	if first := r.asked[0]; strings.TrimSpace(first.Prompt) != want || first.Resumed != resumed || resumed && !first.Mentions(opening) {
		r.Errorf("asked %.200q, resumed %v; want %.200q, resumed %v", first.Prompt, first.Resumed, want, resumed)
	}
}

func TestTalkStreamsAndResumes(t *testing.T) {
	eachHost(t, func(r *rig) {
		defer func(before string) { r.expect("the user's settings", r.sh(settings), before) }(r.sh(settings))
		var talk host.Talk
		var pictures []scripted.Image
		if r.has(images) {
			var picture bytes.Buffer
			_ = png.Encode(&picture, image.NewGray(image.Rect(0, 0, 8, 8)))
			talk.Images = []host.Image{{MediaType: "image/png", Data: picture.Bytes()}}
			pictures = []scripted.Image{scripted.Image(talk.Images[0])}
		}
		// The model finishes only once its first piece has been seen.
		release, rest := make(chan struct{}), ""
		for range 400 { // Gemini CLI cuts off a model that repeats itself
			rest += " é" + rand.Text()
		}
		r.launch.Thread = "11111111-1111-4111-8111-111111111111"
		first := r.talk(strings.Repeat("a word.é ", 12800)+"End.", talk, func(e host.Event) bool {
			if e.Text == "One" {
				close(release)
			}
			return false
		}, scripted.Stream("One", rest).HeldUntil(release))
		r.expectReply(first, "One"+rest)
		r.expectPrompt(false)
		r.expect("images", r.asked[0].Images, pictures)
		r.expectEvent(host.Event{Usage: &first.Usage})
		if !r.has(threads) {
			r.expectClass(r.talk("Look.", host.Talk{Images: []host.Image{{}}}, never), host.NotStarted)
			return
		}
		r.expect("the thread before any text", slices.ContainsFunc(r.events[:slices.IndexFunc(r.events, hasText)],
			func(e host.Event) bool { return e.Thread == first.Thread }), true)

		// A stop that comes once the host has finished changes nothing.
		ending := map[string]string{"codex": `"turn/completed"`, "claude": `"type":"result"`, "pi": `"agent_settled"`, "gemini": `"end_turn"`}[r.name]
		second := r.talk("/clear is only a word.", host.Talk{}, func(host.Event) bool { return strings.Contains(r.log.String(), ending) },
			scripted.Shell(`touch a ../cache/b ../repo/c; git branch d; echo tried`), r.edit("e"), note("hello"))
		r.expectReply(second, "Done.")
		r.expectPrompt(true)
		r.expect("the same thread", second.Thread == first.Thread, r.has(stableThreads))
		r.expectOutput(1, "tried")
		r.expectOutput(3, "hello in t7")
		r.expect("files and branches", r.files()+r.sh("git -C repo branch --list d"), "")
	})
}

// steered is like talk, but steers at the first event that is due, and calls then
// once the host has queued the steer or it is settled.
func (r *rig) steered(steer string, due func(host.Event) bool, then func(), replies ...scripted.Reply) (result host.Result, settled []host.Delivery) {
	r.Helper()
	queued := regexp.MustCompile(`"result":\{"turnId"|(?s:"state":"queued".*"state":"queued")|"command":"steer"`)
	steers, then := make(chan host.Steer, 1), sync.OnceFunc(then)
	send := sync.OnceFunc(func() {
		steers <- host.Steer{Text: steer, Settle: func(delivery host.Delivery) {
			settled = append(settled, delivery)
			then()
		}}
	})
	result = r.talk("Count.", host.Talk{Steers: steers}, func(e host.Event) bool {
		if due(e) {
			send()
		}
		if queued.MatchString(r.log.String()) {
			then()
		}
		return false
	}, replies...)
	return result, settled
}

func TestTalkSteerInterruptAndResume(t *testing.T) {
	eachHost(t, func(r *rig) {
		dropsItsRequest := r.name == "codex" // where the others wait for the model to finish
		release := make(chan struct{})
		result, settled := r.steered("In French.", hasText, func() {
			if !dropsItsRequest {
				close(release)
			}
		}, scripted.Stream("One,", " two.").HeldUntil(release), scripted.Stream("Un,", " deux."))
		switch {
		case !r.has(steering):
			r.expectReply(result, "One, two.")
		case dropsItsRequest:
			r.expect("the answer", []any{result.Failure, result.Message}, []any{(*host.Failure)(nil), "Un, deux."})
		default:
			r.expectReply(result, "One, two.\n\nUn, deux.")
		}
		r.expectDelivery("In French.", settled)
		r.expect("delivered", settled[0] == host.Delivered, r.has(steering))

		result, settled = r.steered("In Dutch.", hasText, func() { r.cancel() },
			scripted.Stream("Three,", " four.").HeldUntil(make(chan struct{})), scripted.Hang())
		r.expectClass(result, host.Stopped)
		r.expect("the answer", result.Message == "", r.name != "command") // which cannot tell half a message from a whole one

		result = r.talk("Go on.", host.Talk{}, never, scripted.Fail(401), scripted.Fail(401)) // Claude Code tries its login twice
		r.expectClass(result, host.NoLogin)
		r.expectPrompt(true)
		r.expectDelivery("In Dutch.", settled)
		r.expect("the answer", result.Message, "")
	})
}

// expectDelivery holds what was said of a steer to what the model was last asked.
func (r *rig) expectDelivery(steer string, settled []host.Delivery) {
	r.Helper()
	want := host.NotDelivered
	if r.asked[len(r.asked)-1].Mentions(steer) {
		want = host.Delivered
	}
	if !slices.Equal(settled, []host.Delivery{want}) {
		r.Fatalf("%q was settled as %q, want %s", steer, settled, want)
	}
}

func TestTalkSteerDuringAToolCall(t *testing.T) {
	eachHost(t, func(r *rig) {
		result, settled := r.steered("In French.", func(e host.Event) bool { return strings.HasPrefix(e.Activity, "until") },
			func() { _ = os.WriteFile(filepath.Join(r.launch.Dir, "go"), nil, 0o644) }, scripted.Shell("until test -e go; do sleep 0.05; done"))
		r.expectReply(result, "Done.")
		r.expectDelivery("In French.", settled)
		r.expect("deliveries and requests", []any{settled[0], len(r.asked)}, []any{host.Delivered, 2})
	}, steering)
}

// talkUntilKilled prints the thread once the reply has begun.
func talkUntilKilled() {
	var launch host.Launch
	_ = json.NewDecoder(os.Stdin).Decode(&launch)
	thread := ""
	hosts[os.Args[2]].Host.(host.Talker).Talk(context.Background(), launch, host.Talk{Opening: opening}, func(e host.Event) {
		if e.Thread != "" {
			thread = e.Thread
		}
		if hasText(e) {
			fmt.Printf("%q\n", thread)
		}
	})
	os.Exit(1)
}

func TestTalkEndsWithYomp(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("it reads /proc")
	}
	eachHost(t, func(r *rig) {
		r.mu.Lock()
		r.talking, r.replies = true, []scripted.Reply{scripted.Stream("One,", " two.").HeldUntil(make(chan struct{}))}
		r.mu.Unlock()
		r.launch.ReadOnly, r.launch.Mark = true, fmt.Sprint("killed-", os.Getpid(), r.name)
		defer proc.EndMarked(r.launch.Mark)
		launch, _ := json.Marshal(r.launch)
		yomp := exec.CommandContext(r.Context(), r.launch.Tools.Command, "talk", r.name)
		yomp.Stdin, yomp.Env = bytes.NewReader(launch), r.launch.Env
		out, _ := yomp.StdoutPipe()
		if err := yomp.Start(); err != nil {
			r.Fatal(err)
		}
		err := json.NewDecoder(out).Decode(&r.launch.Thread)
		r.expect("under way", []any{err, len(marked(r.launch.Mark)) > 0}, []any{nil, true})
		_, _ = yomp.Process.Kill(), yomp.Wait()
		for deadline := time.Now().Add(time.Minute); len(marked(r.launch.Mark)) > 0; time.Sleep(50 * time.Millisecond) {
			if time.Now().After(deadline) {
				r.Fatalf("left running: %q", marked(r.launch.Mark))
			}
		}
		r.expectReply(r.talk("Go on.", host.Talk{}, never), "Done.")
		r.expectPrompt(true)
	})
}

// marked gives the command line of each process that carries the mark.
func marked(mark string) (lines []string) {
	processes, _ := filepath.Glob("/proc/[0-9]*")
	for _, process := range processes {
		if environment, _ := os.ReadFile(process + "/environ"); bytes.Contains(environment, []byte(mark)) {
			line, _ := os.ReadFile(process + "/cmdline")
			lines = append(lines, string(line))
		}
	}
	return lines
}
