package rangeio_test

import (
	"bytes"
	"database/sql"
	"fmt"
	"math"
	"math/big"
	"net/netip"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/twmb/avro"

	rangeio "github.com/rangeio/rangeio/bindings/go"
	fx "github.com/rangeio/rangeio/bindings/go/internal/fixture"
)

func logical(base, name string) string {
	return fmt.Sprintf(`{"type": %q, "logicalType": %q}`, base, name)
}

func fixed(size int, more string) string {
	return fmt.Sprintf(`{"type": "fixed", "name": "F", "size": %d%s}`, size, more)
}

func array(items string) string  { return `{"type": "array", "items": ` + items + `}` }
func mapOf(values string) string { return `{"type": "map", "values": ` + values + `}` }
func decimal(more string) string { return `{"type": "bytes", "logicalType": "decimal"` + more + `}` }

// record takes a name and a type for each field.
func record(name string, fields ...string) string {
	var list []string
	for i := 0; i < len(fields); i += 2 {
		list = append(list, fmt.Sprintf(`{"name": %q, "type": %s}`, fields[i], fields[i+1]))
	}
	return fmt.Sprintf(`{"type": "record", "name": %q, "fields": [%s]}`, name, strings.Join(list, ","))
}

type mappingCase struct {
	schema  string
	payload []byte
	wanted  []any // The first is what an any gets.
}

func maps(schema string, payload []byte, wanted ...any) mappingCase {
	return mappingCase{schema, payload, wanted}
}

func checkMapping(t *testing.T, cases []mappingCase, decode func(schema string, payload []byte, target any) error) {
	for _, test := range cases {
		t.Run(test.schema, func(t *testing.T) {
			var dynamic any
			fx.Is(t, decode(test.schema, test.payload, &dynamic), nil)
			fx.Equal(t, dynamic, test.wanted[0])
			for _, want := range test.wanted {
				if want != nil {
					typed := reflect.New(reflect.TypeOf(want))
					fx.Is(t, decode(test.schema, test.payload, typed.Interface()), nil)
					fx.Equal(t, typed.Elem().Interface(), want)
				}
			}
		})
	}
}

func byRangeio(schema string, payload []byte, target any) error {
	return decodeOne(schema, payload, target)
}

