package im

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"

	larkcore "github.com/larksuite/oapi-sdk-go/v3/core"

	"yomp/internal/model"
)

// Kind says what is known of a request that failed.
type Kind string

// All but Lost prove that nothing was done.
const (
	Limited   Kind = "limited"   // wait RetryAfter
	Unreached Kind = "unreached" // no connection or no token, for a reason that may pass
	Refused   Kind = "refused"   // and will be until the owner acts
	Lost      Kind = "lost"      // it may have happened
)

// Error quotes nothing from the request or the answer, so it cannot hold a secret or a token.
type Error struct {
	Kind       Kind
	Code       int            // Lark's, or 0 if it gave none
	RetryAfter model.Duration // at least a second if Limited
	Cause, Fix string
}

func (e *Error) Error() string { return e.What() + " " + e.Fix }

// What is the cause as a sentence.
func (e *Error) What() string {
	if e.Code == 0 {
		return e.Cause + "."
	}
	return fmt.Sprintf("%s (code %d).", e.Cause, e.Code)
}

const (
	codeInvalid = 230001
	codeDeleted = 230110

	checkNetwork = "Check the network and the app's URL, and try again."
	lookFirst    = "Try again, but look in the chat before you repeat a message."
)

func garbled() *Error {
	return &Error{Kind: Lost, Cause: "Lark's answer could not be read", Fix: lookFirst}
}

func staleToken(code int) bool {
	return code == 99991663 || code == 99991664 || code == 99991665 || code == 99991671
}

// failure judges an answer that is no success. What does not prove that nothing was done is Lost.
func failure(response *larkcore.ApiResp, code int, message string) *Error {
	e, status := &Error{Code: code}, response.StatusCode
	cause, fix := refusal(code)
	switch {
	case status >= http.StatusInternalServerError || internal(code, message):
		e.Kind, e.Cause, e.Fix = Lost, "Lark had a fault of its own", lookFirst
	case code == 230049 || code == 18121:
		e.Kind, e.Cause, e.Fix = Lost, "Lark is still sending the message", lookFirst
	case staleToken(code):
		e.Kind, e.Cause, e.Fix = Unreached, "Lark refused a token that it had just issued", "Try again later."
	case cause != "":
		e.Kind, e.Cause, e.Fix = Refused, cause, fix
	case status == http.StatusTooManyRequests || limit(code):
		e.RetryAfter = reset(response.Header)
		e.Kind, e.Cause, e.Fix = Limited, "Lark's rate limit was reached", "Try again in "+e.RetryAfter.String()+"."
	case code != 0 && status >= http.StatusBadRequest:
		e.Kind, e.Cause, e.Fix = Refused, "Lark refused the request", "Look the code up in Lark's list of error codes."
	default:
		e.Kind, e.Cause, e.Fix = Lost, fmt.Sprintf("An unexpected answer came, with status %d", status), lookFirst
	}
	return e
}

// internal knows the faults that Lark may report without a 5xx status.
func internal(code int, message string) bool {
	switch code {
	case 1500, 1503, 1642, 1663, 1665, 1668, 2200, 4006, 5000, 10101, 10105, 10500:
		return true
	}
	return code == codeInvalid && strings.Contains(strings.ToLower(message), "internal error")
}

func limit(code int) bool {
	return code == 99991400 || code == 230020 || code == 11232 || code == 11233 || code == 11247
}

// reset falls back on a second, which is the period of a chat's own limit.
func reset(header http.Header) model.Duration {
	seconds, _ := strconv.ParseInt(header.Get("X-Ogw-Ratelimit-Reset"), 10, 32)
	return min(max(model.Duration(seconds), 1)*model.Second, model.Hour)
}

// refusal is a switch because a map would be built at the start of every command.
func refusal(code int) (cause, fix string) {
	switch code {
	case 10003, 10005, 10014, 10015, 99991543:
		return "Lark does not accept the app's id and secret", "Copy both from the developer console, and check that the app is enabled and that its URL is right."
	case 99991662, 99991673:
		return "The app is not enabled", "Ask your Lark administrator to enable it."
	case 99991401:
		return "The app does not allow this machine's IP address", "Add it to the app's allowlist in the developer console."
	case 99991403:
		return "This month's API calls are used up", "Ask your Lark administrator for a higher quota, or wait for next month."
	case 99991672, 230027:
		return "The app lacks a scope", "Grant it im:message and im:message.group_msg, then publish a new version."
	case 230006:
		return "The app has no bot", "Add the bot feature in the developer console, then publish a new version."
	case 230002:
		return "The bot is not in the chat", "Add it to the chat, or correct the chat's id."
	case 230034, 232009:
		return "The chat does not exist", "Use the id of a chat that the bot is in."
	case 230013, 230018, 230035, 230053:
		return "The bot may not speak in the chat", "Allow it in the chat's settings and in the app's availability."
	case 230025:
		return "The message is too long for Lark", "Send it in smaller parts."
	case 230022, 230028:
		return "Lark's content review refused the message", "Take out what it may object to, such as email addresses and phone numbers."
	case codeInvalid, 99992402:
		return "Lark found a parameter invalid", "Check the id of the chat or the message."
	}
	return "", ""
}
