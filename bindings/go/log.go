package rangeio

// #include <rangeio.h>
import "C"

import "context"

// Log holds topics with numbered partitions, and subscriptions with a cursor per partition. Any goroutines may use
// it at once. Its publishers and subscribers may outlive it.
//
// A call of a log, publisher or subscriber whose context ends fails with [ErrCancelled]. It may or may not have taken
// effect, and is safe to repeat. No goroutine is left behind.
type Log struct {
	handle handle
	native *C.rangeio_log
}

// OpenLog gives the log in a file, at kafka://HOST:PORT[,HOST:PORT...] or at pubsublite://[HOST:PORT], which the
// caller closes. It touches nothing yet. Here and in the log's other calls, an option that would be ignored is an
// error.
func OpenLog(address string, options ...Option) (*Log, error) {
	var native *C.rangeio_log
	err := callWithName("the address", address, options,
		func(address *C.char, set *C.rangeio_log_options, e errorOut) status {
			return C.rangeio_log_open(address, set, &native, e)
		})
	if err != nil {
		return nil, err
	}
	log := &Log{native: native}
	log.handle.start(func() { C.rangeio_log_free(native) })
	return log, nil
}

// CreateTopic creates a topic, and an embedded log's file with it. One that exists must have this many partitions.
func (l *Log) CreateTopic(ctx context.Context, topic string, partitions int) error {
	count, err := toUint32("a number of partitions", partitions)
	if err != nil {
		return err
	}
	return l.runWithTexts(ctx, func(log *C.rangeio_log, texts *cStrings) func(errorOut) status {
		topic := texts.add("the topic", topic)
		return func(e errorOut) status { return C.rangeio_log_create_topic(log, topic, count, e) }
	})
}

// GrowTopic raises a topic's number of partitions. Keys then move, so their old and new messages have no order.
func (l *Log) GrowTopic(ctx context.Context, topic string, partitions int) error {
	count, err := toUint32("a number of partitions", partitions)
	if err != nil {
		return err
	}
	return l.runWithTexts(ctx, func(log *C.rangeio_log, texts *cStrings) func(errorOut) status {
		topic := texts.add("the topic", topic)
		return func(e errorOut) status { return C.rangeio_log_grow_topic(log, topic, count, e) }
	})
}

// Trim deletes the messages before each cursor, read or not.
func (l *Log) Trim(ctx context.Context, topic string, cursors []Cursor) error {
	list, count, err := nativeCursors(cursors)
	if err != nil {
		return err
	}
	return l.runWithTexts(ctx, func(log *C.rangeio_log, texts *cStrings) func(errorOut) status {
		topic := texts.add("the topic", topic)
		return func(e errorOut) status { return C.rangeio_log_trim(log, topic, list, count, e) }
	})
}

// CreateSubscription creates a subscription at the topic's oldest messages. Cursors that exist stay as they are.
func (l *Log) CreateSubscription(ctx context.Context, subscription, topic string) error {
	return l.runWithTexts(ctx, func(log *C.rangeio_log, texts *cStrings) func(errorOut) status {
		subscription, topic := texts.add("the subscription", subscription), texts.add("the topic", topic)
		return func(e errorOut) status { return C.rangeio_log_create_subscription(log, subscription, topic, e) }
	})
}

// Status gives each partition's committed cursor, head and backlog. The topic may be "" once the subscription has a
// cursor.
func (l *Log) Status(ctx context.Context, subscription, topic string) ([]PartitionStatus, error) {
	var list *C.rangeio_statuses
	err := l.runWithTexts(ctx, func(log *C.rangeio_log, texts *cStrings) func(errorOut) status {
		subscription, topic := texts.add("the subscription", subscription), texts.optional("the topic", topic)
		return func(e errorOut) status { return C.rangeio_log_status(log, subscription, topic, &list, e) }
	})
	return takeStatuses(list), err
}

// Commit moves a subscription's cursors, forwards or back, without a subscriber. The topic is as for [Log.Status].
func (l *Log) Commit(ctx context.Context, subscription, topic string, cursors []Cursor) error {
	list, count, err := nativeCursors(cursors)
	if err != nil {
		return err
	}
	return l.runWithTexts(ctx, func(log *C.rangeio_log, texts *cStrings) func(errorOut) status {
		subscription, topic := texts.add("the subscription", subscription), texts.optional("the topic", topic)
		return func(e errorOut) status { return C.rangeio_log_commit(log, subscription, topic, list, count, e) }
	})
}

// Close waits for the log's running calls, and frees it. It may be called again, and always returns nil.
func (l *Log) Close() error {
	l.handle.shut(func() {})
	return nil
}

func (l *Log) runWithTexts(ctx context.Context, prepare func(*C.rangeio_log, *cStrings) func(errorOut) status) error {
	return l.run(ctx, func(log *C.rangeio_log) error {
		return callWithTexts(func(texts *cStrings) func(errorOut) status { return prepare(log, texts) })
	})
}
