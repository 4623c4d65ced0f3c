package rangeio_test

import (
	"context"
	"io"
	"math"
	"path/filepath"
	"strings"
	"testing"
	"time"

	rangeio "github.com/rangeio/rangeio/bindings/go"
	fx "github.com/rangeio/rangeio/bindings/go/internal/fixture"
)

var (
	follow      = rangeio.WithOption("follow", "true")
	deduplicate = rangeio.WithOption("deduplicate", "true")
	heldBack    = rangeio.WithOption("batch_delay", "3600")
)

// orders gives a log with the topic "orders" of one partition and the subscription "billing". Each letter is a message.
func orders(t *testing.T, letters string) *rangeio.Log {
	log := fx.Must(rangeio.OpenLog(filepath.Join(t.TempDir(), "log.db")))
	t.Cleanup(func() { log.Close() })
	fx.Is(t, log.CreateTopic(t.Context(), "orders", 1), nil)
	fx.Is(t, log.CreateSubscription(t.Context(), "billing", "orders"), nil)
	publisher := publisherOf(t, log)
	for _, letter := range letters {
		fx.Is(t, publisher.Publish(t.Context(), text(string(letter))), nil)
	}
	fx.Is(t, publisher.Close(), nil)
	return log
}

func text(data string) rangeio.Message { return rangeio.Message{Data: []byte(data)} }

func publisherOf(t *testing.T, log *rangeio.Log, options ...rangeio.Option) *rangeio.Publisher {
	publisher := fx.Must(log.Publisher(t.Context(), "orders", options...))
	t.Cleanup(func() { publisher.Close() })
	return publisher
}

func subscriberOf(t *testing.T, log *rangeio.Log, options ...rangeio.Option) *rangeio.Subscriber {
	subscriber := fx.Must(log.Subscriber(t.Context(), "billing", options...))
	t.Cleanup(func() { subscriber.Close() })
	return subscriber
}

func dataLeft(t *testing.T, subscriber *rangeio.Subscriber) string {
	var joined strings.Builder
	for _, batch := range fx.Must(fx.Collect(subscriber.Batches(t.Context()))) {
		for _, message := range batch {
			joined.Write(message.Data)
		}
	}
	return joined.String()
}

func billing(t *testing.T, log *rangeio.Log) rangeio.PartitionStatus {
	return fx.Must(log.Status(t.Context(), "billing", ""))[0]
}

func TestMessagesComeBackUnchanged(t *testing.T) {
	sent := []rangeio.Message{
		{},
		{IsDataNull: true, EventTime: new(time.Time{})},
		{Key: []byte("\x00k"), Data: []byte("a\x00\xff"), EventTime: new(time.Unix(-1, 1).UTC())},
		{Attributes: map[string][][]byte{"none": {}, "": {nil}, "🚕": {[]byte("2"), nil, []byte("1")}}},
		{Attributes: map[string][][]byte{"one": {{0}}}, EventTime: new(time.Unix(253402300799, 999999999).UTC())},
	}
	log, began := orders(t, ""), time.Now().Add(-time.Second)
	publisher := publisherOf(t, log)
	fx.Is(t, publisher.Publish(t.Context(), sent...), nil)
	fx.Is(t, publisher.Publish(t.Context()), nil)
	for _, message := range sent {
		fx.Is(t, publisher.Publish(context.Background(), message), nil)
	}
	fx.Is(t, publisher.Flush(t.Context()), nil)
	fx.Equal(t, fx.Must(publisher.Acknowledged()), 10)

	subscriber := subscriberOf(t, log)
	log.Close()
	batch := fx.Must(subscriber.Next(t.Context()))
	fx.Equal(t, fx.Second(subscriber.Next(t.Context())), io.EOF)
	subscriber.Close()
	fx.Equal(t, len(batch), 10)
	for i, received := range batch {
		fx.Equal(t, received.Message, sent[i%len(sent)])
		fx.Equal(t, received.NextCursor(), rangeio.Cursor{Offset: int64(i + 1)})
		fx.Equal(t, received.PublishTime.After(began), true)
	}
}

