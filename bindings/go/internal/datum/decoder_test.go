package datum

import (
	"math"
	"reflect"
	"strings"
	"testing"

	fx "github.com/rangeio/rangeio/bindings/go/internal/fixture"
)

func decodeBlock[T any](schema string, data []byte, count int) ([]T, error) {
	var decoder Decoder
	fx.Must(0, decoder.Load(schema, data))
	defer clear(data) // No value may point into it.
	values := make([]T, count)
	for i := range values {
		if err := decoder.Next(reflect.ValueOf(&values[i]), i == count-1); err != nil {
			return nil, err
		}
	}
	return values, nil
}

// The native library refuses such blocks first, so only here can the second check be seen.
func TestRecordsMustUseExactlyTheBlock(t *testing.T) {
	fx.Is(t, fx.Second(decodeBlock[string](`"string"`, fx.Binary("a", "b"), 1)), ErrLength)
	fx.Is(t, fx.Second(decodeBlock[string](`"string"`, fx.Binary("a", "b"), 3)), ErrLength)
	fx.Is(t, fx.Second(decodeBlock[string](`"string"`, fx.Binary(5, 1), 1)), ErrLength)
	fx.Is(t, fx.Second(decodeBlock[string](`"string"`, fx.Binary(-1), 1)), ErrLength)
	fx.Is(t, fx.Second(decodeBlock[*int64](`["null","long"]`, fx.Binary(2, 1), 1)), ErrLength)
}

func TestNumbersOfEveryLength(t *testing.T) {
	want := []int64{math.MinInt64, math.MaxInt64}
	for shift := range 63 {
		want = append(want, 1<<shift-1, 1<<shift, -1<<shift, -1<<shift-1)
	}
	var data []byte
	for _, number := range want {
		data = append(data, fx.Binary(number)...)
	}
	fx.Equal(t, fx.Must(decodeBlock[int64](`"long"`, data, len(want))), want)
}

func TestStringsAcrossWindowsOwnTheirBytes(t *testing.T) {
	var want []string
	var data []byte
	for i := range 3000 {
		want = append(want, strings.Repeat(string(rune('a'+i%26)), i*i%(textWindow+9)>>(i%8)))
		data = append(data, fx.Binary(want[i])...)
	}
	for i, raw := range fx.Must(decodeBlock[[]byte](`"bytes"`, fx.Binary(data), len(want))) {
		fx.Equal(t, string(raw), want[i])
	}
	fx.Equal(t, fx.Must(decodeBlock[string](`"string"`, data, len(want))), want)
}
