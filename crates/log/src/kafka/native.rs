//! The parts of librdkafka that the `rdkafka` crate leaves out, or passes on without their details.

use std::ffi::{CStr, CString, c_char, c_void};
use std::ptr::{self, NonNull};
use std::time::Duration;

use rdkafka::bindings::*;
use rdkafka::client::Client;
use rdkafka::error::RDKafkaErrorCode as Code;
use rdkafka::{ClientContext, TopicPartitionList};

use super::wait::Wait;
use crate::cursor::Cursor;

type Outcome<T> = Result<T, Code>;

pub(super) struct Queue(NonNull<rd_kafka_queue_t>);

// SAFETY: librdkafka's queues have their own lock.
unsafe impl Send for Queue {}

/// An answer, a record or an error from a queue.
struct Event(NonNull<rd_kafka_event_t>);

/// What a consumer's queue held, with its record if it has one.
pub(super) struct Polled(Event, *const rd_kafka_message_t);

// SAFETY: an event belongs to whoever took it from its queue.
unsafe impl Send for Polled {}

pub(super) enum Fetched<'a> {
    Record(Record<'a>),
    /// Also the end of a partition.
    PartitionError {
        code: Code,
        partition: i32,
        offset: i64,
        reason: String,
    },
    FatalError(String),
    /// librdkafka would ask for the same answer again and again.
    AnswerTooLarge,
    Other,
}

pub(super) struct Record<'a>(&'a rd_kafka_message_t);

impl Queue {
    /// # Safety
    /// The queue, and all that is taken from it, must be dropped before the client.
    pub(super) unsafe fn of_consumer<C: ClientContext>(client: &Client<C>) -> Option<Self> {
        // SAFETY: the client is alive.
        NonNull::new(unsafe { rd_kafka_queue_get_consumer(client.native_ptr()) }).map(Self)
    }

    pub(super) fn take(&self, wait: Duration) -> Option<Polled> {
        self.poll(wait).map(|event| {
            // SAFETY: the event is alive. It gives its message once, and null if it has none.
            let message = unsafe { rd_kafka_event_message_next(event.0.as_ptr()) };
            Polled(event, message)
        })
    }

    fn poll(&self, wait: Duration) -> Option<Event> {
        let millis = if wait.is_zero() { 0 } else { wait.as_millis().clamp(1, i32::MAX as u128) as i32 };
        // SAFETY: the queue is alive, and the event becomes ours.
        NonNull::new(unsafe { rd_kafka_queue_poll(self.0.as_ptr(), millis) }).map(Event)
    }
}

impl Drop for Queue {
    fn drop(&mut self) {
        // SAFETY: this gives up our one reference.
        unsafe { rd_kafka_queue_destroy(self.0.as_ptr()) }
    }
}

impl Polled {
    /// Of its key and value.
    pub(super) fn size(&self) -> usize {
        // SAFETY: the event is alive and owns the message.
        unsafe { self.1.as_ref() }.map_or(0, |message| message.key_len + message.len)
    }

    pub(super) fn fetched(&self) -> Fetched<'_> {
        let event = self.0.0.as_ptr();
        // SAFETY: the event is alive and owns the message and the text. The partition is a copy for us to free.
        unsafe {
            match rd_kafka_event_type(event) {
                RD_KAFKA_EVENT_FETCH => self.1.as_ref().map_or(Fetched::Other, |message| match check(message.err) {
                    Ok(()) => Fetched::Record(Record(message)),
                    Err(code) => Fetched::FatalError(code.to_string()),
                }),
                RD_KAFKA_EVENT_ERROR => {
                    let (code, reason) = (rd_kafka_event_error(event).into(), text(rd_kafka_event_error_string(event)));
                    match NonNull::new(rd_kafka_event_topic_partition(event)) {
                        Some(place) => {
                            let (partition, offset) = (place.as_ref().partition, place.as_ref().offset);
                            rd_kafka_topic_partition_destroy(place.as_ptr());
                            Fetched::PartitionError { code, partition, offset, reason }
                        }
                        None if rd_kafka_event_error_is_fatal(event) != 0 => Fetched::FatalError(reason),
                        None if reason.contains("receive.message.max.bytes") => Fetched::AnswerTooLarge,
                        None => Fetched::Other,
                    }
                }
                _ => Fetched::Other,
            }
        }
    }
}

impl Drop for Event {
    fn drop(&mut self) {
        // SAFETY: the event is ours, and nothing borrows from it any more.
        unsafe { rd_kafka_event_destroy(self.0.as_ptr()) }
    }
}

impl<'a> Record<'a> {
    pub(super) fn place(&self) -> (i32, i64) {
        (self.0.partition, self.0.offset)
    }

