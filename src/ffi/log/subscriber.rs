//! Subscribers, and exports through them.

use std::ffi::{c_char, c_void};
use std::mem::MaybeUninit;
use std::time::Duration;

use super::cursors::{CursorFields, CursorsHandle, StatusesHandle, cursors_at};
use super::message::{BatchHandle, TimeFields};
use super::{LogHandle, LogOptionsHandle, log_of, options_of};
use crate::ffi::arrow::{ArrowArray, ArrowSchema, export_batch, export_schema};
use crate::ffi::call::{ErrorOut, free, produce, produce_or_end, required, run};
use crate::ffi::cancel::{CancelCheck, closure_of};
use crate::ffi::damage::Damage;
use crate::ffi::error::{RANGEIO_TIMEOUT, Status};
use crate::ffi::text::{Text, owned};
use rangeio_avro::{Error, Result};
use rangeio_log::{Exported, Next, Subscriber};

/// For rangeio_subscriber_seek: every partition that the subscriber reads.
pub const RANGEIO_ALL_PARTITIONS: i64 = -1;

/// Reads one subscription, in order per partition. Any threads may use it at once.
///
/// Its cursors move only when it is told to commit. An error hands over nothing and moves nothing, so the call
/// can be tried again.
pub struct SubscriberHandle(Subscriber);

/// What one export added to its folder.
#[repr(C)]
pub struct ExportedFields {
    pub files: u64,
    pub messages: u64,
}

fn subscriber_of(subscriber: Option<&SubscriberHandle>) -> Result<&Subscriber> {
    Ok(&required(subscriber, "the subscriber")?.0)
}

/// A subscriber that starts at the subscription's committed cursors.
#[unsafe(no_mangle)]
pub extern "C" fn rangeio_subscriber_open(
    log: Option<&LogHandle>,
    subscription: Text<'_>,
    options: Option<&LogOptionsHandle>,
    subscriber: Option<&mut MaybeUninit<Box<SubscriberHandle>>>,
    error: ErrorOut<'_>,
) -> Status {
    produce(subscriber, error, || {
        let subscription = subscription.required("the subscription")?;
        Ok(Box::new(SubscriberHandle(log_of(log)?.subscriber(subscription, &options_of(options))?)))
    })
}

/// A view of the same subscriber, as rangeio_log_with_cancel makes one of a log. The subscriber stays usable, and
/// keeps its partitions until it and all its views are freed.
///
/// A cancelled read hands over nothing, and a cancelled seek moves nothing. A cancelled commit may or may not have
/// taken effect. A cancelled export keeps its finished files, and moves the subscriber back to where they end.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rangeio_subscriber_with_cancel(
    subscriber: Option<&SubscriberHandle>,
    is_cancelled: CancelCheck,
    context: *mut c_void,
    view: Option<&mut MaybeUninit<Box<SubscriberHandle>>>,
    error: ErrorOut<'_>,
) -> Status {
    produce(view, error, || {
        // SAFETY: the header asks for a context that outlives the view.
        let is_cancelled = unsafe { closure_of(is_cancelled, context) }?;
        Ok(Box::new(SubscriberHandle(subscriber_of(subscriber)?.with_cancel(is_cancelled))))
    })
}

/// The next batch, of at least one message. It waits up to `timeout_ms` for the first, or for ever if that is
/// negative, and then returns RANGEIO_TIMEOUT. RANGEIO_END means that the head or the `limit` was reached, or
/// that the subscriber was drained.
#[unsafe(no_mangle)]
pub extern "C" fn rangeio_subscriber_next(
    subscriber: Option<&SubscriberHandle>,
    timeout_ms: i64,
    batch: Option<&mut MaybeUninit<Box<BatchHandle>>>,
    error: ErrorOut<'_>,
) -> Status {
    within(timeout_ms, batch, error, |timeout| {
        subscriber_of(subscriber)?.next(timeout)?.try_map(|all| Ok(BatchHandle::of(all)))
    })
}

