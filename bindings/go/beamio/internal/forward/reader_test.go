package forward

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"testing"
	"testing/iotest"

	fx "github.com/rangeio/rangeio/bindings/go/internal/fixture"
)

var errBroken = errors.New("broken")

func noise(size int) []byte {
	data := make([]byte, size)
	fx.Must(rand.NewChaCha8([32]byte{}).Read(data))
	return data
}

// newReader has 1,000 bytes of memory. Streams are numbered from 1, and opened counts them.
func newReader(size int, stream func(number int) io.Reader) (reader *Reader, opened *int) {
	opened = new(int)
	open := func() (io.ReadCloser, error) {
		*opened++
		return io.NopCloser(stream(*opened)), nil
	}
	reader = NewReader(fx.Must(open()), int64(size), open)
	reader.memory = 1000
	return reader, opened
}

func expect(t *testing.T, reader *Reader, data []byte, start, end int) {
	t.Helper()
	buffer := make([]byte, end-start)
	count, err := reader.ReadAt(buffer, int64(start))
	fx.Equal(t, err, nil)
	fx.Equal(t, buffer[:count], data[start:end])
}

// scribbler gives few bytes at a time, and uses the rest of the buffer as scratch space, as an io.Reader may.
type scribbler struct{ io.Reader }

func (s scribbler) Read(buffer []byte) (int, error) {
	clear(buffer)
	return s.Reader.Read(buffer[:min(len(buffer), 97)])
}

func TestReadsInAnyOrderGiveTheFilesBytes(t *testing.T) {
	data, random := noise(50_000), rand.New(rand.NewPCG(3, 4))
	for range 50 {
		reader, _ := newReader(len(data), func(int) io.Reader {
			return scribbler{iotest.DataErrReader(bytes.NewReader(data))}
		})
		for start := 0; start < len(data); start = max(0, start+random.IntN(3000)-1000) {
			expect(t, reader, data, start, min(start+random.IntN(1500), len(data)))
		}
		count, err := reader.ReadAt(make([]byte, 10), int64(len(data)-4))
		fx.Equal(t, []any{count, err}, []any{4, io.EOF})
	}
}

func TestBlocksLargerThanTheMemoryRestartTheStreamOnce(t *testing.T) {
	data := noise(100_000)
	reader, opened := newReader(len(data), func(int) io.Reader { return bytes.NewReader(data) })
	for start := 0; start < len(data); start += 5000 {
		expect(t, reader, data, start+4984, start+5000)
		expect(t, reader, data, start, start+5000)
	}
	fx.Equal(t, *opened, 2)
}

func TestADroppedStreamIsResumedOnlyWhileItGetsFurther(t *testing.T) {
	data := noise(10_000)
	reader, opened := newReader(len(data), func(number int) io.Reader {
		return io.MultiReader(bytes.NewReader(data[:min(number, 3)*3000]), iotest.ErrReader(errBroken))
	})
	expect(t, reader, data, 0, 8000)
	fx.Is(t, fx.Second(reader.ReadAt(make([]byte, 2000), 8000)), errBroken)
	fx.Equal(t, *opened, 4)
}

func TestAStreamThatEndsWronglyIsAnError(t *testing.T) {
	data := noise(3000)
	failsLast := func() io.Reader { return io.MultiReader(bytes.NewReader(data), iotest.ErrReader(errBroken)) }
	for _, c := range []struct {
		words  string
		stream io.Reader
	}{
		{"EOF", bytes.NewReader(data[:2999])},
		{"more than the file's size", bytes.NewReader(noise(3001))},
		{"broken", failsLast()},
		{"broken", iotest.DataErrReader(failsLast())},
	} {
		reader, _ := newReader(len(data), func(int) io.Reader { return c.stream })
		count, err := reader.ReadAt(make([]byte, 3000), 0)
		fx.Says(t, err, c.words)
		fx.Equal(t, count < 3000, true)
	}
}
