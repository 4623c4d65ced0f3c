package rangeio_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	rangeio "github.com/rangeio/rangeio/bindings/go"
	fx "github.com/rangeio/rangeio/bindings/go/internal/fixture"
)

type readerAtFunc func([]byte, int64) (int, error)

func (f readerAtFunc) ReadAt(buffer []byte, offset int64) (int, error) { return f(buffer, offset) }

type closerFunc func() error

func (f closerFunc) Close() error { return f() }

// faultyAfter reads a file in small steps, and from an offset on leaves the answer to fault.
func faultyAfter(file []byte, from int, fault func() (int, error)) *rangeio.Source {
	reader := readerAtFunc(func(buffer []byte, offset int64) (int, error) {
		if offset >= int64(from) {
			return fault()
		}
		return copy(buffer[:min(len(buffer), 100)], file[offset:]), nil
	})
	return fx.Must(rangeio.FromReaderAt("faulty", reader, int64(len(file)), rangeio.WithSkipDamage()))
}

func TestAnyReaderAtIsStorage(t *testing.T) {
	file := fx.Samples(100)
	opened := fx.Must(os.Open(fx.Write(t, "a.avro", file)))
	defer opened.Close()
	for _, reader := range []io.ReaderAt{bytes.NewReader(file), opened} {
		source := fx.Must(rangeio.FromReaderAt("a", reader, int64(len(file)), rangeio.WithMinBundleSize(1)))
		fx.Equal(t, idsOf(t, fx.Must(source.Split(1000))...), fx.Span(0, 100))
	}
	checkSamples(t, faultyAfter(file, len(file), func() (int, error) { return 0, io.EOF }), 100)
}

func TestALocalFileThatIsOverwrittenFailsTheRead(t *testing.T) {
	file := fx.Samples(100)
	path := fx.Write(t, "a.avro", file)
	opened := fx.Must(os.Open(path))
	defer opened.Close()
	// The same bytes would read without a fault, so only the check can fail the read.
	overwrite := func() {
		later := fx.Must(os.Stat(path)).ModTime().Add(time.Second)
		fx.Is(t, errors.Join(os.WriteFile(path, file, 0o600), os.Chtimes(path, later, later)), nil)
	}
	whole := fx.Must(rangeio.FromReaderAt("a", opened, int64(len(file))))
	overwrite()
	fx.Is(t, fx.Second(whole.Header()), rangeio.ErrChanged)

	// Small blocks of over a megabyte in all, which take several reads.
	file = fx.Samples(20_000)
	overwrite()
	listed := []rangeio.FileInfo{{Path: "a", Size: int64(len(file))}}
	reader := fx.Must(fx.Must(rangeio.FromFiles(listed, func(string) (rangeio.Content, error) {
		return rangeio.Content{Reader: opened, Size: int64(len(file))}, nil
	})).Reader(t.Context()))
	defer reader.Close()
	fx.Is(t, reader.Decode(new(any)), nil)
	overwrite()
	err := fx.Second(fx.Collect(rangeio.Records[struct{}](reader)))
	fx.Is(t, err, rangeio.ErrChanged)
	fx.Equal(t, errors.Is(err, rangeio.ErrIO), false)
}

func TestStorageOpensClosesAndVersions(t *testing.T) {
	file, version := fx.Samples(20), "v1"
	var opened, closed atomic.Int64
	storage := func(path string) (rangeio.Content, error) {
		if path != "shelf/🚕" {
			return rangeio.Content{}, fmt.Errorf("no %s: %w", path, fs.ErrNotExist)
		}
		opened.Add(1)
		closer := closerFunc(func() error { closed.Add(1); panic("even this is survived") })
		reader := bytes.NewReader(file)
		return rangeio.Content{Reader: reader, Size: reader.Size(), Version: version, Closer: closer}, nil
	}
	listed := rangeio.FileInfo{Path: "shelf/🚕", Size: int64(len(file)), Version: "v1"}
	source := fx.Must(rangeio.FromFiles([]rangeio.FileInfo{listed, listed}, storage))
	descriptor := fx.Must(source.Descriptor())
	fx.Equal(t, len(idsOf(t, source, fx.Must(rangeio.FromDescriptor(descriptor, storage)))), 80)
	fx.Equal(t, opened.Load() >= 4 && closed.Load() == opened.Load(), true)
	fx.Is(t, fx.Second(rangeio.FromDescriptor(descriptor, nil)), rangeio.ErrInvalidArgument)

	version = "v2"
	fx.Is(t, fx.Second(idsLeft(open(t, source))), rangeio.ErrChanged)
	missing := fx.Must(rangeio.FromFiles([]rangeio.FileInfo{{Path: "other", Size: 1}}, storage))
	fx.Is(t, fx.Second(missing.Header()), rangeio.ErrNotFound, fs.ErrNotExist)
}

