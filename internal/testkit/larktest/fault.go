package larktest

import (
	"net/http"
	"strconv"
)

// Call is one of the API's endpoints.
type Call string

// The endpoints. Each page of a list is a call.
const (
	Token Call = "token"
	Send  Call = "send"
	Get   Call = "get"
	List  Call = "list"
)

// Fault is what goes wrong with a call.
type Fault int

// Only with None and DropResponse is the call carried out.
const (
	None         Fault = iota
	Limit              // status 429, to wait ResetSeconds
	DropRequest        // the connection closes
	DropResponse       // the connection closes once the work is done
	Fail500
	Forbid // a scope is missing
)

// Fault asks choose about each call from now on; nil ends that. It may block or use the Server,
// and runs concurrently if calls do.
func (s *Server) Fault(choose func(call Call) Fault) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.fault = choose
}

func (s *Server) faultFor(call Call) Fault {
	s.mu.Lock()
	choose := s.fault
	s.mu.Unlock()
	if choose == nil {
		return None
	}
	return choose(call)
}

// stop answers for a fault that keeps a call from being carried out.
func (s *Server) stop(fault Fault, header http.Header) (a answer, stopped bool) {
	switch fault {
	case Limit:
		header.Set("x-ogw-ratelimit-limit", "50")
		header.Set("x-ogw-ratelimit-reset", strconv.Itoa(s.ResetSeconds))
		return answer{status: http.StatusTooManyRequests, Code: 99991400, Msg: "too many requests"}, true
	case Fail500:
		return answer{status: http.StatusInternalServerError, Code: 1500, Msg: "internal error"}, true
	case Forbid:
		return refuse(99991672, "a scope is missing"), true
	}
	return answer{}, fault == DropRequest
}