    pub(super) fn key(&self) -> Option<&'a [u8]> {
        // SAFETY: the message holds that many bytes.
        unsafe { bytes(self.0.key, self.0.key_len) }
    }

    pub(super) fn value(&self) -> Option<&'a [u8]> {
        // SAFETY: the message holds that many bytes.
        unsafe { bytes(self.0.payload, self.0.len) }
    }

    /// -1 if it has none.
    pub(super) fn millis(&self) -> i64 {
        // SAFETY: the message is alive, and the timestamp's type is optional.
        unsafe { rd_kafka_message_timestamp(self.0, ptr::null_mut()) }
    }

    pub(super) fn for_each_header(&self, mut visit: impl FnMut(&str, Option<&'a [u8]>)) -> Outcome<()> {
        let (mut headers, mut name, mut value, mut size) = (ptr::null_mut(), ptr::null(), ptr::null(), 0);
        // SAFETY: the message owns its headers, and they own their names and values.
        unsafe {
            match check(rd_kafka_message_headers(self.0, &mut headers)) {
                Err(Code::NoEnt) => return Ok(()),
                other => other?,
            }
            for index in 0..rd_kafka_header_cnt(headers) {
                check(rd_kafka_header_get_all(headers, index, &mut name, &mut value, &mut size))?;
                visit(&CStr::from_ptr(name).to_string_lossy(), bytes(value, size));
            }
        }
        Ok(())
    }
}

/// Sends what is lingering. The crate's own flush would also serve callbacks, in steps of 100 ms.
pub(super) fn hurry<C: ClientContext>(producer: &Client<C>) {
    // SAFETY: the client is alive.
    unsafe { rd_kafka_flush(producer.native_ptr(), 2) };
}

/// A commit on its way. Unlike the crate's, it can be waited for in steps, and fails if any one partition does.
pub(super) struct Commit(Queue);

impl Commit {
    /// # Safety
    /// The commit must be dropped before the client.
    pub(super) unsafe fn send<C: ClientContext>(client: &Client<C>, offsets: &TopicPartitionList) -> Outcome<Self> {
        // SAFETY: the client is alive, and librdkafka copies the list.
        unsafe {
            let queue = Queue(NonNull::new(rd_kafka_queue_new(client.native_ptr())).ok_or(Code::Fail)?);
            check(rd_kafka_commit_queue(client.native_ptr(), offsets.ptr(), queue.0.as_ptr(), None, ptr::null_mut()))?;
            Ok(Self(queue))
        }
    }

    pub(super) fn answer(&self, wait: Duration) -> Option<Outcome<()>> {
        // SAFETY: the event is alive, and owns its list.
        self.0.poll(wait).map(|event| unsafe {
            check(rd_kafka_event_error(event.0.as_ptr()))?;
            partitions(rd_kafka_event_topic_partition_list(event.0.as_ptr())).iter().try_for_each(|at| check(at.err))
        })
    }
}

/// The names of all consumer groups.
pub(super) fn groups<C: ClientContext>(client: &Client<C>, wait: Wait<'_>) -> Outcome<Vec<String>> {
    // SAFETY: the event owns all of the answer, and each array has the length that comes with it.
    unsafe {
        let send = |client, queue| {
            rd_kafka_ListConsumerGroups(client, ptr::null(), queue);
            Ok(())
        };
        ask(client, wait, send, |event| {
            let answer = NonNull::new(rd_kafka_event_ListConsumerGroups_result(event).cast_mut()).ok_or(Code::Fail)?;
            let (mut failed, mut listed) = (0, 0);
            // Each broker lists its own groups, and one that failed leaves a gap.
            let errors = rd_kafka_ListConsumerGroups_result_errors(answer.as_ptr(), &mut failed);
            (0..failed).try_for_each(|index| check_error(*errors.add(index)))?;
            let groups = rd_kafka_ListConsumerGroups_result_valid(answer.as_ptr(), &mut listed);
            Ok((0..listed).map(|index| text(rd_kafka_ConsumerGroupListing_group_id(*groups.add(index)))).collect())
        })
    }
}

/// A consumer group's offsets, each with its topic.
pub(super) fn cursors_of_group<C: ClientContext>(
    client: &Client<C>,
    group: &str,
    wait: Wait<'_>,
) -> Outcome<Vec<(String, Cursor)>> {
    let group = CString::new(group).map_err(|_| Code::InvalidArgument)?;
    // SAFETY: librdkafka copies the request, and the event owns all of the answer.
    unsafe {
        let send = |client, queue| {
            let mut request = rd_kafka_ListConsumerGroupOffsets_new(group.as_ptr(), ptr::null());
            rd_kafka_ListConsumerGroupOffsets(client, &mut request, 1, ptr::null(), queue);
            rd_kafka_ListConsumerGroupOffsets_destroy(request);
            Ok(())
        };
        ask(client, wait, send, |event| {
            let answer =
                NonNull::new(rd_kafka_event_ListConsumerGroupOffsets_result(event).cast_mut()).ok_or(Code::Fail)?;
            let group = only(|count| rd_kafka_ListConsumerGroupOffsets_result_groups(answer.as_ptr(), count))?;
            check_error(rd_kafka_group_result_error(group))?;
            let committed = partitions(rd_kafka_group_result_partitions(group)).iter().filter(|at| at.offset >= 0);
            let cursor =
                |at: &rd_kafka_topic_partition_t| Cursor { partition: at.partition as u32, offset: at.offset as u64 };
            Ok(committed.map(|at| (text(at.topic), cursor(at))).collect())
        })
    }
}

