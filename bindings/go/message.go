package rangeio

// #include <rangeio.h>
import "C"

import (
	"runtime"
	"time"
	"unsafe"
)

// Message is what is published.
type Message struct {
	_          struct{}
	Key        []byte              // Chooses the partition. Empty means none.
	Data       []byte              // Nil is the same as empty.
	IsDataNull bool                // The data is Kafka's null value, a tombstone. Data must then be empty.
	Attributes map[string][][]byte // Each name has any number of values, in order.
	EventTime  *time.Time          // Nil, or a time in the years 1 to 9999.
}

// Received is a message with its place in the log. It is the caller's to keep, and its times are in UTC.
type Received struct {
	_ struct{}
	Message
	Partition   int
	Offset      int64 // Offsets rise within a partition, and may have gaps.
	PublishTime time.Time
}

// NextCursor gives the cursor to commit once this message and all before it in its partition are dealt with.
func (r Received) NextCursor() Cursor { return Cursor{r.Partition, r.Offset + 1} }

// packed is a copy of messages in C's form. Each slice points into the next, so none may grow past its capacity.
// Pinning these costs less than pinning every message's parts.
type packed struct {
	messages   []C.rangeio_message
	attributes []C.rangeio_attribute
	values     []C.rangeio_bytes
	bytes      []byte
}

func pack(messages []Message) *packed {
	var attributes, values, bytes int
	for _, message := range messages {
		attributes += len(message.Attributes)
		bytes += len(message.Key) + len(message.Data)
		for name, list := range message.Attributes {
			values += len(list)
			bytes += len(name)
			for _, value := range list {
				bytes += len(value)
			}
		}
	}
	p := &packed{
		make([]C.rangeio_message, 0, len(messages)), make([]C.rangeio_attribute, 0, attributes),
		make([]C.rangeio_bytes, 0, values), make([]byte, 0, bytes),
	}
	for _, message := range messages {
		p.add(message)
	}
	return p
}

func (p *packed) add(message Message) {
	start := len(p.attributes)
	for name, list := range message.Attributes {
		start := len(p.values)
		for _, value := range list {
			p.values = append(p.values, p.addBytes(value))
		}
		p.attributes = append(p.attributes, C.rangeio_attribute{
			name: p.addBytes([]byte(name)), values: first(p.values[start:]), value_count: C.size_t(len(list)),
		})
	}
	native := C.rangeio_message{
		key: p.addBytes(message.Key), data: p.addBytes(message.Data), is_data_null: C.bool(message.IsDataNull),
		attributes: first(p.attributes[start:]), attribute_count: C.size_t(len(message.Attributes)),
	}
	if at := message.EventTime; at != nil {
		native.has_event_time = true
		native.event_time = C.rangeio_time{seconds: C.int64_t(at.Unix()), nanos: C.uint32_t(at.Nanosecond())}
	}
	p.messages = append(p.messages, native)
}

func (p *packed) addBytes(bytes []byte) C.rangeio_bytes {
	start := len(p.bytes)
	p.bytes = append(p.bytes, bytes...)
	return C.rangeio_bytes{data: (*C.uint8_t)(first(p.bytes[start:])), size: C.size_t(len(bytes))}
}

func first[T any](items []T) *T {
	if len(items) == 0 {
		return nil
	}
	return &items[0]
}

func (p *packed) publish(publisher *C.rangeio_publisher) error {
	var pins runtime.Pinner
	defer pins.Unpin()
	pins.Pin(first(p.attributes))
	pins.Pin(first(p.values))
	pins.Pin(first(p.bytes))
	return call(func(e errorOut) status {
		return C.rangeio_publisher_publish(publisher, first(p.messages), C.size_t(len(p.messages)), e)
	})
}

// takeBatch cannot fail, which matters because its messages already count as handed over.
func takeBatch(batch *C.rangeio_message_batch) []Received {
	defer C.rangeio_message_batch_free(batch)
	var count C.size_t
	items := C.rangeio_message_batch_items(batch, &count)
	received := make([]Received, count)
	for i, item := range unsafe.Slice(items, count) {
		received[i] = Received{
			Message: unpack(&item.message), Partition: int(item.partition), Offset: int64(item.offset),
			PublishTime: goTime(item.publish_time),
		}
	}
	return received
}

func unpack(native *C.rangeio_message) Message {
	message := Message{Key: clone(native.key), Data: clone(native.data), IsDataNull: bool(native.is_data_null)}
	if native.has_event_time {
		message.EventTime = new(goTime(native.event_time))
	}
	if native.attribute_count > 0 {
		message.Attributes = make(map[string][][]byte, native.attribute_count)
	}
	for _, attribute := range unsafe.Slice(native.attributes, native.attribute_count) {
		values := make([][]byte, attribute.value_count)
		for i, value := range unsafe.Slice(attribute.values, attribute.value_count) {
			values[i] = clone(value)
		}
		message.Attributes[string(borrow(&attribute.name))] = values
	}
	return message
}

// clone gives nil for no bytes, so that an empty message comes back as the zero value.
func clone(bytes C.rangeio_bytes) []byte { return append([]byte(nil), borrow(&bytes)...) }

func goTime(at C.rangeio_time) time.Time { return time.Unix(int64(at.seconds), int64(at.nanos)).UTC() }
