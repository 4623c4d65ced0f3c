//! What a fetcher gives a subscriber.

use crate::cursor::Cursor;
use crate::message::Received;

pub(crate) enum Event {
    Message(Received),
    /// No message is left before this cursor, though the last one may have been further back.
    #[cfg_attr(not(feature = "kafka"), allow(dead_code))]
    Reached(Cursor),
}

impl Event {
    /// Where reading is once the event has been dealt with.
    pub(crate) fn cursor(&self) -> Cursor {
        match self {
            Self::Message(received) => received.next_cursor(),
            Self::Reached(cursor) => *cursor,
        }
    }
}