/// All zeros from brokers before Kafka 2.8.
pub(super) type TopicId = u128;

/// A request for a topic's id on its way. It is a plain request for metadata, which any reader may make.
pub(super) struct IdRequest(Queue);

impl IdRequest {
    /// # Safety
    /// The request must be dropped before the client.
    pub(super) unsafe fn send<C: ClientContext>(client: &Client<C>, topic: &str) -> Outcome<Self> {
        let topic = CString::new(topic).map_err(|_| Code::InvalidArgument)?;
        // SAFETY: the client is alive, and librdkafka copies the request.
        unsafe {
            let queue = Queue(NonNull::new(rd_kafka_queue_new(client.native_ptr())).ok_or(Code::Fail)?);
            let topics = rd_kafka_TopicCollection_of_topic_names([topic.as_ptr()].as_mut_ptr(), 1);
            rd_kafka_DescribeTopics(client.native_ptr(), topics, ptr::null(), queue.0.as_ptr());
            rd_kafka_TopicCollection_destroy(topics);
            Ok(Self(queue))
        }
    }

    pub(super) fn answer(&self, wait: Duration) -> Option<Outcome<TopicId>> {
        // SAFETY: the event is alive, and owns all of the answer.
        self.0.poll(wait).map(|event| unsafe {
            check(rd_kafka_event_error(event.0.as_ptr()))?;
            let answer = rd_kafka_event_DescribeTopics_result(event.0.as_ptr());
            let answer = NonNull::new(answer.cast_mut()).ok_or(Code::Fail)?;
            let topic = only(|count| rd_kafka_DescribeTopics_result_topics(answer.as_ptr(), count))?;
            check_error(rd_kafka_TopicDescription_error(topic))?;
            let id = rd_kafka_TopicDescription_topic_id(topic);
            let (high, low) = (rd_kafka_Uuid_most_significant_bits(id), rd_kafka_Uuid_least_significant_bits(id));
            Ok(u128::from(high as u64) << 64 | u128::from(low as u64))
        })
    }
}

pub(super) fn topic_id<C: ClientContext>(client: &Client<C>, topic: &str, wait: Wait<'_>) -> Outcome<TopicId> {
    // SAFETY: the client outlives this call, and so the request.
    let request = unsafe { IdRequest::send(client, topic) }?;
    wait.poll(|step| request.answer(step)).unwrap_or(Err(Code::OperationTimedOut))
}

/// Sends a request with a queue of its own, so that an answer that comes too late is dropped.
fn ask<C: ClientContext, T>(
    client: &Client<C>,
    wait: Wait<'_>,
    send: impl FnOnce(*mut rd_kafka_t, *mut rd_kafka_queue_t) -> Outcome<()>,
    read: impl FnOnce(*mut rd_kafka_event_t) -> Outcome<T>,
) -> Outcome<T> {
    // SAFETY: the client outlives this call, and so the queue.
    let queue = Queue(NonNull::new(unsafe { rd_kafka_queue_new(client.native_ptr()) }).ok_or(Code::Fail)?);
    send(client.native_ptr(), queue.0.as_ptr())?;
    let event = wait.poll(|step| queue.poll(step)).ok_or(Code::OperationTimedOut)?;
    // SAFETY: the event is alive.
    check(unsafe { rd_kafka_event_error(event.0.as_ptr()) })?;
    read(event.0.as_ptr())
}

fn check(error: rd_kafka_resp_err_t) -> Outcome<()> {
    match error.into() {
        Code::NoError => Ok(()),
        code => Err(code),
    }
}

unsafe fn check_error(error: *const rd_kafka_error_t) -> Outcome<()> {
    // SAFETY: the caller passes null or a live error.
    if error.is_null() { Ok(()) } else { check(unsafe { rd_kafka_error_code(error) }) }
}

/// The one element of an array that `list` returns and counts.
unsafe fn only<T>(list: impl FnOnce(&mut usize) -> *mut *const T) -> Outcome<*const T> {
    let mut count = 0;
    let array = list(&mut count);
    // SAFETY: the array has `count` elements.
    if count == 1 { Ok(unsafe { *array }) } else { Err(Code::BadMessage) }
}

unsafe fn partitions<'a>(list: *const rd_kafka_topic_partition_list_t) -> &'a [rd_kafka_topic_partition_t] {
    // SAFETY: the caller passes null or a list that lives for 'a.
    match unsafe { list.as_ref() } {
        // SAFETY: a list has `cnt` elements.
        Some(list) if list.cnt > 0 => unsafe { std::slice::from_raw_parts(list.elems, list.cnt as usize) },
        _ => &[],
    }
}

unsafe fn bytes<'a>(start: *const c_void, size: usize) -> Option<&'a [u8]> {
    // SAFETY: the caller passes null or `size` bytes that live for 'a.
    (!start.is_null()).then(|| unsafe { std::slice::from_raw_parts(start.cast(), size) })
}

unsafe fn text(start: *const c_char) -> String {
    // SAFETY: the caller passes a string that ends in NUL.
    unsafe { CStr::from_ptr(start) }.to_string_lossy().into_owned()
}
