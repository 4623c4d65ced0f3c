package beamio

import (
	"context"
	"slices"
	"strings"

	"github.com/apache/beam/sdks/v2/go/pkg/beam/io/fileio"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"

	rangeio "github.com/rangeio/rangeio/bindings/go"
)

func init() {
	register.DoFn3x1[context.Context, fileio.ReadableFile, func(string), error](&describeFn{})
	register.DoFn4x1[context.Context, int, func(*fileio.ReadableFile) bool, func(string), error](&describeTogetherFn{})
	register.Emitter1[string]()
	register.Iter1[fileio.ReadableFile]()
}

// describeFn turns a matched file into a source's descriptor, which holds its size, its version and the options.
type describeFn struct{ Settings settings }

func (fn *describeFn) ProcessElement(ctx context.Context, file fileio.ReadableFile, emit func(string)) error {
	return describe(ctx, []rangeio.FileInfo{listed(file.Metadata)}, fn.Settings, emit)
}

// describeTogetherFn is describeFn for all of a window's files, whose descriptors then hold one merged schema, or
// the same partition columns.
type describeTogetherFn struct{ Settings settings }

func (fn *describeTogetherFn) ProcessElement(
	ctx context.Context, _ int, next func(*fileio.ReadableFile) bool, emit func(string),
) error {
	var files []rangeio.FileInfo
	for file := new(fileio.ReadableFile); next(file); {
		files = append(files, listed(file.Metadata))
	}
	// The order of the files decides that of the merged fields.
	slices.SortFunc(files, func(a, b rangeio.FileInfo) int { return strings.Compare(a.Path, b.Path) })
	return describe(ctx, files, fn.Settings, emit)
}

func describe(ctx context.Context, files []rangeio.FileInfo, set settings, emit func(string)) error {
	store := newStore(ctx)
	defer store.close()
	for _, file := range files {
		// An empty file gets no piece, so no reader would see that it has grown.
		if file.Size == 0 {
			if err := store.checkUnchanged(file); err != nil {
				return err
			}
		}
	}
	// The library never passes over a file that is listed alone. An empty entry makes it one match among others.
	if len(files) == 1 && files[0].Path != set.Glob {
		files = append(files, rangeio.FileInfo{Path: files[0].Path})
	}
	source, err := rangeio.FromFiles(files, store.open, set.sourceOptions()...)
	if err != nil {
		return err
	}
	wholeFiles, err := source.Split(rangeio.Unbounded)
	if err != nil {
		return err
	}
	for _, file := range wholeFiles {
		if listed, err := file.Files(); err == nil && schemeOf(listed[0].Path) == "" {
			// A local file can be given the size and time of the one that it replaces. Reading the header puts its
			// sync marker in the descriptor. A failure comes again when the file is read.
			_, _ = file.Header()
		}
		descriptor, err := file.Descriptor()
		if err != nil {
			return err
		}
		emit(descriptor)
	}
	return nil
}
