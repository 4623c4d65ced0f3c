//go:build cgo

package rangeio

import (
	"fmt"
	"io"
	"io/fs"
	"os"
)

// steadyFile fails once its file has been written to. A [Content] states its size and version only once, so the
// native library would take the new bytes for more of the old.
type steadyFile struct {
	file   *os.File
	opened fs.FileInfo
}

// steady guards a reader that is a local file.
func steady(reader io.ReaderAt) io.ReaderAt {
	if file, ok := reader.(*os.File); ok {
		// If this fails, so does the first read.
		if opened, err := file.Stat(); err == nil && opened.Mode().IsRegular() {
			return steadyFile{file, opened}
		}
	}
	return reader
}

func (f steadyFile) ReadAt(buffer []byte, offset int64) (int, error) {
	count, readErr := f.file.ReadAt(buffer, offset)
	now, err := f.file.Stat()
	if err != nil {
		return 0, err
	}
	if now.Size() != f.opened.Size() || !now.ModTime().Equal(f.opened.ModTime()) {
		return 0, fmt.Errorf("%w: it was written to after it was opened", ErrChanged)
	}
	return count, readErr
}
