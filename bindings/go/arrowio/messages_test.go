package arrowio_test

import (
	"io"
	"path/filepath"
	"testing"

	rangeio "github.com/rangeio/rangeio/bindings/go"
	"github.com/rangeio/rangeio/bindings/go/arrowio"
	fx "github.com/rangeio/rangeio/bindings/go/internal/fixture"
)

func TestPayloadsBecomeRows(t *testing.T) {
	bare := []rangeio.Option{rangeio.WithWriterSchema(`"long"`), rangeio.WithOption("framing", "bare")}
	payloads := [][]byte{fx.Binary(7), nil, {}, fx.Binary(-1)}
	strict, lenient := fx.Must(rangeio.NewDecoder(bare...)), fx.Must(rangeio.NewDecoder(append(bare, rangeio.WithSkipDamage())...))
	defer strict.Close()
	fx.Says(t, fx.Second(arrowio.Decode(t.Context(), strict, payloads)), "message 2: ")
	batch := fx.Must(arrowio.Decode(t.Context(), lenient, payloads))
	defer batch.Release()
	fx.Equal(t, fx.Must(lenient.Damage())[0].Start, 2)
	lenient.Close()
	fx.Equal(t, batch.Column(0).String(), "[7 (null) -1]")
	fx.Is(t, fx.Second(arrowio.Decode(t.Context(), lenient, nil)), rangeio.ErrClosed)
	fx.Is(t, fx.Second(arrowio.Decode(t.Context(), nil, nil)), rangeio.ErrInvalidArgument)
	fx.Is(t, fx.Second(rangeio.NewDecoder()), rangeio.ErrInvalidArgument)
}

func TestASubscriberGivesRowsAndReportsWhatItSkips(t *testing.T) {
	ctx := t.Context()
	log := fx.Must(rangeio.OpenLog(filepath.Join(t.TempDir(), "log.db")))
	defer log.Close()
	fx.Is(t, log.CreateTopic(ctx, "orders", 1), nil)
	publisher := fx.Must(log.Publisher(ctx, "orders"))
	fx.Must(publisher.Import(ctx, open(t, fx.Must(rangeio.From(fx.Write(t, "a.avro", fx.Samples(3)))))))
	fx.Is(t, publisher.Publish(ctx, rangeio.Message{Data: []byte("text")}), nil)
	fx.Is(t, publisher.Close(), nil)

	decode, topic := rangeio.WithOption("decode", "true"), rangeio.WithOption("topic", "orders")
	subscriber := fx.Must(log.Subscriber(ctx, "billing", topic, decode, rangeio.WithSkipDamage()))
	defer subscriber.Close()
	batch := fx.Must(arrowio.NextBatch(ctx, subscriber))
	defer batch.Release()
	fx.Equal(t, batch.Column(0).String(), "[0 1 2]")
	skipped := fx.Must(subscriber.TakeDamage())
	fx.Equal(t, len(skipped) == 1 && skipped[0].Start == 3 && skipped[0].Cause.Path == "orders/0", true)
	fx.Is(t, fx.Second(arrowio.NextBatch(ctx, subscriber)), io.EOF)
}