// The table in docs/using/go.md.
func TestTypeMapping(t *testing.T) {
	type label string
	const uuid = "00010203-0405-0607-0809-0a0b0c0d0e0f"
	uuidBytes := [16]byte{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15}
	b, epoch := fx.Binary, time.Unix(0, 0).UTC()
	cases := []mappingCase{
		maps(`"null"`, nil, nil, (*int)(nil), 0),
		maps(`"boolean"`, []byte{1}, true),
		maps(`"int"`, b(-7), int32(-7), -7, int8(-7), int64(-7), -7.0),
		maps(`"int"`, b(math.MinInt32), int32(math.MinInt32)),
		maps(`"long"`, b(300), int64(300), 300, uint16(300), 300.0),
		maps(`"long"`, b(math.MinInt64), int64(math.MinInt64)),
		maps(`"float"`, []byte{0, 0, 0xc0, 0x3f}, float32(1.5), 1.5),
		maps(`"double"`, []byte{0, 0, 0, 0, 0, 0, 0xf8, 0x3f}, 1.5, float32(1.5)),
		maps(`"string"`, b("::1"), "::1", label("::1"), []byte("::1"), netip.IPv6Loopback()),
		maps(`"bytes"`, b("\x00\xff"), []byte{0, 255}, "\x00\xff", [2]byte{0, 255}),
		maps(fixed(2, ""), []byte{0, 255}, []byte{0, 255}, "\x00\xff", [2]byte{0, 255}),
		maps(`{"type": "enum", "name": "E", "symbols": ["A", "B"]}`, b(1), "B", label("B"), 1),
		maps(array(`"int"`), b(1, 5, -2, 2, 6, 7, 0), []any{int32(5), int32(6), int32(7)}, []int{5, 6, 7}),
		maps(array(`"int"`), b(0), []any{}, []int{}),
		maps(mapOf(`"long"`), b(1, "a", 5, -1, 3, "b", 6, 0), map[string]any{"a": int64(5), "b": int64(6)},
			map[string]int64{"a": 5, "b": 6}, map[label]*int{"a": new(5), "b": new(6)}),
		maps(record("R", "A", `"int"`), b(5), map[string]any{"A": int32(5)}, struct{ A int }{5}, &struct{ A int }{5}),
		maps(`["null", "long"]`, b(1, 5), int64(5), new(int64(5))),
		maps(`["string", "null"]`, b(1), nil, (*string)(nil), ""),
		maps(`["int", "string", "null"]`, b(1, "a"), "a", new("a")),
		maps(logical("int", "date"), b(-1), epoch.AddDate(0, 0, -1), int32(-1)),
		maps(logical("int", "time-millis"), b(5), 5*time.Millisecond, int32(5)),
		maps(logical("long", "time-micros"), b(5), 5*time.Microsecond, int64(5)),
		maps(decimal(`, "precision": 4, "scale": 2`), b("\xff\x6a"), big.NewRat(-3, 2),
			"-1.50", -1.5, []byte{0xff, 0x6a}),
		maps(fixed(2, `, "logicalType": "decimal", "precision": 4`), []byte{1, 0}, big.NewRat(256, 1)),
		maps(logical("bytes", "big-decimal"), b(string(b("\x0f", 1))), big.NewRat(3, 2)),
		maps(logical("string", "uuid"), b(uuid), uuid, uuidBytes),
		maps(fixed(16, `, "logicalType": "uuid"`), uuidBytes[:], uuidBytes, uuid),
		maps(fixed(12, `, "logicalType": "duration"`), []byte{1, 0, 0, 0, 2, 0, 0, 0, 3, 0, 0, 0},
			avro.Duration{Months: 1, Days: 2, Milliseconds: 3}),
	}
	units := map[string]time.Duration{"millis": time.Millisecond, "micros": time.Microsecond, "nanos": time.Nanosecond}
	for unit, step := range units {
		for _, name := range []string{"timestamp-" + unit, "local-timestamp-" + unit} {
			cases = append(cases, maps(logical("long", name), b(-5), epoch.Add(-5*step), int64(-5)))
		}
	}
	checkMapping(t, cases, byRangeio)
	t.Run("twmb agrees", func(t *testing.T) {
		checkMapping(t, cases, func(schema string, payload []byte, target any) error {
			return fx.Second(avro.MustParse(schema).Decode(payload, target))
		})
	})
}

func TestLenientSchemas(t *testing.T) {
	type object = map[string]any
	b, one := fx.Binary, []byte{1}
	checkMapping(t, []mappingCase{
		maps(record("", "a-b c", `"int"`, "", `"int"`), b(1, 2), object{"a-b c": int32(1), "": int32(2)}),
		maps(`{"type": "enum", "name": "1.é", "symbols": ["a-b", ""]}`, b(1), "", 1),
		maps(`/* why */ {"type": "record", "name": "R", "fields": [{"name": "a", "type": "int", "default": "no"}]}`,
			b(1), object{"a": int32(1)}),
		maps(record("n.R", "a", `"F"`, "b", fixed(1, "")), []byte{1, 1}, object{"a": one, "b": one}),
		maps(`["int", "int"]`, b(1, 5), int32(5)),
		maps(fixed(0, ""), nil, []byte{}),
		maps(logical("long", "unheard-of"), b(5), int64(5)),
		maps(logical("string", "timestamp-millis"), b("a"), "a"),
		maps(logical("int", "timestamp-millis"), b(5), int32(5)),
		maps(logical("long", "date"), b(5), int64(5)),
		maps(logical("string", "uuid"), b("no uuid"), "no uuid"),
		maps(decimal(""), b("\x01"), one),
		maps(decimal(`, "precision": 0`), b("\x01"), one),
		maps(decimal(`, "precision": "4"`), b("\x01"), one),
		maps(decimal(`, "precision": 4, "scale": "2"`), b("\x01"), one),
		maps(decimal(`, "precision": 4, "scale": null`), b("\x01"), one),
		maps(decimal(`, "precision": 4, "scale": -1`), b("\x01"), one),
		maps(decimal(`, "precision": 1, "scale": 2`), b("\x01"), one),
		maps(decimal(`, "precision": 4`), b(""), new(big.Rat).SetFrac64(0, 1)),
		maps(fixed(1, `, "logicalType": "decimal", "precision": 9`), one, one),
		maps(fixed(1, `, "logicalType": "uuid"`), one, one),
		maps(fixed(1, `, "logicalType": "duration"`), one, one),
		maps(array(`"null"`), b(100_000, 0), make([]any, 100_000)),
	}, byRangeio)
}