func TestCursorsMoveOnlyWithACommit(t *testing.T) {
	ctx, log := t.Context(), orders(t, "abcd")
	subscriber := subscriberOf(t, log, rangeio.WithOption("batch_messages", "3"))
	fx.Is(t, fx.Second(log.Subscriber(ctx, "billing")), rangeio.ErrBusy)
	fx.Equal(t, fx.Must(subscriber.Watermark()).IsZero(), true)
	batch := fx.Must(subscriber.Next(ctx))
	fx.Equal(t, fx.Must(subscriber.Watermark()).Before(batch[2].PublishTime), false)
	fx.Equal(t, fx.Must(subscriber.Positions()), []rangeio.Cursor{{Offset: 3}})
	fx.Equal(t, fx.Must(subscriber.Status(ctx)), []rangeio.PartitionStatus{{Cursor: 3, Head: 4, Backlog: 1}})
	fx.Is(t, subscriber.CommitCursors(ctx, nil), nil)
	fx.Equal(t, billing(t, log).Cursor, 0)
	fx.Is(t, subscriber.CommitCursors(ctx, []rangeio.Cursor{batch[0].NextCursor()}), nil)
	fx.Equal(t, billing(t, log).Cursor, 1)
	fx.Is(t, subscriber.Commit(ctx), nil)

	fx.Is(t, subscriber.Seek(ctx, rangeio.AllPartitions, rangeio.SeekBeginning()), nil)
	fx.Equal(t, dataLeft(t, subscriber), "abcd")
	subscriber.Close()
	fx.Equal(t, dataLeft(t, subscriberOf(t, log)), "d")
}

func TestAHistoryFitsOnlyItsOwnTopic(t *testing.T) {
	log := orders(t, "ab")
	subscriber := subscriberOf(t, log)
	fx.Equal(t, dataLeft(t, subscriber), "ab")
	history := rangeio.WithOption("history", fx.Must(subscriber.History()))
	subscriber.Close()
	fx.Equal(t, dataLeft(t, subscriberOf(t, log, history)), "ab")
	fx.Is(t, fx.Second(orders(t, "abc").Subscriber(t.Context(), "billing", history)), rangeio.ErrChanged)
}

func TestSeekTargets(t *testing.T) {
	log := orders(t, "abcd")
	subscriber := subscriberOf(t, log)
	published := fx.Must(subscriber.Next(t.Context()))[0].PublishTime.In(time.FixedZone("", 3601))
	left := map[rangeio.SeekTarget]string{
		rangeio.SeekBeginning():                    "abcd",
		rangeio.SeekEnd():                          "",
		rangeio.SeekOffset(2):                      "cd",
		rangeio.SeekTime(time.Time{}):              "abcd",
		rangeio.SeekTime(published):                "abcd",
		rangeio.SeekTime(published.Add(time.Hour)): "",
	}
	for target, want := range left {
		fx.Is(t, subscriber.Seek(t.Context(), 0, target), nil)
		fx.Equal(t, dataLeft(t, subscriber), want)
	}
	subscriber.Close()
	for target, want := range left {
		subscriber := subscriberOf(t, log, rangeio.WithOption("from", target.String()), rangeio.WithOption("partitions", "0"))
		fx.Equal(t, dataLeft(t, subscriber), want)
		subscriber.Close()
	}
}

func TestTopicsGrowAndAreTrimmed(t *testing.T) {
	ctx, log := t.Context(), orders(t, "abcd")
	fx.Is(t, log.GrowTopic(ctx, "orders", 2), nil)
	fx.Is(t, log.Trim(ctx, "orders", []rangeio.Cursor{{Offset: 2}}), nil)
	fx.Is(t, fx.Second(fx.Collect(subscriberOf(t, log).Batches(ctx))), rangeio.ErrOutOfRange)
	fx.Is(t, fx.Second(log.Status(ctx, "audit", "")), rangeio.ErrNotFound)
	fx.Is(t, log.Commit(ctx, "audit", "orders", []rangeio.Cursor{{Offset: 3}}), nil)
	fx.Equal(t, fx.Must(log.Status(ctx, "audit", "")),
		[]rangeio.PartitionStatus{{Start: 2, Cursor: 3, Head: 4, Backlog: 1}, {Partition: 1}})
}

