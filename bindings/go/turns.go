//go:build cgo

package rangeio

import (
	"errors"
	"sync/atomic"
)

// output is the form in which records are handed over. One reader keeps to one, because each buffers differently.
type output uint8

const (
	undecided output = iota
	asValues
	asBlocks
	asJSON
	asBatches
	asMessages
)

func (o output) String() string {
	return [...]string{"nothing", "values", "blocks", "JSON", "Arrow batches", "an import"}[o]
}

// turns lets one goroutine read at a time, counts what it takes, and makes the first error final. It takes no lock.
type turns struct {
	lifetime
	state atomic.Int64 // Twice the records taken, plus 1 during a turn.

	// Only the goroutine whose turn it is uses these.
	output output
	ended  error
}

func (t *turns) taken() int64 { return t.state.Load() >> 1 }

// begin starts a turn, which the caller ends with finish unless there is an error.
func (t *turns) begin(wanted output) error {
	if idle := t.state.Load() &^ 1; !t.state.CompareAndSwap(idle, idle|1) {
		return newError(ErrInvalidArgument, "another goroutine is reading")
	}
	if t.ended == nil && t.output == wanted && t.isOpen.Load() && t.ctx.Err() == nil {
		return nil
	}
	err := t.admit(wanted)
	if err != nil {
		t.state.Add(-1)
	}
	return err
}

func (t *turns) admit(wanted output) error {
	switch {
	case !t.isOpen.Load():
		return errClosed()
	case t.ended != nil:
		return t.ended
	case t.output == undecided:
		t.output = wanted
	case wanted != undecided && wanted != t.output:
		return newError(ErrInvalidArgument, "a reader that gave %v cannot give %v", t.output, wanted)
	}
	return t.interruption()
}

// finish ends a turn that handed over records, or failed and handed over none.
func (t *turns) finish(records int64, err error) error {
	if err != nil {
		records, err = 0, t.explain(err)
		t.ended = err
	}
	t.state.Add(2*records - 1)
	return err
}

// explain replaces a native cancellation, which knows no reason, with the reason.
func (t *turns) explain(err error) error {
	if errors.Is(err, ErrCancelled) {
		if reason := t.interruption(); reason != nil {
			return reason
		}
	}
	return err
}
