package web

import (
	"fmt"
	"net/http"
	"time"
)

// events streams the fleet's version. A client that was away compares the first with its own, so nothing is replayed.
func (api API) events(w http.ResponseWriter, r *http.Request) {
	const gap = 100 * time.Millisecond // a burst of changes is one event
	defer api.Fleet.Watch()()
	w.Header().Set("Content-Type", "text/event-stream")
	for {
		version, past := api.Fleet.Version()
		if _, err := fmt.Fprintf(w, "retry: 1000\nid: %s\ndata: %[1]s\n\n", version); err != nil || http.NewResponseController(w).Flush() != nil {
			return
		}
		time.Sleep(gap)
		select {
		case <-r.Context().Done():
			return
		case <-past:
		}
	}
}