func TestTwoImportsExportOnce(t *testing.T) {
	ctx, log, source := t.Context(), orders(t, ""), samples(t, 30, rangeio.WithColumns("id"))
	publisher := publisherOf(t, log)
	for range 2 {
		reader := open(t, source)
		fx.Says(t, fx.Second(publisher.Import(ctx, reader, follow)), "follow")
		fx.Equal(t, fx.Must(publisher.Import(ctx, reader, rangeio.WithOption("format", "json"))), 30)
		fx.Equal(t, len(idsOf(t, fx.Must(reader.Checkpoint()))), 0)
		fx.Is(t, fx.Second(publisher.Import(ctx, reader)), rangeio.ErrInvalidArgument)
		fx.Is(t, reader.Decode(new(any)), rangeio.ErrInvalidArgument)
	}
	started, finished := open(t, source), open(t, source)
	pass(started, 1)
	fx.Must(idsLeft(finished))
	for _, reader := range []*rangeio.Reader{started, finished, nil} {
		fx.Is(t, fx.Second(publisher.Import(ctx, reader)), rangeio.ErrInvalidArgument)
	}

	folder := t.TempDir()
	exported := fx.Must(subscriberOf(t, log, deduplicate).Export(ctx, folder, rangeio.WithOption("codec", "null")))
	fx.Equal(t, exported, rangeio.Exported{Files: 1, Messages: 30})
	fx.Equal(t, billing(t, log).Cursor, 60)
	reader := open(t, fx.Must(rangeio.From(filepath.Join(folder, "*.avro"))))
	records := fx.Must(fx.Collect(rangeio.Records[struct{ Data string }](reader)))
	fx.Equal(t, records[29].Data, `{"id":29}`)
}

func TestBadLogArguments(t *testing.T) {
	ctx, log := t.Context(), orders(t, "a")
	publisher, subscriber := publisherOf(t, log, rangeio.WithOption("max_message_bytes", "16")), subscriberOf(t, log)
	secret := rangeio.WithOption("kafka.sasl.password", "hush\x00")
	attribute := func(name string) rangeio.Message { return rangeio.Message{Attributes: map[string][][]byte{name: nil}} }
	var noContext context.Context
	for words, err := range map[string]error{
		"sasl.password":         fx.Second(rangeio.OpenLog(filepath.Join(t.TempDir(), "log.db"), secret)),
		"folow":                 fx.Second(log.Subscriber(ctx, "billing", rangeio.WithOption("folow", "true"))),
		"follow":                fx.Second(log.Publisher(ctx, "orders", follow)),
		"topic holds a NUL":     log.CreateTopic(ctx, "orders\x00x", 1),
		`not ""`:                subscriber.Seek(ctx, 0, rangeio.SeekTarget{}),
		`not "-1"`:              subscriber.Seek(ctx, 0, rangeio.SeekOffset(-1)),
		"has data":              publisher.Publish(ctx, rangeio.Message{Data: []byte("b"), IsDataNull: true}),
		"folder holds a NUL":    fx.Second(subscriber.Export(ctx, t.TempDir()+"\x00")),
		"partitions cannot be":  log.GrowTopic(ctx, "orders", -1),
		"partition cannot be":   log.Trim(ctx, "orders", []rangeio.Cursor{{Partition: math.MaxUint32 + 1, Offset: 1}}),
		"cannot be negative":    log.Commit(ctx, "billing", "", []rangeio.Cursor{{Offset: -1}}),
		"-2 is not a partition": subscriber.Seek(ctx, -2, rangeio.SeekEnd()),
		"UTF-8":                 publisher.Publish(ctx, text("b"), attribute("\xff")),
		"event time":            publisher.Publish(ctx, rangeio.Message{EventTime: new(time.Time{}.Add(-1))}),
		"context is nil":        fx.Second(subscriber.Next(noContext)),
		"the context":           publisher.Shutdown(noContext),
	} {
		fx.Is(t, err, rangeio.ErrInvalidArgument)
		fx.Says(t, err, words)
		fx.Equal(t, strings.Contains(err.Error(), "hush"), false)
	}
	fx.Is(t, publisher.Publish(ctx, text("b"), text("seventeen letters")), rangeio.ErrLimit)
	fx.Is(t, publisher.Close(), nil)
	fx.Equal(t, billing(t, log), rangeio.PartitionStatus{Head: 1, Backlog: 1})
	fx.Equal(t, dataLeft(t, subscriber), "a")
}
