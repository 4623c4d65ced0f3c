package rangeio_test

import (
	"context"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	rangeio "github.com/rangeio/rangeio/bindings/go"
	fx "github.com/rangeio/rangeio/bindings/go/internal/fixture"
)

// Longer than the tests may take, so that only a context ends a wait.
var noTimeout = rangeio.WithOption("request_timeout", "3600")

func endsWithItsContext(t *testing.T, calls ...func(context.Context) error) {
	t.Helper()
	for _, call := range calls {
		fx.Is(t, call(within(t, 50*time.Millisecond)), rangeio.ErrCancelled, context.DeadlineExceeded)
		stacks := make([]byte, 1<<20)
		stacks = stacks[:runtime.Stack(stacks, true)]
		for stack := range strings.SplitSeq(string(stacks), "\n\n") {
			// Other tests' forgotten handles may be being freed.
			if strings.Contains(stack, "_Cfunc_rangeio_") && !strings.Contains(stack, "_free(") {
				t.Fatalf("a goroutine is still in a native call:\n%s", stack)
			}
		}
	}
}

func TestAContextEndsWaitsForALockedFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "log.db")
	log := fx.Must(rangeio.OpenLog(path, noTimeout))
	defer log.Close()
	fx.Is(t, log.CreateTopic(t.Context(), "orders", 1), nil)
	fx.Is(t, log.CreateSubscription(t.Context(), "billing", "orders"), nil)
	publisher := publisherOf(t, log, rangeio.WithOption("buffer_bytes", "1"))
	subscriber := subscriberOf(t, log, follow)

	// SQLite's writers lock this byte.
	index := fx.Must(os.OpenFile(path+"-shm", os.O_RDWR, 0))
	defer index.Close()
	lock := syscall.Flock_t{Type: syscall.F_WRLCK, Start: 120, Len: 1}
	fx.Is(t, syscall.FcntlFlock(index.Fd(), syscall.F_SETLK, &lock), nil)
	fx.Is(t, publisher.Publish(t.Context(), text("a")), nil)
	endsWithItsContext(t,
		func(ctx context.Context) error { return log.CreateTopic(ctx, "other", 1) },
		func(ctx context.Context) error { return log.GrowTopic(ctx, "orders", 2) },
		func(ctx context.Context) error { return log.Trim(ctx, "orders", []rangeio.Cursor{{}}) },
		func(ctx context.Context) error { return log.CreateSubscription(ctx, "other", "orders") },
		func(ctx context.Context) error { return log.Commit(ctx, "billing", "", []rangeio.Cursor{{}}) },
		func(ctx context.Context) error { return publisher.Publish(ctx, text("x")) },
		publisher.Flush,
		subscriber.Commit,
	)

	fx.Is(t, index.Close(), nil)
	fx.Is(t, publisher.Close(), nil)
	fx.Equal(t, string(fx.Must(subscriber.Next(t.Context()))[0].Data), "a")
	fx.Is(t, subscriber.Commit(t.Context()), nil)
	status := fx.Must(log.Status(t.Context(), "billing", ""))
	fx.Equal(t, []int64{int64(len(status)), status[0].Cursor, status[0].Head}, []int64{1, 1, 1})
}

func TestAContextEndsWaitsForASilentServer(t *testing.T) {
	const topic, subscription = "projects/7/locations/us-east1/topics/t", "projects/7/locations/us-east1/subscriptions/s"
	for scheme, options := range map[string][]rangeio.Option{
		"kafka":      {noTimeout},
		"pubsublite": {noTimeout, rangeio.WithOption("plaintext", "true"), rangeio.WithOption("anonymous", "true")},
	} {
		t.Run(scheme, func(t *testing.T) {
			if !slices.Contains(rangeio.Library().Features, scheme) {
				t.Skip("the library lacks this feature")
			}
			// The system accepts the connections, and nobody answers them.
			listener := fx.Must(net.Listen("tcp", "127.0.0.1:0"))
			defer listener.Close()
			log := fx.Must(rangeio.OpenLog(scheme+"://"+listener.Addr().String(), options...))
			defer log.Close()
			endsWithItsContext(t,
				func(ctx context.Context) error { return log.CreateTopic(ctx, topic, 1) },
				func(ctx context.Context) error { return fx.Second(log.Status(ctx, subscription, "")) },
				func(ctx context.Context) error { return fx.Second(log.Publisher(ctx, topic)) },
				func(ctx context.Context) error { return fx.Second(log.Subscriber(ctx, subscription)) },
			)
		})
	}
}
