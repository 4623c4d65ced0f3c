package datum

import (
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"github.com/twmb/avro"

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

func TestShortDecimalsAgreeWithTwmb(t *testing.T) {
	random := rand.NewChaCha8([32]byte{})
	for scale := range 21 {
		schema := fmt.Sprintf(`{"type": "bytes", "logicalType": "decimal", "precision": 30, "scale": %d}`, scale)
		data, count := fx.Binary("\x00", "\x80\x00\x00\x00\x00\x00\x00\x00", "\x27\x10"), 3
		for ; count < 500; count++ {
			unscaled := make([]byte, count%11)
			fx.Must(random.Read(unscaled))
			data = append(data, fx.Binary(string(unscaled))...)
		}
		theirs := avro.MustParse(schema)
		for _, got := range fx.Must(decodeBlock[*big.Rat](schema, fx.Binary(data), count)) {
			var want *big.Rat
			data = fx.Must(theirs.Decode(data, &want))
			fx.Equal(t, got.String(), want.String())
		}
	}
}
