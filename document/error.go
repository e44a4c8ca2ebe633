package document

import (
	"errors"
	"fmt"
)

// A Code is the kind of an Error.
type Code uint8

// Invalid and Limit can concern one item or a whole request; the others always
// concern a request. The numbers are part of stored formats.
const (
	Invalid        Code = 1  // malformed, or does not fit the model
	Limit          Code = 2  // past a limit, which the reason names
	NotFound       Code = 3  // no such model or version
	Exists         Code = 4  // the name is taken
	SequenceGap    Code = 5  // a producer skipped numbers
	OutcomeUnknown Code = 6  // nobody can tell whether the examples were learned
	Unavailable    Code = 7  // worth trying again
	Damaged        Code = 8  // stored data fails its checks
	Unauthorized   Code = 9  // no valid credentials
	Forbidden      Code = 10 // the credentials do not allow it
)

// An Error is a refusal that a caller can act on.
type Error struct {
	Code Code
	// Reason names the cause and the way out. It never quotes a document's text.
	Reason string
	// Expected is, for SequenceGap, the number that the producer must send next.
	Expected uint64
}

// Errorf returns an Error with a formatted reason.
func Errorf(code Code, format string, args ...any) *Error {
	return &Error{Code: code, Reason: fmt.Sprintf(format, args...)}
}

func (e *Error) Error() string { return e.Reason }

// CodeOf returns the code of the Error that err wraps, or 0 if there is none.
func CodeOf(err error) Code {
	if e, ok := errors.AsType[*Error](err); ok {
		return e.Code
	}
	return 0
}