fn within<T>(
    timeout_ms: i64,
    output: Option<&mut MaybeUninit<T>>,
    error: ErrorOut<'_>,
    work: impl FnOnce(Duration) -> Result<Next<T>>,
) -> Status {
    let mut has_timed_out = false;
    let status = produce_or_end(output, error, || {
        let next = work(timeout_ms.try_into().map_or(Duration::MAX, Duration::from_millis))?;
        has_timed_out = matches!(next, Next::Timeout);
        Ok(if let Next::Messages(made) = next { Some(made) } else { None })
    });
    if has_timed_out { RANGEIO_TIMEOUT } else { status }
}

/// As rangeio_subscriber_next, but the messages are decoded into an Arrow batch, which the caller releases. It needs
/// the option decode. A batch ends before a message that cannot be decoded, and the next call fails there, so a commit
/// never passes it. With on_damage=skip, a batch may have no rows.
#[unsafe(no_mangle)]
pub extern "C" fn rangeio_subscriber_next_batch(
    subscriber: Option<&SubscriberHandle>,
    timeout_ms: i64,
    batch: Option<&mut MaybeUninit<ArrowArray>>,
    error: ErrorOut<'_>,
) -> Status {
    within(timeout_ms, batch, error, |timeout| {
        subscriber_of(subscriber)?.next_batch(timeout)?.try_map(|rows| export_batch(rows, None))
    })
}

/// The schema of all of those batches, which the caller releases. If only messages can tell it, this waits for some as
/// rangeio_subscriber_next does, and hands none over.
#[unsafe(no_mangle)]
pub extern "C" fn rangeio_subscriber_arrow_schema(
    subscriber: Option<&SubscriberHandle>,
    timeout_ms: i64,
    schema: Option<&mut MaybeUninit<ArrowSchema>>,
    error: ErrorOut<'_>,
) -> Status {
    within(timeout_ms, schema, error, |timeout| {
        let found = subscriber_of(subscriber)?.arrow_schema(timeout)?;
        found.map_or(Next::Timeout, Next::Messages).try_map(|schema| export_schema(&schema))
    })
}

/// Takes the oldest report of a message that on_damage=skip has passed over, or gives RANGEIO_END. `start` is its
/// offset, and the path of its cause is TOPIC/PARTITION.
#[unsafe(no_mangle)]
pub extern "C" fn rangeio_subscriber_take_damage(
    subscriber: Option<&SubscriberHandle>,
    damage: Option<&mut MaybeUninit<Damage>>,
    error: ErrorOut<'_>,
) -> Status {
    produce_or_end(damage, error, || Ok(subscriber_of(subscriber)?.take_damage().map(Damage::from)))
}

/// Each partition's cursor after all that rangeio_subscriber_next has returned.
#[unsafe(no_mangle)]
pub extern "C" fn rangeio_subscriber_positions(
    subscriber: Option<&SubscriberHandle>,
    cursors: Option<&mut MaybeUninit<Box<CursorsHandle>>>,
    error: ErrorOut<'_>,
) -> Status {
    produce(cursors, error, || Ok(CursorsHandle::of(subscriber_of(subscriber)?.positions())))
}

/// Text that names the topic as it has been read. Store it with positions that you keep yourself, and give it to
/// the next subscriber as the option `history`. Free it with rangeio_text_free.
#[unsafe(no_mangle)]
pub extern "C" fn rangeio_subscriber_history(
    subscriber: Option<&SubscriberHandle>,
    text: Option<&mut MaybeUninit<*mut c_char>>,
    error: ErrorOut<'_>,
) -> Status {
    produce(text, error, || Ok(owned(&subscriber_of(subscriber)?.history())))
}

/// Commits all that rangeio_subscriber_next has returned.
#[unsafe(no_mangle)]
pub extern "C" fn rangeio_subscriber_commit(subscriber: Option<&SubscriberHandle>, error: ErrorOut<'_>) -> Status {
    run(error, || subscriber_of(subscriber)?.commit())
}

