//! Publishers, and imports through them.

use std::ffi::c_void;
use std::mem::MaybeUninit;

use super::message::MessageFields;
use super::{LogHandle, LogOptionsHandle, log_of, options_of};
use crate::ffi::call::{ErrorOut, array, free, produce, required, run};
use crate::ffi::cancel::{CancelCheck, closure_of};
use crate::ffi::error::Status;
use crate::ffi::reader::{ReaderHandle, state_of};
use crate::ffi::text::Text;
use rangeio_avro::{Error, Result};
use rangeio_log::Publisher;

/// Writes to one topic, in batches, in order per partition. Any threads may use it at once.
///
/// A message is safe once rangeio_publisher_flush has returned. After a message is lost, every call fails with
/// the cause.
pub struct PublisherHandle(Publisher);

fn publisher_of(publisher: Option<&PublisherHandle>) -> Result<&Publisher> {
    Ok(&required(publisher, "the publisher")?.0)
}

/// A publisher to a topic that exists.
#[unsafe(no_mangle)]
pub extern "C" fn rangeio_publisher_open(
    log: Option<&LogHandle>,
    topic: Text<'_>,
    options: Option<&LogOptionsHandle>,
    publisher: Option<&mut MaybeUninit<Box<PublisherHandle>>>,
    error: ErrorOut<'_>,
) -> Status {
    produce(publisher, error, || {
        Ok(Box::new(PublisherHandle(log_of(log)?.publisher(topic.required("the topic")?, &options_of(options))?)))
    })
}

/// A view of the same publisher, as rangeio_log_with_cancel makes one of a log. The publisher stays usable.
///
/// A publish or flush asks `is_cancelled` only if it has to wait. A publish that the check cancels has queued nothing.
/// One that has queued its first message queues the rest too, beyond `buffer_bytes` if need be, and succeeds. After a
/// cancelled flush or import, queued messages are still sent. To end an import's wait for its files, cancel the reader.
///
/// Only freeing the last of a publisher and its views flushes. If that is a view, its check can cancel the flush, and
/// messages that were not acknowledged may or may not be in the log.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rangeio_publisher_with_cancel(
    publisher: Option<&PublisherHandle>,
    is_cancelled: CancelCheck,
    context: *mut c_void,
    view: Option<&mut MaybeUninit<Box<PublisherHandle>>>,
    error: ErrorOut<'_>,
) -> Status {
    produce(view, error, || {
        // SAFETY: the header asks for a context that outlives the view.
        let is_cancelled = unsafe { closure_of(is_cancelled, context) }?;
        Ok(Box::new(PublisherHandle(publisher_of(publisher)?.with_cancel(is_cancelled))))
    })
}

/// Queues messages in order, and waits while `buffer_bytes` are unacknowledged. If one is too large or
/// malformed, none is queued, and the publisher stays usable.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rangeio_publisher_publish(
    publisher: Option<&PublisherHandle>,
    messages: *const MessageFields,
    count: usize,
    error: ErrorOut<'_>,
) -> Status {
    run(error, || {
        let copy = |(index, fields): (u64, &MessageFields)| {
            // SAFETY: the header asks for pointers that match their sizes.
            unsafe { fields.to_message() }
                .map_err(|error: Error| if count > 1 { error.in_record(index) } else { error })
        };
        // SAFETY: the caller passes `count` messages.
        let messages = (0..).zip(unsafe { array(messages, count, "the list of messages") }?);
        publisher_of(publisher)?.publish_all(&messages.map(copy).collect::<Result<Vec<_>>>()?)
    })
}

/// Returns once every message queued before the call has been acknowledged.
#[unsafe(no_mangle)]
pub extern "C" fn rangeio_publisher_flush(publisher: Option<&PublisherHandle>, error: ErrorOut<'_>) -> Status {
    run(error, || publisher_of(publisher)?.flush())
}

/// How many messages have been acknowledged.
#[unsafe(no_mangle)]
pub extern "C" fn rangeio_publisher_acknowledged(
    publisher: Option<&PublisherHandle>,
    messages: Option<&mut MaybeUninit<u64>>,
    error: ErrorOut<'_>,
) -> Status {
    produce(messages, error, || Ok(publisher_of(publisher)?.acknowledged()))
}

/// Publishes each record of a reader that has not been read from, flushes, and stores how many there were.
/// Ids are the same on every run, so an interrupted import is simply run again.
#[unsafe(no_mangle)]
pub extern "C" fn rangeio_publisher_import(
    publisher: Option<&PublisherHandle>,
    reader: Option<&ReaderHandle>,
    options: Option<&LogOptionsHandle>,
    records: Option<&mut MaybeUninit<u64>>,
    error: ErrorOut<'_>,
) -> Status {
    produce(records, error, || publisher_of(publisher)?.import(state_of(reader)?.reader_mut(), &options_of(options)))
}

/// Makes waiting and later calls fail. Messages that were not acknowledged may or may not be in the log.
#[unsafe(no_mangle)]
pub extern "C" fn rangeio_publisher_cancel(publisher: Option<&PublisherHandle>, error: ErrorOut<'_>) -> Status {
    run(error, || publisher_of(publisher).map(Publisher::cancel))
}

/// Flushes a publisher that has not failed or been cancelled, and frees it. Only rangeio_publisher_flush
/// reports a failure.
#[unsafe(no_mangle)]
pub extern "C" fn rangeio_publisher_free(publisher: Option<Box<PublisherHandle>>) {
    free(publisher);
}
