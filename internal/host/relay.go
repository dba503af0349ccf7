package host

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"sync"

	"yomp/internal/proc"
)

const (
	relayArgument = "--relay-tools"
	// relayKey keeps other agents, who can all reach the socket, from acting as this one.
	relayKey = "YOMP_RELAY_KEY"
)

// The relay is this very executable, so any program that can offer one can be one.
func init() {
	if len(os.Args) != 3 || os.Args[1] != relayArgument {
		return
	}
	server, err := net.DialUnix("unix", nil, &net.UnixAddr{Name: os.Args[2]})
	if err != nil {
		fmt.Fprintln(os.Stderr, "yomp: the tools are out of reach:", err)
		os.Exit(1)
	}
	go func() {
		_, _ = io.WriteString(server, os.Getenv(relayKey))
		_, _ = io.Copy(server, os.Stdin)
		_ = server.CloseWrite()
	}()
	_, _ = io.Copy(os.Stdout, server)
	os.Exit(0)
}

// RelayTools is for a host that is confined as a whole, and so cannot start a
// server that writes the store. It gives a Launch whose Tools are a relay to a
// server started from here, and whose environment lacks the way into the database.
// Stop ends every such server.
func RelayTools(ctx context.Context, launch Launch) (relayed Launch, stop func(), err error) {
	if launch.Env == nil {
		launch.Env = os.Environ()
	}
	relayed = launch
	relayed.Env = proc.Without(launch.Env, "YOMP_DATABASE_URL")
	if launch.Tools.Command == "" {
		return relayed, func() {}, nil
	}
	self, err := os.Executable()
	if err != nil {
		return launch, nil, err
	}
	listener, err := listen()
	if err != nil {
		return launch, nil, err
	}
	key := rand.Text()
	relayed.Env = append(relayed.Env, relayKey+"="+key)
	relayed.Tools = Tools{Command: self, Args: []string{relayArgument, listener.Addr().String()}, Env: []string{relayKey}}

	ctx, cancel := context.WithCancel(ctx)
	var servers sync.WaitGroup
	servers.Go(func() {
		for {
			relay, err := listener.Accept()
			if err != nil {
				return
			}
			servers.Go(func() { serve(ctx, launch, relay, key) })
		}
	})
	return relayed, func() {
		cancel()
		_ = listener.Close()
		servers.Wait()
	}, nil
}

// listen falls back on /tmp because a socket's path can be only about 100 bytes long.
func listen() (net.Listener, error) {
	name := "yomp-" + rand.Text()
	if listener, err := net.Listen("unix", filepath.Join(os.TempDir(), name)); err == nil {
		return listener, nil
	}
	return net.Listen("unix", filepath.Join("/tmp", name))
}

// serve gives each relay a server of its own, as a host may start its tools anew.
func serve(ctx context.Context, launch Launch, relay net.Conn, key string) {
	defer relay.Close()
	defer context.AfterFunc(ctx, func() { _ = relay.Close() })()
	offered := make([]byte, len(key))
	if _, err := io.ReadFull(relay, offered); err != nil || subtle.ConstantTimeCompare(offered, []byte(key)) == 0 {
		return
	}
	// It also carries the launch's mark, by which a runner that takes over ends it.
	_, _ = proc.Run(ctx, proc.Command{
		Args: append([]string{launch.Tools.Command}, launch.Tools.Args...), Dir: launch.Dir, Env: proc.Marked(launch.Env, launch.Mark),
		Stdin: relay, Stdout: relay,
	})
}
