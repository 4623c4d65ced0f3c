package rangeio

// #include <rangeio.h>
import "C"

import (
	"strconv"
	"strings"

	"github.com/rangeio/rangeio/bindings/go/internal/bridge"
)

// Option says how a source is read, or how a log is used. Of two that set the same thing, the later counts.
type Option struct{ key, value string }

// WithOption sets any option by its key, as the command line does. An unknown key or a bad value is an error.
func WithOption(key, value string) Option { return Option{key, value} }

func init() {
	bridge.OptionPair = func(option any) (key, value string) { return option.(Option).key, option.(Option).value }
}

func withNumber(key string, number int64) Option { return Option{key, strconv.FormatInt(number, 10)} }

// WithSchema reads every file with this reader schema, given as JSON text.
func WithSchema(json string) Option { return Option{"schema", json} }

// WithColumns reads only these columns, in this order. A dot leads to a nested field, and a backslash escapes a
// dot or backslash in a name. With no columns, records are only counted.
func WithColumns(paths ...string) Option {
	escaped := make([]string, len(paths))
	for i, path := range paths {
		escaped[i] = strings.ReplaceAll(path, ",", `\,`)
	}
	return Option{"columns", strings.Join(escaped, ",")}
}

// WithMergeSchemas reads with the union of all files' schemas.
func WithMergeSchemas() Option { return Option{"merge_schemas", "true"} }

// WithPartitionColumns adds a field for each key=value folder in the files' paths.
func WithPartitionColumns() Option { return Option{"partition_columns", "true"} }

// WithPositionColumns adds _file, _block_offset and _record_index to Arrow batches and JSON.
func WithPositionColumns() Option { return Option{"position_columns", "true"} }

// WithIgnoreLogicalTypes reads logical types as their base types.
func WithIgnoreLogicalTypes() Option { return Option{"logical_types", "ignore"} }

// WithMinBundleSize sets the smallest piece that [Source.Split] makes.
func WithMinBundleSize(bytes int64) Option { return withNumber("min_bundle_size", bytes) }

// EmptyMatch says whether a location may match no file.
type EmptyMatch string

// The treatments of a location that matches no file.
const (
	EmptyMatchDisallow        EmptyMatch = "disallow"
	EmptyMatchAllow           EmptyMatch = "allow"
	EmptyMatchAllowIfWildcard EmptyMatch = "allow_if_wildcard"
)

// WithEmptyMatch says whether a location may match no file. By default it may not.
func WithEmptyMatch(treatment EmptyMatch) Option { return Option{"empty_match", string(treatment)} }

// WithThreads sets how many native threads decode in a [Scan]. With 1, none is started.
func WithThreads(count int) Option { return withNumber("threads", int64(count)) }

// WithBatchRows sets the most rows in a batch.
func WithBatchRows(count int) Option { return withNumber("batch_rows", int64(count)) }

// WithBatchBytes sets the most bytes in a batch of several rows.
func WithBatchBytes(bytes int64) Option { return withNumber("batch_bytes", bytes) }

// WithSkipDamage reads on past damaged blocks. Call [Reader.Damage] after the last record to learn what was lost.
func WithSkipDamage() Option { return Option{"on_damage", "skip"} }

// WithReplaceInvalidUTF8 mends strings that are not UTF-8 with U+FFFD. By default they are damage.
func WithReplaceInvalidUTF8() Option { return Option{"invalid_utf8", "replace"} }

// WithMaxMemoryBytes limits the native buffers of one reader or scan. The other limits are set by [WithOption].
func WithMaxMemoryBytes(bytes int64) Option { return withNumber("max_memory_bytes", bytes) }

func setOptions(native *C.rangeio_options, options []Option, texts *cStrings) error {
	return setEach(options, texts, func(key, value *C.char, e errorOut) status {
		return C.rangeio_options_set(native, key, value, e)
	})
}

func callWithLogOptions(options []Option, function func(*C.rangeio_log_options, errorOut) status) error {
	var texts cStrings
	defer texts.free()
	native := C.rangeio_log_options_new()
	defer C.rangeio_log_options_free(native)
	set := func(key, value *C.char, e errorOut) status { return C.rangeio_log_options_set(native, key, value, e) }
	if err := setEach(options, &texts, set); err != nil {
		return err
	}
	return call(func(e errorOut) status { return function(native, e) })
}

// callWithName is callWithLogOptions for a call that also takes a name or address.
func callWithName(
	what, name string, options []Option, function func(*C.char, *C.rangeio_log_options, errorOut) status,
) error {
	var texts cStrings
	defer texts.free()
	text := texts.add(what, name)
	if texts.err != nil {
		return texts.err
	}
	return callWithLogOptions(options, func(set *C.rangeio_log_options, e errorOut) status {
		return function(text, set, e)
	})
}

func setEach(options []Option, texts *cStrings, set func(key, value *C.char, e errorOut) status) error {
	for _, option := range options {
		key, value := texts.add("an option's key", option.key), texts.add("option "+option.key, option.value)
		if texts.err != nil {
			break
		}
		if err := call(func(e errorOut) status { return set(key, value, e) }); err != nil {
			return err
		}
	}
	return texts.err
}
