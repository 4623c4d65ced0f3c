package rangeio_test

import (
	"context"
	"errors"
	"testing"

	rangeio "github.com/rangeio/rangeio/bindings/go"
	fx "github.com/rangeio/rangeio/bindings/go/internal/fixture"
)

type idOnly struct{ ID int64 }

func samples(t *testing.T, count int, options ...rangeio.Option) *rangeio.Source {
	return fx.Must(rangeio.From(fx.Write(t, "samples.avro", fx.Samples(count)), options...))
}

func open(t *testing.T, source *rangeio.Source) *rangeio.Reader {
	reader := fx.Must(source.Reader(t.Context()))
	t.Cleanup(func() { reader.Close() })
	return reader
}

// idsLeft reads to the end or to an error.
func idsLeft(reader *rangeio.Reader) ([]int64, error) {
	records, err := fx.Collect(rangeio.Records[idOnly](reader))
	var ids []int64
	for _, record := range records {
		ids = append(ids, record.ID)
	}
	return ids, err
}

func idsOf(t *testing.T, sources ...*rangeio.Source) []int64 {
	var ids []int64
	for _, source := range sources {
		reader := open(t, source)
		ids = append(ids, fx.Must(idsLeft(reader))...)
		reader.Close()
	}
	return ids
}

func pass(reader *rangeio.Reader, count int) {
	for range count {
		fx.Must(0, reader.Decode(new(idOnly)))
	}
}

func details(err error) *rangeio.Error {
	failure, _ := errors.AsType[*rangeio.Error](err)
	return failure
}

// decodeOne reads a file of one record.
func decodeOne(schema string, payload []byte, target any, options ...rangeio.Option) error {
	source := fx.Must(rangeio.FromBytes(fx.Container(schema, 1, payload), options...))
	reader := fx.Must(source.Reader(context.Background()))
	defer reader.Close()
	return reader.Decode(target)
}
