// Package model holds yomp's words as types: Goal, Todo, Gate, Turn, Check and
// the small values they share. It has no I/O and no rules.
package model

import (
	"errors"
	"fmt"
	"strings"
)

// Code classifies an Error for programs.
type Code string

// The codes of refusals: a rule said no, and nothing changed.
const (
	CheckFailed  Code = "check_failed"
	OwnerOnly    Code = "owner_only"
	TurnExpired  Code = "turn_expired"
	Blocked      Code = "blocked"
	Conflict     Code = "conflict"
	Stale        Code = "stale"
	LimitReached Code = "limit_reached"
	NotFound     Code = "not_found"
)

// The codes of wrong usage and of failures.
const (
	Invalid     Code = "invalid"
	Unavailable Code = "unavailable" // git, a host, a login or a check's program is missing
	StoreFailed Code = "store_failed"
	Failed      Code = "failed"
)

// Refusal reports whether the code means that a rule said no.
func (c Code) Refusal() bool {
	return c != Invalid && c != Unavailable && c != StoreFailed && c != Failed
}

// Error is the one error type that users see: the cause, and what to do about it.
// A command in Next stands between backquotes, and is accepted if run at once.
type Error struct {
	Code    Code   `json:"code"`
	Message string `json:"message"`
	Next    string `json:"next"`
}

// Errorf starts an Error; Then completes it.
func Errorf(code Code, format string, args ...any) *Error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

// Then says what to do about the error.
func (e *Error) Then(format string, args ...any) *Error {
	e.Next = fmt.Sprintf(format, args...)
	return e
}

func (e *Error) Error() string { return e.Message }

// AsError gives any error the form that users see.
func AsError(err error) *Error {
	if known, ok := errors.AsType[*Error](err); ok {
		return known
	}
	return Errorf(Failed, "%v", err).Then("Fix the cause and run the command again.")
}

// Is reports whether err is an Error with the code.
func Is(err error, code Code) bool {
	known, ok := errors.AsType[*Error](err)
	return ok && known.Code == code
}

// Unmet gathers conditions, so that a caller hears of all of them at once.
type Unmet []*Error

// Add records a condition. It ignores nil.
func (u *Unmet) Add(err error) {
	if err != nil {
		*u = append(*u, AsError(err))
	}
}

// Err joins the conditions under the code of the first, or returns nil.
func (u Unmet) Err() error {
	if len(u) == 0 {
		return nil
	}
	var messages, fixes []string
	seen := map[string]bool{}
	for _, e := range u {
		messages = append(messages, e.Message)
		if e.Next != "" && !seen[e.Next] {
			seen[e.Next] = true
			fixes = append(fixes, e.Next)
		}
	}
	return &Error{Code: u[0].Code, Message: strings.Join(messages, "\n"), Next: strings.Join(fixes, "\n")}
}