func TestDeepRecursion(t *testing.T) {
	type link struct{ Next *link }
	schema := record("Link", "next", `["null", "Link"]`)
	chain := func(links int) []byte { return append(bytes.Repeat(fx.Binary(1), links-1), 0) }
	var first link
	var dynamic any
	fx.Is(t, decodeOne(schema, chain(3900), &first), nil)
	fx.Is(t, decodeOne(schema, chain(3900), &dynamic), nil)
	fx.Is(t, decodeOne(schema, chain(3900), new(struct{})), nil)
	links := 0
	for at := &first; at != nil; at, dynamic = at.Next, dynamic.(map[string]any)["next"] {
		links++
	}
	fx.Equal(t, links, 3900)
	fx.Equal(t, dynamic, nil)
	for _, target := range []any{&first, &dynamic, new(struct{})} {
		fx.Is(t, decodeOne(schema, chain(5000), target), rangeio.ErrLimit)
		fx.Is(t, decodeOne(schema, chain(110_000), target, rangeio.WithOption("max_depth", "200000")), rangeio.ErrLimit)
	}
}

func TestSmallFileCannotExhaustMemory(t *testing.T) {
	var huge [][1 << 20]byte
	fx.Is(t, decodeOne(array(`"null"`), fx.Binary(1_000_000, 0), &huge), rangeio.ErrLimit)
}

func TestStructFields(t *testing.T) {
	type Inner struct{ B, C int }
	type other struct{ D int }
	type target struct {
		Tagged int `avro:"a"`
		Inner
		C        int
		Inline   other  `avro:",inline"`
		Ignored  string `avro:"-"`
		Optional string `avro:"e,omitzero"`
		private  int
	}
	schema := record("R", "a", `"int"`, "unused", mapOf(`["null", "string"]`), "b", `"int"`, "c", `"int"`, "D", `"int"`)
	got := target{Ignored: "kept", Optional: "stale", private: 9}
	fx.Is(t, decodeOne(schema, fx.Binary(1, 1, "k", 1, "v", 0, 2, 3, 4), &got), nil)
	fx.Equal(t, got, target{Tagged: 1, Inner: Inner{B: 2}, C: 3, Inline: other{4}, Ignored: "kept", private: 9})
}

func TestJSONTagStandsInForAnAvroTag(t *testing.T) {
	type target struct {
		Name    int `json:"title"`
		Both    int `avro:"name" json:"title2"`
		Cased   int `json:"other_name,omitempty"`
		Ignored int `json:"-"`
	}
	schema := record("R", "name", `"int"`, "title", `"int"`, "Other_Name", `"int"`, "ignored", `"int"`)
	var got target
	fx.Is(t, decodeOne(schema, fx.Binary(1, 2, 3, 4), &got), nil)
	fx.Equal(t, got, target{Name: 2, Both: 1, Cased: 3})
	fx.Says(t, decodeOne(schema, fx.Binary(1, 2, 3, 4), new(struct {
		Name int `json:"typo,omitzero"`
	})), `no field "typo"`)
}

func TestValueThatDoesNotFitIsAnError(t *testing.T) {
	schema := record("R", "ab", `"long"`, "aB", array(`"int"`), "c", `["int", "string"]`)
	for words, target := range map[string]any{
		"field ab of R": new(struct {
			V int8 `avro:"ab"`
		}),
		"an Avro array cannot be read into a Go int": new(struct {
			V int `avro:"aB"`
		}),
		"field c of R":          new(struct{ C int }),
		`R has no field "Typo"`: new(struct{ Typo int }),
		"several fields":        new(struct{ AB int }),
		"no exported field":     new(time.Time),
		"matches both": new(struct {
			C string
			D string `avro:"c"`
		}),
		"an Avro record cannot be read into a Go": new(fmt.Stringer),
	} {
		err := decodeOne(schema, fx.Binary(300, 0, 1, "text"), target)
		fx.Is(t, err, rangeio.ErrSchemaMismatch)
		fx.Says(t, err, words)
	}
}

