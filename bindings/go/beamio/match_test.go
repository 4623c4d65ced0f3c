package beamio

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/apache/beam/sdks/v2/go/pkg/beam/io/fileio"

	rangeio "github.com/rangeio/rangeio/bindings/go"
	fx "github.com/rangeio/rangeio/bindings/go/internal/fixture"
)

func matchesOf(t *testing.T, glob string, empty rangeio.EmptyMatch) (paths []string, err error) {
	err = (&matchFn{empty}).ProcessElement(t.Context(), glob, func(file fileio.FileMetadata) {
		paths = append(paths, file.Path)
	})
	return paths, err
}

func TestWildcardsLeaveOutHiddenNamesAndSecondPaths(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, name := range []string{
		"_lake/_day=1/a.avro", "_lake/b/_late.avro", "_lake/b/.c.avro", "_lake/b/d.avro._COPYING_", "_lake/b/_SUCCESS",
		"_lake/_temporary/e.avro",
	} {
		fx.Is(t, errors.Join(os.MkdirAll(filepath.Dir(name), 0o700), os.WriteFile(name, rows(5, 1), 0o600)), nil)
	}
	fx.Is(t, errors.Join(
		os.Symlink("_day=1", "_lake/latest"),
		os.Symlink("_late.avro", "_lake/b/.first.avro"),
		os.Link("_lake/b/_late.avro", "_lake/b/hard.avro"),
	), nil)
	for glob, want := range map[string][]string{
		"_lake/*/*":                {"_lake/_day=1/a.avro", "_lake/b/_late.avro"},
		"./_lake/*/*.avro":         {"_lake/_day=1/a.avro", "_lake/b/_late.avro"},
		"_lake/_temporary/*":       {"_lake/_temporary/e.avro"},
		"_lake/_t*/*":              {"_lake/_temporary/e.avro"},
		"_lake/b/.c*":              {"_lake/b/.c.avro"},
		"_lake/b/d.avro._COPYING_": {"_lake/b/d.avro._COPYING_"},
	} {
		fx.Equal(t, fx.Must(matchesOf(t, glob, "")), want)
	}
	fx.Equal(t, sortedIDs(runRead[idOnly](t, "_lake/*/*")), []int64{0, 0, 1, 1, 2, 2, 3, 3, 4, 4})
}

func TestOnlyHiddenFilesAreNoMatch(t *testing.T) {
	putAt(t, "streamed://hidden/_temporary/a.avro", rows(5, 1))
	fx.Says(t, fx.Second(matchesOf(t, "streamed://hidden/*/*", "")), "but hidden ones")
	fx.Equal(t, fx.Must(matchesOf(t, "streamed://hidden/*/*", rangeio.EmptyMatchAllowIfWildcard)), nil)
}
