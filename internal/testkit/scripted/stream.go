package scripted

import (
	"fmt"
	"net/http"
	"strings"
)

// Stream is like Say, but sends the message in pieces.
func Stream(pieces ...string) Reply {
	return Reply{kind: say, text: strings.Join(pieces, ""), pieces: pieces}
}

// HeldUntil holds back the last piece of a Stream until release is closed. If the
// host goes away first, the answer costs nothing.
func (r Reply) HeldUntil(release <-chan struct{}) Reply {
	r.release = release
	return r
}

// deliver sends a reply that the model means to finish.
func (s *Server) deliver(d dialect, w http.ResponseWriter, r *http.Request, id int, reply Reply) {
	for i, piece := range reply.pieces {
		if i == len(reply.pieces)-1 && reply.release != nil {
			select {
			case <-reply.release:
			case <-r.Context().Done():
				return
			case <-s.t.Context().Done():
				return
			}
		}
		d.piece(w, id, i, piece)
		_ = http.NewResponseController(w).Flush()
	}
	d.answer(w, id, reply, s.charge(d, id, reply.bulk))
}

// postpone has Agent fetch a Stream by itself, since it runs an answer only once it has it all.
func (s *Server) postpone(w http.ResponseWriter, id int, reply Reply) {
	path := fmt.Sprint("/", id)
	s.mux.HandleFunc("GET /command"+path, func(w http.ResponseWriter, r *http.Request) { s.deliver(shellScript{}, w, r, id, reply) })
	_, _ = fmt.Fprintf(w, `curl -sN "$SCRIPTED_URL%s"; exit`, path)
}
