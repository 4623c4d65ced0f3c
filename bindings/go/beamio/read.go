// Package beamio reads Avro container files in an Apache Beam pipeline, with a splittable DoFn.
//
// A runner can divide one file among workers, before and while it is read. Every record is read exactly once, or
// the pipeline fails. Files come from Beam's file systems, so import those of the schemes that you use.
//
// Workers need the native rangeio library, and a worker binary that was built with cgo.
package beamio

import (
	"errors"
	"fmt"
	"reflect"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/io/filesystem"

	rangeio "github.com/rangeio/rangeio/bindings/go"
)

// Read gives the records of the files that match glob, as a PCollection of t.
//
// If t is string, each record is one line of JSON. Any other type is filled as by [rangeio.Reader.Decode]. The
// options are those of the package rangeio and of this one. Like Beam's transforms, it panics at a bad argument.
func Read(s beam.Scope, glob string, t reflect.Type, options ...rangeio.Option) beam.PCollection {
	s = s.Scope("beamio.Read")
	if err := checkGlob(glob); err != nil {
		panic(fmt.Errorf("beamio: %w", err))
	}
	filesystem.ValidateScheme(glob)
	set := mustConfigure(t, options)
	set.Glob = glob
	return read(s, match(s, beam.Create(s, glob), set), t, set)
}

// ReadAll is [Read] for a PCollection<string> of paths or globs.
func ReadAll(s beam.Scope, globs beam.PCollection, t reflect.Type, options ...rangeio.Option) beam.PCollection {
	s = s.Scope("beamio.ReadAll")
	set := mustConfigure(t, options)
	return read(s, match(s, globs, set), t, set)
}

// ReadFiles is [Read] for a PCollection<fileio.ReadableFile>, as fileio.ReadMatches gives. Files are read as they are
// stored, whatever their Compression says.
func ReadFiles(s beam.Scope, files beam.PCollection, t reflect.Type, options ...rangeio.Option) beam.PCollection {
	return read(s.Scope("beamio.ReadFiles"), files, t, mustConfigure(t, options))
}

func mustConfigure(t reflect.Type, options []rangeio.Option) settings {
	set, err := configure(options)
	if err = errors.Join(err, checkType(t)); err != nil {
		panic(fmt.Errorf("beamio: %w", err))
	}
	return set
}

func read(s beam.Scope, files beam.PCollection, t reflect.Type, set settings) beam.PCollection {
	var descriptors beam.PCollection
	if set.Source["merge_schemas"] == "true" || set.Source["partition_columns"] == "true" {
		descriptors = beam.ParDo(s, &describeTogetherFn{set}, beam.GroupByKey(s, beam.AddFixedKey(s, files)))
	} else {
		descriptors = beam.ParDo(s, &describeFn{set}, files)
	}
	fn := &readFn{Settings: set, Type: beam.EncodedType{T: t}}
	return beam.ParDo(s, fn, descriptors, beam.TypeDefinition{Var: beam.XType, T: t})
}
