package beamio

import (
	"errors"
	"fmt"
	"strings"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/io/fileio"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"

	rangeio "github.com/rangeio/rangeio/bindings/go"
)

func init() { register.Function1x2(checkGlob) }

// match turns globs into a PCollection<fileio.ReadableFile>.
func match(s beam.Scope, globs beam.PCollection, set settings) beam.PCollection {
	empty := fileio.MatchEmptyDisallow()
	switch rangeio.EmptyMatch(set.Source["empty_match"]) {
	case rangeio.EmptyMatchAllow:
		empty = fileio.MatchEmptyAllow()
	case rangeio.EmptyMatchAllowIfWildcard:
		empty = fileio.MatchEmptyAllowIfWildcard()
	}
	matches := fileio.MatchAll(s, beam.ParDo(s, checkGlob, globs), empty)
	return fileio.ReadMatches(s, matches, fileio.ReadUncompressed())
}

// checkGlob refuses what Beam would match to nothing without an error.
func checkGlob(glob string) (string, error) {
	switch {
	case strings.TrimSpace(glob) == "":
		return "", errors.New("the path or glob is empty")
	case strings.HasSuffix(glob, "/"):
		return "", fmt.Errorf("%s is a folder; name its files with a glob, such as %[1]s*.avro", glob)
	}
	return glob, nil
}
