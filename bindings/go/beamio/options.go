package beamio

import (
	"fmt"
	"strconv"

	rangeio "github.com/rangeio/rangeio/bindings/go"
	"github.com/rangeio/rangeio/bindings/go/internal/bridge"
)

// This package's options share one list with the library's, and are taken out before it sees them.
const (
	bundleSizeKey = "beamio.bundle_size"
	wholeFilesKey = "beamio.whole_files"
	jsonStyleKey  = "beamio.json_style"
)

const defaultBundleSize = 64 << 20

// WithBundleSize sets the size of the pieces that files are cut into before reading, 64 MiB by default. Its floors
// are [rangeio.WithMinBundleSize] and, where the file system cannot seek, a quarter of the file.
func WithBundleSize(bytes int64) rangeio.Option {
	return rangeio.WithOption(bundleSizeKey, strconv.FormatInt(bytes, 10))
}

// WithWholeFiles splits no file, before or while it is read. It is for files whose data imitates a block.
func WithWholeFiles() rangeio.Option { return rangeio.WithOption(wholeFilesKey, "true") }

// WithJSONStyle sets how records are written as strings. The default is [rangeio.JSONAvro].
func WithJSONStyle(style rangeio.JSONStyle) rangeio.Option {
	return rangeio.WithOption(jsonStyleKey, strconv.Itoa(int(style)))
}

// settings travel to the workers inside the DoFns.
type settings struct {
	Source     map[string]string // The library's options.
	Glob       string            // What Read was given, or "".
	BundleSize int64
	WholeFiles bool
	JSONStyle  rangeio.JSONStyle
}

func configure(options []rangeio.Option) (settings, error) {
	set := settings{Source: map[string]string{}, BundleSize: defaultBundleSize, JSONStyle: rangeio.JSONAvro}
	for _, option := range options {
		switch key, value := bridge.OptionPair(option); key {
		case bundleSizeKey:
			size, err := strconv.ParseInt(value, 10, 64)
			if err != nil || size <= 0 {
				return set, fmt.Errorf("the bundle size must be above 0, not %s", value)
			}
			set.BundleSize = size
		case wholeFilesKey:
			set.WholeFiles = value == "true"
		case jsonStyleKey:
			number, err := strconv.ParseInt(value, 10, 32)
			set.JSONStyle = rangeio.JSONStyle(number)
			if err != nil || !isJSONStyle[set.JSONStyle] {
				return set, fmt.Errorf("%s is not a JSON style", value)
			}
		default:
			set.Source[key] = value
		}
	}
	// A bad option or schema should stop the program before it starts a job.
	_, err := rangeio.FromBytes(nil, set.sourceOptions()...)
	return set, err
}

var isJSONStyle = map[rangeio.JSONStyle]bool{rangeio.JSONPlain: true, rangeio.JSONTextBytes: true, rangeio.JSONAvro: true}

func (s settings) sourceOptions() []rangeio.Option {
	var options []rangeio.Option
	for key, value := range s.Source {
		options = append(options, rangeio.WithOption(key, value))
	}
	return options
}
