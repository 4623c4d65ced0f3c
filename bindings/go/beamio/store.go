package beamio

import (
	"context"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam/io/fileio"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/io/filesystem"

	rangeio "github.com/rangeio/rangeio/bindings/go"
	"github.com/rangeio/rangeio/bindings/go/beamio/internal/forward"
)

// store is Beam's file systems as the library's storage, for one call of a DoFn and on its goroutine.
type store struct {
	ctx      context.Context
	byScheme map[string]filesystem.Interface
}

func newStore(ctx context.Context) *store { return &store{ctx, map[string]filesystem.Interface{}} }

func (s *store) close() {
	for _, system := range s.byScheme {
		_ = system.Close() // Nothing was written.
	}
}

func schemeOf(path string) string { return path[:max(0, strings.Index(path, "://"))] }

// system makes each file system once, because that may set up a client and fetch credentials.
func (s *store) system(path string) (filesystem.Interface, error) {
	scheme := schemeOf(path)
	if system, ok := s.byScheme[scheme]; ok {
		return system, nil
	}
	system, err := filesystem.New(s.ctx, path)
	if err == nil {
		s.byScheme[scheme] = system
	}
	return system, err
}

func listed(metadata fileio.FileMetadata) rangeio.FileInfo {
	file := rangeio.FileInfo{Path: metadata.Path, Size: metadata.Size}
	if !metadata.LastModified.IsZero() {
		file.Version = metadata.LastModified.UTC().Format(time.RFC3339Nano)
	}
	return file
}

func (s *store) metadata(path string) (fileio.FileMetadata, error) {
	now := fileio.FileMetadata{Path: path}
	system, err := s.system(path)
	if err != nil {
		return now, err
	}
	now.Size, err = system.Size(s.ctx, path)
	if getter, ok := system.(filesystem.LastModifiedGetter); ok && err == nil {
		now.LastModified, err = getter.LastModified(s.ctx, path)
	}
	return now, err
}

// stat gives the file as it would be listed now.
func (s *store) stat(path string) (rangeio.FileInfo, error) {
	now, err := s.metadata(path)
	return listed(now), err
}

func (s *store) checkUnchanged(was rangeio.FileInfo) error {
	now, err := s.stat(was.Path)
	if err != nil {
		return fmt.Errorf("%s: %w", was.Path, err)
	}
	if now.Size != was.Size || was.Version != "" && now.Version != was.Version {
		return fmt.Errorf("%s: %w since it was matched: it had %d bytes and version %q, and has %d and %q",
			was.Path, rangeio.ErrChanged, was.Size, was.Version, now.Size, now.Version)
	}
	return nil
}

func (s *store) openRead(path string) (io.ReadCloser, error) {
	system, err := s.system(path)
	if err != nil {
		return nil, err
	}
	return system.OpenRead(s.ctx, path)
}

// open is a [rangeio.Storage]. It asks for the version last, so that a file replaced meanwhile shows as changed.
func (s *store) open(path string) (rangeio.Content, error) {
	stream, err := s.openRead(path)
	if err != nil {
		return rangeio.Content{}, err
	}
	file, err := s.stat(path)
	if err != nil {
		stream.Close()
		return rangeio.Content{}, err
	}
	content := rangeio.Content{Reader: randomAccess(stream), Size: file.Size, Version: file.Version, Closer: stream}
	if content.Reader == nil {
		reader := forward.NewReader(stream, file.Size, func() (io.ReadCloser, error) { return s.reopen(file) })
		content.Reader, content.Closer = reader, reader
	}
	return content, nil
}

// reopen gives another stream of the same version, or fails.
func (s *store) reopen(file rangeio.FileInfo) (io.ReadCloser, error) {
	stream, err := s.openRead(file.Path)
	if err != nil {
		return nil, err
	}
	if err := s.checkUnchanged(file); err != nil {
		stream.Close()
		return nil, err
	}
	return stream, nil
}

func (s *store) canSeek(path string) (bool, error) {
	stream, err := s.openRead(path)
	if err != nil {
		return false, fmt.Errorf("%s: %w", path, err)
	}
	defer stream.Close()
	return randomAccess(stream) != nil, nil
}

// randomAccess gives nil for a stream that only goes forward.
func randomAccess(stream io.Reader) io.ReaderAt {
	switch stream := stream.(type) {
	case io.ReaderAt:
		return stream
	case io.ReadSeeker:
		return &seekingReader{stream: stream}
	}
	return nil
}

// seekingReader seeks only when it must, because a remote file starts a new request at each seek.
type seekingReader struct {
	stream   io.ReadSeeker
	position int64 // -1 if it is not known.
}

func (r *seekingReader) ReadAt(buffer []byte, offset int64) (int, error) {
	if offset != r.position {
		r.position = -1
		if _, err := r.stream.Seek(offset, io.SeekStart); err != nil {
			return 0, err
		}
	}
	count, err := io.ReadFull(r.stream, buffer)
	r.position = offset + int64(count)
	if err != nil {
		r.position = -1
	}
	return count, err
}
