package beamio

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/io/fileio"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"

	rangeio "github.com/rangeio/rangeio/bindings/go"
	"github.com/rangeio/rangeio/bindings/go/internal/bridge"
)

func init() {
	register.DoFn3x1[context.Context, string, func(fileio.FileMetadata), error](&matchFn{})
	register.Emitter1[fileio.FileMetadata]()
}

// match turns globs into a PCollection<fileio.ReadableFile>.
func match(s beam.Scope, globs beam.PCollection, set settings) beam.PCollection {
	matches := beam.ParDo(s, &matchFn{rangeio.EmptyMatch(set.Source["empty_match"])}, globs)
	return fileio.ReadMatches(s, matches, fileio.ReadUncompressed())
}

// matchFn stands in for fileio.MatchAll, whose matches do not say which glob they came from.
type matchFn struct{ Empty rangeio.EmptyMatch }

func (fn *matchFn) ProcessElement(ctx context.Context, glob string, emit func(fileio.FileMetadata)) error {
	if err := checkGlob(glob); err != nil {
		return err
	}
	store := newStore(ctx)
	defer store.close()
	system, err := store.system(glob)
	if err != nil {
		return err
	}
	found, err := system.List(ctx, glob)
	if err != nil {
		return err
	}
	paths, err := choose(glob, found)
	if err != nil {
		return err
	}
	if len(paths) == 0 && !fn.allowsNoMatch(glob) {
		if len(found) > 0 {
			return fmt.Errorf("no files matching pattern %q but hidden ones, which it must spell out to read", glob)
		}
		return fmt.Errorf("no files matching pattern %q", glob)
	}
	for _, path := range paths {
		file, err := store.metadata(path)
		if err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
		emit(file)
	}
	return nil
}

func (fn *matchFn) allowsNoMatch(glob string) bool {
	return fn.Empty == rangeio.EmptyMatchAllow ||
		fn.Empty == rangeio.EmptyMatchAllowIfWildcard && strings.Contains(glob, "*")
}

// choose leaves out hidden names, and all paths to a file but the first.
func choose(glob string, found []string) ([]string, error) {
	var chosen []string
	seen := map[identity]bool{}
	for _, path := range slices.Sorted(slices.Values(found)) {
		isHidden, err := bridge.LeavesOut(glob, path)
		if err != nil {
			return nil, err
		}
		if isHidden {
			continue
		}
		if file := identify(path); !seen[file] {
			seen[file], chosen = true, append(chosen, path)
		}
	}
	return chosen, nil
}

// identity is the same for all paths to a local file. Other file systems do not show their links.
type identity struct {
	path          string
	device, inode uint64
}

func identify(path string) identity {
	if schemeOf(path) == "" {
		// A file that cannot be looked at fails when its size is asked for.
		if info, err := os.Stat(path); err == nil {
			if stat, ok := info.Sys().(*syscall.Stat_t); ok && stat.Ino != 0 {
				return identity{device: uint64(stat.Dev), inode: stat.Ino}
			}
		}
	}
	return identity{path: path}
}

// checkGlob refuses what Beam would match to nothing without an error.
func checkGlob(glob string) error {
	switch {
	case strings.TrimSpace(glob) == "":
		return errors.New("the path or glob is empty")
	case strings.HasSuffix(glob, "/"):
		return fmt.Errorf("%s is a folder; name its files with a glob, such as %[1]s*.avro", glob)
	}
	return nil
}
