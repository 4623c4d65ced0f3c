package rangeio

import (
	"context"
	"testing"
	"testing/synctest"

	fx "github.com/rangeio/rangeio/bindings/go/internal/fixture"
)

func TestAnAbandonedCallEndsBeforeLaterCallsAndClose(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		events, h := make(chan string, 4), new(handle)
		h.start(func() { events <- "freed" })
		abandon := func() (resume chan struct{}) {
			resume = make(chan struct{})
			ctx, cancel := context.WithCancel(t.Context())
			work := func() (string, error) { cancel(); <-resume; return "discarded", nil }
			_, err := await(ctx, h, work, func(made string) { events <- made })
			fx.Is(t, err, ErrCancelled, context.Canceled)
			return resume
		}
		waitsFor := func(resume chan struct{}, event string) {
			synctest.Wait()
			fx.Equal(t, len(events), 0)
			close(resume)
			fx.Equal(t, []string{<-events, <-events}, []string{"discarded", event})
		}

		resume := abandon()
		impatient, cancel := context.WithTimeout(t.Context(), 1)
		defer cancel()
		fx.Is(t, h.run(impatient, func() error { events <- "too early"; return nil }), context.DeadlineExceeded)
		go h.run(t.Context(), func() error { events <- "later"; return nil })
		waitsFor(resume, "later")

		resume = abandon()
		go h.shut(func() {})
		waitsFor(resume, "freed")
	})
}
