package rangeio

// #include <rangeio.h>
import "C"

import (
	"context"
	"strconv"
	"time"
)

// AllPartitions makes [Subscriber.Seek] move in every partition that the subscriber reads.
const AllPartitions = C.RANGEIO_ALL_PARTITIONS

// SeekTarget is where a subscriber goes on. [Subscriber.Seek] refuses its zero value.
type SeekTarget struct{ text string }

// SeekBeginning is the oldest message that is still held.
func SeekBeginning() SeekTarget { return SeekTarget{"beginning"} }

// SeekEnd is behind the newest message.
func SeekEnd() SeekTarget { return SeekTarget{"end"} }

// SeekOffset is this offset.
func SeekOffset(offset int64) SeekTarget { return SeekTarget{strconv.FormatInt(offset, 10)} }

// SeekTime is the first message published at or after this time, or the end if there is none.
func SeekTime(at time.Time) SeekTarget { return SeekTarget{at.UTC().Format(time.RFC3339Nano)} }

// String gives the target as a value of the option "from".
func (t SeekTarget) String() string { return t.text }

// Seek goes on at target in one partition, or in [AllPartitions]. It commits nothing.
func (s *Subscriber) Seek(ctx context.Context, partition int, target SeekTarget) error {
	return s.run(ctx, func(subscriber *C.rangeio_subscriber) error {
		return callWithTexts(func(texts *cStrings) func(errorOut) status {
			target := texts.add("the target", target.text)
			return func(e errorOut) status {
				return C.rangeio_subscriber_seek(subscriber, C.int64_t(partition), target, e)
			}
		})
	})
}