/// Commits cursors up to which this subscriber has read. Other partitions stay as they are.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rangeio_subscriber_commit_cursors(
    subscriber: Option<&SubscriberHandle>,
    cursors: *const CursorFields,
    count: usize,
    error: ErrorOut<'_>,
) -> Status {
    // SAFETY: the caller passes `count` cursors.
    run(error, || subscriber_of(subscriber)?.commit_cursors(&unsafe { cursors_at(cursors, count) }?))
}

/// Goes on at `target` in one partition, or in RANGEIO_ALL_PARTITIONS. It commits nothing.
/// The target is "beginning", "end", an offset such as "42", or a time such as "2026-01-31T12:00:00Z".
#[unsafe(no_mangle)]
pub extern "C" fn rangeio_subscriber_seek(
    subscriber: Option<&SubscriberHandle>,
    partition: i64,
    target: Text<'_>,
    error: ErrorOut<'_>,
) -> Status {
    run(error, || {
        let one = || u32::try_from(partition).map_err(|_| Error::argument(format!("{partition} is not a partition")));
        let partition = (partition != RANGEIO_ALL_PARTITIONS).then(one).transpose()?;
        subscriber_of(subscriber)?.seek(partition, target.required("the target")?.parse()?)
    })
}

/// How far each partition has been read, with its head and backlog as they are now.
#[unsafe(no_mangle)]
pub extern "C" fn rangeio_subscriber_status(
    subscriber: Option<&SubscriberHandle>,
    statuses: Option<&mut MaybeUninit<Box<StatusesHandle>>>,
    error: ErrorOut<'_>,
) -> Status {
    produce(statuses, error, || subscriber_of(subscriber)?.status().map(StatusesHandle::of))
}

/// The publish time up to which every partition has been read, or RANGEIO_END while that is not known.
/// It advances while partitions are idle, never passes the clock, and goes back only with a seek.
#[unsafe(no_mangle)]
pub extern "C" fn rangeio_subscriber_watermark(
    subscriber: Option<&SubscriberHandle>,
    watermark: Option<&mut MaybeUninit<TimeFields>>,
    error: ErrorOut<'_>,
) -> Status {
    produce_or_end(watermark, error, || Ok(subscriber_of(subscriber)?.watermark().map(Into::into)))
}

/// Writes messages to Avro files in a local folder, and commits after each file, until reading ends. After a
/// crash or an error at any point, the next export to the folder goes on where its files end. Nothing else may
/// read from or commit for the subscriber meanwhile.
#[unsafe(no_mangle)]
pub extern "C" fn rangeio_subscriber_export(
    subscriber: Option<&SubscriberHandle>,
    folder: Text<'_>,
    options: Option<&LogOptionsHandle>,
    exported: Option<&mut MaybeUninit<ExportedFields>>,
    error: ErrorOut<'_>,
) -> Status {
    produce(exported, error, || {
        let Exported { files, messages, .. } =
            subscriber_of(subscriber)?.export(folder.required("the folder")?, &options_of(options))?;
        Ok(ExportedFields { files, messages })
    })
}

/// Makes waiting and later reads return RANGEIO_END, and an export finish its file. Commit afterwards.
#[unsafe(no_mangle)]
pub extern "C" fn rangeio_subscriber_drain(subscriber: Option<&SubscriberHandle>, error: ErrorOut<'_>) -> Status {
    run(error, || subscriber_of(subscriber).map(Subscriber::drain))
}

/// Makes waiting and later reads and exports fail. Committing still works.
#[unsafe(no_mangle)]
pub extern "C" fn rangeio_subscriber_cancel(subscriber: Option<&SubscriberHandle>, error: ErrorOut<'_>) -> Status {
    run(error, || subscriber_of(subscriber).map(Subscriber::cancel))
}

/// Frees a subscriber. It commits nothing.
#[unsafe(no_mangle)]
pub extern "C" fn rangeio_subscriber_free(subscriber: Option<Box<SubscriberHandle>>) {
    free(subscriber);
}
