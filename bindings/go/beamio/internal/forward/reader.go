// Package forward reads at any offset of a file that can only be streamed from its start.
package forward

import (
	"fmt"
	"io"
)

const (
	// firstMemory covers a seam's search, which goes back over one block and what was read ahead.
	firstMemory = 8 << 20
	maxMemory   = 256 << 20
)

// Reader is an io.ReaderAt for one goroutine at a time. It reaches a later offset by reading up to it, and an earlier
// one from its memory of the latest bytes, or else by starting again.
type Reader struct {
	reopen func() (io.ReadCloser, error)
	size   int64
	memory int64

	stream   io.ReadCloser // It is nil after a failure.
	position int64
	recent   []byte // A ring: the byte at an offset is at that offset modulo the length.
	failedAt int64
}

// NewReader takes over a stream of size bytes, of which reopen gives another.
func NewReader(stream io.ReadCloser, size int64, reopen func() (io.ReadCloser, error)) *Reader {
	return &Reader{reopen: reopen, size: size, memory: firstMemory, stream: stream}
}

// ReadAt implements io.ReaderAt.
func (r *Reader) ReadAt(buffer []byte, offset int64) (int, error) {
	if distance := r.position - offset; distance > int64(len(r.recent)) {
		// A large block is read from its end first. Without more memory, each one would start the file again.
		r.memory = min(max(r.memory, 2*distance), maxMemory)
		r.Close()
	}
	count := 0
	for count < len(buffer) {
		switch at := offset + int64(count); {
		case at >= r.size:
			return count, io.EOF
		case at < r.position:
			count += copy(buffer[count:], r.span(at, r.position))
		default:
			if err := r.advance(min(offset+int64(len(buffer)), r.size)); err != nil {
				return count, err
			}
		}
	}
	return count, nil
}

// span gives the ring's place for the bytes from start up to end, or up to where the ring wraps.
func (r *Reader) span(start, end int64) []byte {
	rest := r.recent[start%int64(len(r.recent)):]
	return rest[:min(int64(len(rest)), end-start)]
}

// advance reads towards end, or drops a broken stream so that the next call starts again.
func (r *Reader) advance(end int64) error {
	if r.stream == nil {
		stream, err := r.reopen()
		if err != nil {
			return err
		}
		r.stream = stream
	}
	if r.recent == nil {
		r.recent = make([]byte, min(r.memory, r.size))
	}
	err := r.fill(r.span(r.position, end))
	if err == nil && r.position == r.size {
		err = r.checkEnd()
	}
	if err == nil || err == io.EOF && r.position == r.size {
		return nil
	}
	// A server drops a connection that a slow pipeline leaves idle. Go on for as long as each try gets further.
	gotFurther := r.failedAt < r.position && r.position < r.size
	r.failedAt = max(r.failedAt, r.position)
	r.Close()
	if gotFurther && err != io.EOF {
		return nil
	}
	return err
}

// fill reads all of span, because a read may scribble on the part that it leaves, which holds remembered bytes.
// Unlike io.ReadFull, it keeps an error that comes with the last bytes, such as a wrong checksum.
func (r *Reader) fill(span []byte) error {
	for len(span) > 0 {
		count, err := r.stream.Read(span)
		r.position, span = r.position+int64(count), span[count:]
		if err != nil {
			return err
		}
	}
	return nil
}

// checkEnd refuses a stream that the store has inflated, and lets the store's client verify its checksum.
func (r *Reader) checkEnd() error {
	switch _, err := io.ReadFull(r.stream, make([]byte, 1)); err {
	case nil:
		return fmt.Errorf("the file system gives more than the file's size of %d bytes", r.size)
	case io.EOF:
		return nil
	default:
		return err
	}
}

// Close closes the stream. A later read starts again.
func (r *Reader) Close() error {
	stream := r.stream
	r.stream, r.position, r.recent = nil, 0, nil
	if stream == nil {
		return nil
	}
	return stream.Close()
}