func TestAMisspeltFieldIsOfferedTheNearName(t *testing.T) {
	schema := record("R", "fare", `"int"`, "pickup_zone", `"int"`, "tip", `"int"`)
	for words, target := range map[string]any{
		`if you mean "fare", tag it avro:"fare"`: new(struct{ Frae int }),
		`if you mean "pickup_zone"`:              new(struct{ PickupZones int }),
		`if you mean "tip"`: new(struct {
			V int `avro:"TIP"`
		}),
		"does not take are pickup_zone, tip": new(struct{ Fare, Fares int }),
		"check the columns": new(struct {
			Fare, Tip, Toll int
			Zone            int `avro:"pickup_zone"`
		}),
	} {
		err := decodeOne(schema, fx.Binary(1, 2, 3), target)
		fx.Says(t, err, words)
		fx.Equal(t, strings.Contains(err.Error(), "omitzero"), false)
	}
}

func TestSQLNullsTellNullFromZero(t *testing.T) {
	type point struct{ X int }
	type row struct {
		A sql.Null[int64]
		B sql.NullString
		C sql.NullTime
		D sql.Null[point]
		E []sql.NullInt32
		F sql.NullBool
	}
	optional := func(schema string) string { return `["null", ` + schema + `]` }
	schema := record("R", "a", optional(`"long"`), "b", `["string", "null"]`,
		"c", optional(logical("long", "timestamp-millis")), "d", optional(record("P", "x", `"int"`)),
		"e", array(optional(`"int"`)), "f", `"boolean"`)
	var got row
	fx.Is(t, decodeOne(schema, fx.Binary(1, 0, 0, "b", 1, 5, 1, 7, 2, 0, 1, 3, 0, []byte{0}), &got), nil)
	fx.Equal(t, got, row{
		sql.Null[int64]{Valid: true}, sql.NullString{String: "b", Valid: true},
		sql.NullTime{Time: time.UnixMilli(5).UTC(), Valid: true}, sql.Null[point]{V: point{7}, Valid: true},
		[]sql.NullInt32{{}, {Int32: 3, Valid: true}}, sql.NullBool{Valid: true},
	})
	fx.Is(t, decodeOne(schema, fx.Binary(0, 1, 0, 0, 0, []byte{1}), &got), nil)
	fx.Equal(t, got, row{E: []sql.NullInt32{}, F: sql.NullBool{Bool: true, Valid: true}})
	fx.Is(t, decodeOne(`"long"`, fx.Binary(1<<20), new(sql.NullInt16)), rangeio.ErrSchemaMismatch)

	var stored sql.NullString
	fx.Is(t, decodeOne(record("N", "String", `"string"`, "Valid", `"boolean"`), fx.Binary("s", []byte{0}), &stored), nil)
	fx.Equal(t, stored, sql.NullString{String: "s"})
}

func TestAReaderSchemaMayHaveAnotherName(t *testing.T) {
	var got struct{ Inner struct{ X int } }
	written := record("Written", "inner", record("Part", "x", `"int"`))
	read := record("other.Read", "inner", record("Piece", "x", `"long"`))
	fx.Is(t, decodeOne(written, fx.Binary(7), &got, rangeio.WithSchema(read)), nil)
	fx.Equal(t, got.Inner.X, 7)
}

func TestInvalidDecimalIsNoNumber(t *testing.T) {
	for _, more := range []string{"", `, "precision": 1, "scale": 2`, `, "precision": 4, "scale": -1`} {
		fx.Is(t, decodeOne(decimal(more), fx.Binary("\x01"), new(big.Rat)), rangeio.ErrSchemaMismatch)
	}
}

func TestLogicalTypesCanBeIgnored(t *testing.T) {
	var got any
	fx.Is(t, decodeOne(logical("int", "date"), fx.Binary(5), &got, rangeio.WithIgnoreLogicalTypes()), nil)
	fx.Equal(t, got, any(int32(5)))
}
