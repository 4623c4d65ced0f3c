package rangeio

// #include <rangeio.h>
import "C"

import (
	"math"
	"unsafe"
)

// Cursor is the next offset to read in a partition: one more than that of the last message dealt with.
type Cursor struct {
	Partition int
	Offset    int64
}

// PartitionStatus says how far a partition has been read.
type PartitionStatus struct {
	_         struct{}
	Partition int
	Start     int64 // The oldest offset that it still holds.
	Cursor    int64 // The next offset to read.
	Head      int64 // The offset that the next message will get.
	Backlog   int64 // The offsets between cursor and head: 0 when caught up.
}

// toUint32 guards a conversion that would turn a mistake into another partition.
func toUint32(what string, number int) (C.uint32_t, error) {
	if number < 0 || int64(number) > math.MaxUint32 {
		return 0, newError(ErrInvalidArgument, "%s cannot be %d", what, number)
	}
	return C.uint32_t(number), nil
}

func nativeCursors(cursors []Cursor) (*C.rangeio_cursor, C.size_t, error) {
	list := make([]C.rangeio_cursor, len(cursors))
	for i, cursor := range cursors {
		partition, err := toUint32("a partition", cursor.Partition)
		if err != nil {
			return nil, 0, err
		}
		if err := notNegative("an offset", cursor.Offset); err != nil {
			return nil, 0, err
		}
		list[i] = C.rangeio_cursor{partition: partition, offset: C.uint64_t(cursor.Offset)}
	}
	return unsafe.SliceData(list), C.size_t(len(list)), nil
}

// takeCursors and takeStatuses give nil for a null list.
func takeCursors(list *C.rangeio_cursors) (cursors []Cursor) {
	defer C.rangeio_cursors_free(list)
	var count C.size_t
	first := C.rangeio_cursors_items(list, &count)
	for _, item := range unsafe.Slice(first, count) {
		cursors = append(cursors, Cursor{int(item.partition), int64(item.offset)})
	}
	return cursors
}

func takeStatuses(list *C.rangeio_statuses) (statuses []PartitionStatus) {
	defer C.rangeio_statuses_free(list)
	var count C.size_t
	first := C.rangeio_statuses_items(list, &count)
	for _, item := range unsafe.Slice(first, count) {
		statuses = append(statuses, PartitionStatus{
			Partition: int(item.partition), Start: int64(item.start), Cursor: int64(item.cursor),
			Head: int64(item.head), Backlog: int64(item.backlog),
		})
	}
	return statuses
}
