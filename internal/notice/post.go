package notice

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"mime"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"strings"
	"sync/atomic"

	"yomp/internal/effect"
)

var client = &http.Client{
	// When a reused connection breaks, net/http repeats a request that has an Idempotency-Key.
	Transport:     &http.Transport{Proxy: http.ProxyFromEnvironment, DisableKeepAlives: true},
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

func post(ctx context.Context, t target, n *Notice) result {
	var connected atomic.Bool
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { connected.Store(true) }})
	header, body := encode(t.channel, n)
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, t.address, bytes.NewReader(body))
	if err != nil {
		return result{effect.NotDone, "its URL is not valid"}
	}
	request.Header = header
	response, err := client.Do(request)
	switch {
	case err != nil && connected.Load():
		return result{effect.Unknown, "no answer came"}
	case err != nil:
		return result{effect.NotDone, unreachable(err)}
	}
	defer response.Body.Close()
	if response.StatusCode/100 != 2 {
		return result{effect.NotDone, fmt.Sprintf("it answered with status %d", response.StatusCode)}
	}
	return result{outcome: effect.Done}
}

func unreachable(err error) string {
	switch {
	case errors.As(err, new(*net.DNSError)):
		return "its name did not resolve"
	case errors.As(err, new(*tls.CertificateVerificationError)):
		return "its certificate is not trusted"
	}
	return "no connection could be made"
}

func encode(via channel, n *Notice) (http.Header, []byte) {
	header := http.Header{"Content-Type": {"application/json"}, "User-Agent": {"yomp"}, "Idempotency-Key": {url.PathEscape(n.ID)}}
	switch via {
	case slack:
		return header, asJSON(slackMessage{Text: escapeMarkup(n.Title + "\n" + n.body()), Parse: "none"})
	case ntfy:
		header.Set("Content-Type", "text/plain; charset=utf-8")
		header.Set("Title", mime.BEncoding.Encode("utf-8", n.Title))
		return header, []byte(n.body())
	default:
		return header, asJSON(n)
	}
}

// slackMessage spells out as false all that would make more of the text than text.
type slackMessage struct {
	Text        string `json:"text"`
	Parse       string `json:"parse"`
	Markdown    bool   `json:"mrkdwn"`
	LinkNames   bool   `json:"link_names"`
	UnfurlLinks bool   `json:"unfurl_links"`
	UnfurlMedia bool   `json:"unfurl_media"`
}

func escapeMarkup(text string) string {
	return strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;").Replace(text)
}

func asJSON[T *Notice | slackMessage](message T) []byte {
	line, _ := json.Marshal(message) // neither type can fail
	return append(line, '\n')
}
