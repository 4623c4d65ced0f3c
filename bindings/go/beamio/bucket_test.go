package beamio

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"io/fs"
	"path"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam/io/filesystem"
)

// The schemes of the tests' file systems say what their readers can do.
const (
	streamed = "streamed" // Only read on, like the readers of Beam's GCS and S3 file systems.
	seeking  = "seeking"
	direct   = "direct" // Read at any offset, like a local file.
)

var schemes = []string{streamed, seeking, direct}

func init() {
	for _, scheme := range schemes {
		filesystem.Register(scheme, func(context.Context) filesystem.Interface { return bucket{} })
	}
}

// object is a file of a bucket. Prism runs its workers in this process, so they see the same objects.
type object struct {
	path    string
	content atomic.Pointer[content]

	opened, closed, fetched atomic.Int64
	failsFrom               atomic.Int64 // If above 0, reading this offset or a later one fails.
}

type content struct {
	data     []byte
	modified time.Time
}

var (
	objects sync.Map
	clock   atomic.Int64
)

// put stores an object in a new folder.
func put(t *testing.T, scheme string, data []byte) *object {
	return putAt(t, fmt.Sprintf("%s://folder%d/file.avro", scheme, clock.Add(1)), data)
}

func putAt(t *testing.T, path string, data []byte) *object {
	stored := &object{path: path}
	stored.replace(data)
	objects.Store(path, stored)
	t.Cleanup(func() { objects.Delete(path) })
	return stored
}

func (o *object) replace(data []byte) { o.content.Store(&content{data, time.Unix(1e9, clock.Add(1))}) }

func (o *object) size() int64 { return int64(len(o.content.Load().data)) }

// bucket leaves writing to the nil interface.
type bucket struct{ filesystem.Interface }

func find(path string) (*object, error) {
	if stored, ok := objects.Load(path); ok {
		return stored.(*object), nil
	}
	return nil, fs.ErrNotExist
}

func (bucket) Close() error { return nil }

func (bucket) List(_ context.Context, glob string) (paths []string, err error) {
	for key := range objects.Range {
		if isMatch, _ := path.Match(glob, key.(string)); isMatch {
			paths = append(paths, key.(string))
		}
	}
	return paths, nil
}

func (bucket) Size(_ context.Context, path string) (int64, error) {
	stored, err := find(path)
	if err != nil {
		return 0, err
	}
	return stored.size(), nil
}

func (bucket) LastModified(_ context.Context, path string) (time.Time, error) {
	stored, err := find(path)
	if err != nil {
		return time.Time{}, err
	}
	return stored.content.Load().modified, nil
}

func (bucket) OpenRead(_ context.Context, path string) (io.ReadCloser, error) {
	stored, err := find(path)
	if err != nil {
		return nil, err
	}
	stored.opened.Add(1)
	file := download{stored, bytes.NewReader(stored.content.Load().data)}
	reader := struct {
		*io.SectionReader
		io.Closer
	}{io.NewSectionReader(file, 0, file.data.Size()), file}
	switch schemeOf(path) {
	case streamed:
		return struct{ io.ReadCloser }{reader}, nil
	case seeking:
		return struct{ io.ReadSeekCloser }{reader}, nil
	}
	return reader, nil
}

// download is an object as it was when opened.
type download struct {
	*object
	data *bytes.Reader
}

func (d download) ReadAt(buffer []byte, offset int64) (int, error) {
	if limit := d.failsFrom.Load(); limit > 0 && offset+int64(len(buffer)) > limit {
		return 0, syscall.ECONNRESET
	}
	count, err := d.data.ReadAt(buffer, offset)
	d.fetched.Add(int64(count))
	return count, err
}

func (d download) Close() error {
	d.closed.Add(1)
	return nil
}
