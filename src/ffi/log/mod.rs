//! The partitioned log: opening it, its options, and its topics and subscriptions.

mod cursors;
mod message;
mod publisher;
mod subscriber;

use std::ffi::c_void;
use std::mem::MaybeUninit;

use self::cursors::{CursorFields, StatusesHandle, cursors_at};
use super::call::{ErrorOut, free, produce, required, run};
use super::cancel::{CancelCheck, closure_of};
use super::error::Status;
use super::options::set_option;
use super::text::Text;
use rangeio_avro::Result;
use rangeio_log::{Log, Options};

/// Options for a log, a publisher, a subscriber, an import or an export. Each call copies them, and refuses
/// those that it would ignore. No other call may use them during a set.
pub struct LogOptionsHandle(Options);

/// Topics with numbered partitions, and subscriptions with a cursor per partition. Any threads may use it at
/// once. Its publishers and subscribers may outlive it.
pub struct LogHandle(Log);

fn options_of(options: Option<&LogOptionsHandle>) -> Options {
    options.map(|handle| handle.0.clone()).unwrap_or_default()
}

fn log_of(log: Option<&LogHandle>) -> Result<&Log> {
    Ok(&required(log, "the log")?.0)
}

/// New options, each at its default.
#[unsafe(no_mangle)]
pub extern "C" fn rangeio_log_options_new() -> Box<LogOptionsHandle> {
    Box::new(LogOptionsHandle(Options::new()))
}

/// Sets one option. An unknown key or a bad value is an error that names it.
#[unsafe(no_mangle)]
pub extern "C" fn rangeio_log_options_set(
    options: Option<&mut LogOptionsHandle>,
    key: Text<'_>,
    value: Text<'_>,
    error: ErrorOut<'_>,
) -> Status {
    set_option(options, key, value, error, |options, key, value| options.0.set(key, value))
}

/// Frees options.
#[unsafe(no_mangle)]
pub extern "C" fn rangeio_log_options_free(options: Option<Box<LogOptionsHandle>>) {
    free(options);
}

/// The log in a file, at kafka://HOST:PORT[,HOST:PORT...] or at pubsublite://[HOST:PORT]. Nothing is touched
/// until it is needed. Here and in the log's other calls, `options` may be NULL.
#[unsafe(no_mangle)]
pub extern "C" fn rangeio_log_open(
    address: Text<'_>,
    options: Option<&LogOptionsHandle>,
    log: Option<&mut MaybeUninit<Box<LogHandle>>>,
    error: ErrorOut<'_>,
) -> Status {
    produce(log, error, || Ok(Box::new(LogHandle(Log::open(address.required("the address")?, &options_of(options))?))))
}

/// A view: another handle to the same log, whose calls can be cancelled. Free it with rangeio_log_free, before or after
/// `log`. `context` is passed to `is_cancelled`, and must stay valid until then.
/// A view of a view has only its own check.
///
/// A cancelled call may or may not have taken effect, a trim perhaps in part, and is safe to repeat. On Kafka and
/// Pub/Sub Lite, a request that was already sent may take effect after the call has returned. Other handles are not
/// affected, and publishers and subscribers that a view opens do not keep its check.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rangeio_log_with_cancel(
    log: Option<&LogHandle>,
    is_cancelled: CancelCheck,
    context: *mut c_void,
    view: Option<&mut MaybeUninit<Box<LogHandle>>>,
    error: ErrorOut<'_>,
) -> Status {
    produce(view, error, || {
        // SAFETY: the header asks for a context that outlives the view.
        let is_cancelled = unsafe { closure_of(is_cancelled, context) }?;
        Ok(Box::new(LogHandle(log_of(log)?.with_cancel(is_cancelled))))
    })
}

/// Creates a topic, and an embedded log's file with it. One that exists must have this many partitions.
#[unsafe(no_mangle)]
pub extern "C" fn rangeio_log_create_topic(
    log: Option<&LogHandle>,
    topic: Text<'_>,
    partitions: u32,
    error: ErrorOut<'_>,
) -> Status {
    run(error, || log_of(log)?.create_topic(topic.required("the topic")?, partitions))
}

/// Raises a topic's number of partitions. Keys then move, so their old and new messages have no order.
#[unsafe(no_mangle)]
pub extern "C" fn rangeio_log_grow_topic(
    log: Option<&LogHandle>,
    topic: Text<'_>,
    partitions: u32,
    error: ErrorOut<'_>,
) -> Status {
    run(error, || log_of(log)?.grow_topic(topic.required("the topic")?, partitions))
}

/// Deletes the messages before each cursor, read or not.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rangeio_log_trim(
    log: Option<&LogHandle>,
    topic: Text<'_>,
    cursors: *const CursorFields,
    count: usize,
    error: ErrorOut<'_>,
) -> Status {
    // SAFETY: the caller passes `count` cursors.
    run(error, || log_of(log)?.trim(topic.required("the topic")?, &unsafe { cursors_at(cursors, count) }?))
}

/// Creates a subscription at the topic's oldest messages. Cursors that exist stay as they are.
#[unsafe(no_mangle)]
pub extern "C" fn rangeio_log_create_subscription(
    log: Option<&LogHandle>,
    subscription: Text<'_>,
    topic: Text<'_>,
    error: ErrorOut<'_>,
) -> Status {
    run(error, || {
        log_of(log)?.create_subscription(subscription.required("the subscription")?, topic.required("the topic")?)
    })
}

/// Each partition's committed cursor, head and backlog. `topic` may be NULL once the subscription has a cursor.
#[unsafe(no_mangle)]
pub extern "C" fn rangeio_log_status(
    log: Option<&LogHandle>,
    subscription: Text<'_>,
    topic: Text<'_>,
    statuses: Option<&mut MaybeUninit<Box<StatusesHandle>>>,
    error: ErrorOut<'_>,
) -> Status {
    produce(statuses, error, || {
        log_of(log)?
            .status(subscription.required("the subscription")?, topic.optional("the topic")?)
            .map(StatusesHandle::of)
    })
}

/// How many partitions a subscription's topic has. `topic` is as for rangeio_log_status, which asks more of a service.
#[unsafe(no_mangle)]
pub extern "C" fn rangeio_log_partition_count(
    log: Option<&LogHandle>,
    subscription: Text<'_>,
    topic: Text<'_>,
    count: Option<&mut MaybeUninit<u32>>,
    error: ErrorOut<'_>,
) -> Status {
    produce(count, error, || {
        log_of(log)?.partition_count(subscription.required("the subscription")?, topic.optional("the topic")?)
    })
}

/// Moves a subscription's cursors, forwards or back, without a subscriber. `topic` is as for rangeio_log_status.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rangeio_log_commit(
    log: Option<&LogHandle>,
    subscription: Text<'_>,
    topic: Text<'_>,
    cursors: *const CursorFields,
    count: usize,
    error: ErrorOut<'_>,
) -> Status {
    run(error, || {
        // SAFETY: the caller passes `count` cursors.
        let cursors = unsafe { cursors_at(cursors, count) }?;
        log_of(log)?.commit(subscription.required("the subscription")?, topic.optional("the topic")?, &cursors)
    })
}

/// Frees a log.
#[unsafe(no_mangle)]
pub extern "C" fn rangeio_log_free(log: Option<Box<LogHandle>>) {
    free(log);
}
