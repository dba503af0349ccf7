package web

import (
	"net/http"
	"net/url"
	"slices"
	"time"

	"yomp/internal/model"
)

// policy lets a page load only yomp's own files, and run nothing inline.
const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; manifest-src 'self'; " +
	"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

// Guard refuses what another site could make a browser send, and bounds every request.
func Guard(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		for name, value := range map[string]string{
			"Content-Security-Policy": policy, "X-Content-Type-Options": "nosniff", "X-Frame-Options": "DENY", "Referrer-Policy": "same-origin",
			"Cross-Origin-Resource-Policy": "same-origin", "Cross-Origin-Opener-Policy": "same-origin", "Cache-Control": "no-store",
		} {
			w.Header().Set(name, value)
		}
		// Any port will do, since a tunnel may change it.
		switch origin := r.Header.Get("Origin"); {
		case !slices.Contains([]string{"127.0.0.1", "localhost", "::1"}, (&url.URL{Host: r.Host}).Hostname()):
			Answer(w, nil, model.Errorf(model.OwnerOnly, "This server does not answer to the name %q.", model.Clip(r.Host, 80)).Then("Use 127.0.0.1 or localhost."))
		case origin != "" && origin != "http://"+r.Host:
			Answer(w, nil, model.Errorf(model.OwnerOnly, "The request comes from another site.").Then("Use yomp's own pages, or send no Origin."))
		default:
			r.Body = http.MaxBytesReader(w, r.Body, largestRequest)
			next.ServeHTTP(patient{w}, r)
		}
	})
}

// patient gives each write its own deadline. A check or a stream may take hours, but no client may stall one.
type patient struct{ http.ResponseWriter }

func (p patient) Write(data []byte) (int, error) {
	_ = http.NewResponseController(p.ResponseWriter).SetWriteDeadline(time.Now().Add(time.Minute)) // a test's recorder has none
	return p.ResponseWriter.Write(data)
}

func (p patient) Unwrap() http.ResponseWriter { return p.ResponseWriter }
