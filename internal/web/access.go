package web

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"net/http"
	"strings"
	"sync"
	"time"

	"yomp/internal/model"
)

// Access decides who gets in. Programs send the token. A browser trades it for a
// cookie, which reads, and a key, which writes: browsers hand a cookie to every
// port of a host, so to any local server, but keep the key's storage to this one.
type Access struct {
	Token string

	tickets sync.Map // to the time at which each lapses
}

func (a *Access) derive(purpose string) string {
	mac := hmac.New(sha256.New, []byte(a.Token))
	mac.Write([]byte(purpose))
	return hex.EncodeToString(mac.Sum(nil))
}

// Proof shows a caller who knows the token that this server does too, and gives nothing away.
func (a *Access) Proof(challenge string) string { return a.derive("proof " + challenge) }

// cookie has a name of its own, so that the demo and the real dashboard can be open together.
func (a *Access) cookie() *http.Cookie {
	return &http.Cookie{
		Name: "yomp-" + a.derive("name")[:8], Value: a.derive("cookie"), Path: "/",
		MaxAge: 400 * 24 * 3600, HttpOnly: true, SameSite: http.SameSiteStrictMode,
	}
}

// Ticket stands for the token once, for a minute. Other users can read a browser's command line.
func (a *Access) Ticket() string {
	ticket := rand.Text()
	a.tickets.Store(ticket, time.Now().Add(time.Minute))
	return ticket
}

func equal(a, b string) bool { return hmac.Equal([]byte(a), []byte(b)) }

// Bears reports whether a request carries the token itself.
func (a *Access) Bears(r *http.Request) bool {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	return strings.EqualFold(scheme, "Bearer") && equal(token, a.Token)
}

// Reads reports whether a request may see Goals.
func (a *Access) Reads(r *http.Request) bool {
	want := a.cookie()
	cookie, err := r.Cookie(want.Name)
	return a.Bears(r) || err == nil && equal(cookie.Value, want.Value)
}

// Writes reports whether a posted form may act.
func (a *Access) Writes(r *http.Request) bool {
	return a.Bears(r) || a.Reads(r) && equal(r.PostFormValue("key"), a.derive("key"))
}

// Exchange answers a URL that holds the token or a ticket, and takes that out of the address bar.
func (a *Access) Exchange(w http.ResponseWriter, r *http.Request) (answered bool) {
	query := r.URL.Query()
	lapses, ticketed := a.tickets.LoadAndDelete(query.Get("token"))
	if !equal(query.Get("token"), a.Token) && (!ticketed || time.Now().After(lapses.(time.Time))) {
		return false
	}
	query.Del("token")
	http.SetCookie(w, a.cookie())
	path := "/" + strings.TrimLeft(r.URL.EscapedPath(), "/")
	http.Redirect(w, r, strings.TrimSuffix(path+"?"+query.Encode(), "?")+"#key="+a.derive("key"), http.StatusSeeOther)
	return true
}

// ErrNoToken refuses a request that may not do what it asks.
var ErrNoToken = model.Errorf(model.OwnerOnly, "The token is missing or wrong.").
	Then("Send the header Authorization: Bearer TOKEN, with the token that serve printed.")

// Only lets through the requests that pass a test.
func Only(allowed func(*http.Request) bool, next http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if allowed(r) {
			next(w, r)
		} else {
			Answer(w, nil, ErrNoToken)
		}
	}
}
