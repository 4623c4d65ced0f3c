// These are the samples of docs/using/go.md and README.md, each in a function that manual_test.go runs.

package manual

import (
	"context"
	"errors"
	"fmt"
	"log"

	"github.com/rangeio/rangeio/bindings/go/arrowio"
)

import rangeio "github.com/rangeio/rangeio/bindings/go"

type Trip struct {
	ID  int64    `avro:"id"`
	Tip *float64 `avro:"tip"`
}

func printFares(ctx context.Context) error {
	source, err := rangeio.From("trips/*.avro")
	if err != nil {
		return err
	}
	reader, err := source.Reader(ctx)
	if err != nil {
		return err
	}
	defer reader.Close()
	for trip, err := range rangeio.Records[map[string]any](reader) {
		if err != nil {
			return err
		}
		fmt.Println(trip["fare"])
	}
	return nil
}

func printPositions(ctx context.Context) error {
	source, err := rangeio.From("trips/*.avro", rangeio.WithColumns("id", "tip"))
	if err != nil {
		return err
	}
	reader, err := source.Reader(ctx)
	if err != nil {
		return err
	}
	defer reader.Close()
	for trip, err := range rangeio.Records[Trip](reader) {
		if err != nil {
			return err
		}
		fmt.Println(trip.ID, reader.Position().BlockOffset)
	}
	return nil
}

func share(reader *rangeio.Reader, queue chan<- *rangeio.Source) error {
	rest, err := reader.SplitRemainder(0.5)
	if err != nil {
		return err
	}
	if rest != nil {
		queue <- rest // for an idle goroutine to read
	}
	return nil
}

func resume(reader *rangeio.Reader) (source *rangeio.Source, err error) {
	err = func() error {
		rest, err := reader.Checkpoint()
		if err != nil {
			return err
		}
		descriptor, err := rest.Descriptor()
		if err != nil {
			return err
		}
		source, err = rangeio.FromDescriptor(descriptor, nil) // nil, unless it was read from your own storage
		return err
	}()
	return source, err
}

func fromBucket(bucket bucket) (*rangeio.Source, error) {
	var files []rangeio.FileInfo
	for _, object := range bucket.List() {
		files = append(files, rangeio.FileInfo{Path: object.Name, Size: object.Size, Version: object.ETag})
	}
	source, err := rangeio.FromFiles(files, func(path string) (rangeio.Content, error) {
		object, err := bucket.Open(path)
		if err != nil {
			return rangeio.Content{}, err
		}
		return rangeio.Content{Reader: object, Size: object.Size, Version: object.ETag, Closer: object}, nil
	})
	return source, err
}

func printRows(ctx context.Context, source *rangeio.Source) error {
	scan, err := source.Scan(ctx)
	if err != nil {
		return err
	}
	defer scan.Close()
	for batch, err := range arrowio.Batches(scan) {
		if err != nil {
			return err
		}
		fmt.Println(batch.NumRows())
	}
	return nil
}

func orderAndBill(ctx context.Context) error {
	orders, err := rangeio.OpenLog("rangeio.db") // or "kafka://HOST:PORT"
	if err != nil {
		return err
	}
	defer orders.Close()
	if err := errors.Join(
		orders.CreateTopic(ctx, "orders", 4), orders.CreateSubscription(ctx, "billing", "orders"),
	); err != nil {
		return err
	}

	publisher, err := orders.Publisher(ctx, "orders", rangeio.WithOption("add_uuids", "true"))
	if err != nil {
		return err
	}
	order := rangeio.Message{Key: []byte("table-7"), Data: []byte("two coffees")}
	if err := errors.Join(publisher.Publish(ctx, order), publisher.Close()); err != nil {
		return err
	}

	subscriber, err := orders.Subscriber(ctx, "billing", rangeio.WithOption("deduplicate", "true"))
	if err != nil {
		return err
	}
	defer subscriber.Close()
	for batch, err := range subscriber.Batches(ctx) {
		if err != nil {
			return err
		}
		fmt.Println(len(batch), "messages")
		if err := subscriber.Commit(ctx); err != nil {
			return err
		}
	}
	return nil
}

func retry(reader *rangeio.Reader, err error) (*rangeio.Source, error) {
	var source *rangeio.Source
	err = func() error {
		if errors.Is(err, rangeio.ErrDamaged) {
			return err
		}
		if failure, ok := errors.AsType[*rangeio.Error](err); ok && failure.Retryable {
			log.Printf("retrying %s at offset %d", failure.Path, failure.Offset)
			source, err = reader.Checkpoint()
		}
		return err
	}()
	return source, err
}
