package beamio

import (
	"bytes"
	"slices"
	"strings"

	rangeio "github.com/rangeio/rangeio/bindings/go"
	fx "github.com/rangeio/rangeio/bindings/go/internal/fixture"
)

const (
	rowSchema = `{"type": "record", "name": "Row", "fields": [
		{"name": "id", "type": "long"}, {"name": "note", "type": "string"}]}`
	marker   = "0123456789abcdef"
	perBlock = 5
)

type idOnly struct{ ID int64 }

func header(schema string) []byte {
	return fx.Binary([]byte("Obj\x01"), 1, "avro.schema", schema, 0, []byte(marker))
}

func block(count int, payload []byte) []byte {
	return fx.Binary(count, string(payload), []byte(marker))
}

// rowBlocks holds the ids from start up to end, which are multiples of perBlock.
func rowBlocks(start, end int, note string) []byte {
	var blocks []byte
	for first := start; first < end; first += perBlock {
		var payload []byte
		for id := first; id < first+perBlock; id++ {
			payload = append(payload, fx.Binary(id, note)...)
		}
		blocks = append(blocks, block(perBlock, payload)...)
	}
	return blocks
}

func rows(count, noteBytes int) []byte {
	return append(header(rowSchema), rowBlocks(0, count, strings.Repeat("n", noteBytes))...)
}

func blockOffsets(file []byte) []int64 {
	var offsets []int64
	for info, err := range fx.Must(rangeio.FromBytes(file)).Blocks() {
		offsets = append(offsets, fx.Must(info, err).Offset)
	}
	return offsets
}

// withBrokenMarker spoils the marker that ends a block.
func withBrokenMarker(file []byte, index int) []byte {
	broken := bytes.Clone(file)
	broken[blockOffsets(file)[index+1]-1]++
	return broken
}

// imitating has the ids up to 15. The notes of the middle block each hold a marker and a whole block.
func imitating() []byte {
	return slices.Concat(rows(5, 3), rowBlocks(5, 10, marker+string(block(1, fx.Binary(40, "")))), rowBlocks(10, 15, ""))
}