type touchyError struct{ text string }

func (e *touchyError) Error() string { return e.text }
func (e *touchyError) Timeout() bool { return e.text == "" }

func TestStorageFaultsAreErrors(t *testing.T) {
	file, own := fx.Samples(100), errors.New("own \x00 error \xff")
	for words, fault := range map[string]func() (int, error){
		"own":                      func() (int, error) { return 0, own },
		"the storage panicked: 42": func() (int, error) { panic(42) },
		"panicked: own":            func() (int, error) { panic(own) },
		"nil pointer":              func() (int, error) { return len((*touchyError)(nil).Error()), nil },
		"<nil>":                    func() (int, error) { return 0, (*touchyError)(nil) },
		"read -1 bytes":            func() (int, error) { return -1, nil },
		"read 1073741824 bytes":    func() (int, error) { return 1 << 30, nil },
		"no data or error":         func() (int, error) { return 0, nil },
	} {
		err := fx.Second(idsLeft(open(t, faultyAfter(file, len(file)/2, fault))))
		fx.Is(t, err, rangeio.ErrIO)
		fx.Says(t, err, words)
		fx.Equal(t, errors.Is(err, own), strings.HasSuffix(words, "own"))
		fx.Equal(t, details(err).Retryable, false)
	}
	early := faultyAfter(file, len(file)/2, func() (int, error) { return 0, io.EOF })
	fx.Is(t, fx.Second(idsLeft(open(t, early))), rangeio.ErrChanged)

	for words, storage := range map[string]rangeio.Storage{
		"panicked":  func(string) (rangeio.Content, error) { panic("at open") },
		"no Reader": func(string) (rangeio.Content, error) { return rangeio.Content{}, nil },
		"NUL": func(string) (rangeio.Content, error) {
			return rangeio.Content{Reader: bytes.NewReader(file), Version: "a\x00"}, nil
		},
	} {
		fx.Says(t, fx.Second(fx.Must(rangeio.FromFiles([]rangeio.FileInfo{{Path: "a", Size: 1}}, storage)).Header()), words)
	}
}

func TestEachReadGetsItsOwnStorageError(t *testing.T) {
	var readers sync.WaitGroup
	source := fx.Must(rangeio.FromFiles([]rangeio.FileInfo{{Path: "a", Size: 9}}, func(string) (rangeio.Content, error) {
		return rangeio.Content{}, errors.New("the same words")
	}))
	causes := make([]error, 20)
	for i := range causes {
		readers.Go(func() { causes[i] = errors.Unwrap(fx.Second(source.Header())) })
	}
	readers.Wait()
	distinct := map[error]bool{}
	for _, cause := range causes {
		distinct[cause] = true
	}
	fx.Equal(t, len(distinct), len(causes))
}

func TestAFailedReaderKeepsItsCauseWhileOthersFail(t *testing.T) {
	source := fx.Must(rangeio.FromFiles([]rangeio.FileInfo{{Path: "a", Size: 9}}, func(string) (rangeio.Content, error) {
		return rangeio.Content{}, errors.New("the same words")
	}))
	reader := open(t, source)
	// After NextOffset, it is the native reader that remembers the failure.
	cause := errors.Unwrap(fx.Second(reader.NextOffset()))
	fx.Says(t, cause, "the same words")
	for range 5000 {
		fx.Is(t, fx.Second(source.Header()), rangeio.ErrIO)
	}
	fx.Is(t, fx.Second(reader.NextOffset()), cause)
}

func TestRetryFromCheckpoint(t *testing.T) {
	file := fx.Samples(3000)
	reads := 0
	flaky := readerAtFunc(func(buffer []byte, offset int64) (int, error) {
		if reads++; reads == 30 {
			return 0, os.ErrDeadlineExceeded
		}
		return bytes.NewReader(file).ReadAt(buffer[:min(len(buffer), 4000)], offset)
	})
	reader := open(t, fx.Must(rangeio.FromReaderAt("flaky", flaky, int64(len(file)))))
	ids, err := idsLeft(reader)
	fx.Is(t, err, rangeio.ErrIO, os.ErrDeadlineExceeded)
	fx.Equal(t, details(err).Retryable, true)
	fx.Equal(t, append(ids, idsOf(t, fx.Must(reader.Checkpoint()))...), fx.Span(0, 3000))
}
