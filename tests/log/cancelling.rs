//! Views whose calls can be cancelled: a cancel ends every wait, loses nothing and leaves the handles usable.

use std::sync::atomic::{AtomicU32, Ordering::SeqCst};
use std::thread;
use std::time::{Duration, Instant};

use rangeio::ErrorKind::Cancelled;
use rangeio::log::{Log, Message, Publisher, SeekTarget, Subscriber};

use crate::bench::*;
use crate::exporting::exported_numbers;

on_each_backend!(
    calls_that_are_cancelled_at_any_point_can_be_repeated,
    a_cancelled_read_leaves_the_subscriber_usable,
    a_cancelled_publish_queues_all_or_nothing,
);

/// Far beyond `PATIENCE`, so that only a cancel ends a wait.
const NO_TIMEOUT: (&str, &str) = ("request_timeout", "600");

/// Says no so many times, and then yes.
fn after_asking(times: u32) -> impl Fn() -> bool + Send + Sync {
    let (asked, caller) = (AtomicU32::new(0), thread::current().id());
    move || {
        assert_eq!(thread::current().id(), caller);
        asked.fetch_add(1, SeqCst) >= times
    }
}

fn soon() -> impl Fn() -> bool + Send + Sync {
    let deadline = Instant::now() + Duration::from_millis(600);
    move || Instant::now() >= deadline
}

/// Cancels the call later and later, until it succeeds.
#[track_caller]
fn until_done<T>(mut call: impl FnMut(u32) -> rangeio::Result<T>) -> T {
    refused(call(0), Cancelled, "cancelled");
    let mut times = 1;
    loop {
        match call(times) {
            Ok(value) => return value,
            outcome => drop(refused(outcome, Cancelled, "cancelled")),
        }
        times += times.div_ceil(2);
    }
}

#[track_caller]
fn is_cancelled<T>(call: impl FnOnce() -> rangeio::Result<T>) {
    let began = Instant::now();
    refused(call(), Cancelled, "cancelled");
    assert!(began.elapsed() < PATIENCE);
}

fn calls_that_are_cancelled_at_any_point_can_be_repeated(bench: &Bench) {
    let Bench { topic, subscription, .. } = bench;
    let log = |times| bench.log.with_cancel(after_asking(times));
    until_done(|times| log(times).create_topic(topic, 1));
    until_done(|times| log(times).grow_topic(topic, 2));
    until_done(|times| log(times).create_subscription(subscription, topic));
    let publisher = until_done(|times| log(times).publisher(topic, &options(&[("add_uuids", "true")])));
    publisher.publish_all(&Vec::from_iter(numbered(0..20))).unwrap();
    publisher.flush().unwrap();

    let reading = options(&[("deduplicate", "true"), ("batch_messages", "4")]);
    let subscriber = until_done(|times| log(times).subscriber(subscription, &reading));
    let view = |times| subscriber.with_cancel(after_asking(times));
    until_done(|times| view(times).seek(None, SeekTarget::Beginning));
    until_done(|times| view(times).export(bench.path("out"), &options(&[("file_bytes", "2KB")])));
    assert_eq!(sorted(exported_numbers(&bench.path("out"))), Vec::from_iter(0..20));
    assert_eq!(bench.cursors(), [10, 10]);
    drop(subscriber);

    until_done(|times| log(times).commit(subscription, None, &[at(0, 3)]));
    assert_eq!(until_done(|times| log(times).status(subscription, None))[0].cursor, 3);
    if !bench.is_lite() {
        until_done(|times| log(times).trim(topic, &[at(0, 3)]));
        assert_eq!(bench.log.status(subscription, None).unwrap()[0].start, 3);
    }
}

#[test]
fn a_cancelled_export_or_copy_does_not_use_up_the_limit() {
    for is_copy in [false, true] {
        let (bench, other) = (Bench::embedded(), Bench::embedded());
        bench.create(1).publish(numbered(0..30));
        let subscriber = bench.subscriber(&[("limit", "20"), ("batch_messages", "2")]);
        let view = |times| subscriber.with_cancel(after_asking(times));
        if is_copy {
            let publisher = other.create(1).publisher(&[]);
            until_done(|times| view(times).copy_to(&publisher, &options(&[])));
        } else {
            until_done(|times| view(times).export(bench.path("out"), &options(&[])));
        }
        assert_eq!(bench.cursors(), [20]);
    }
}

fn a_cancelled_read_leaves_the_subscriber_usable(bench: &Bench) {
    let subscriber = bench.create(1).subscriber(&[("follow", "true")]);
    is_cancelled(|| subscriber.with_cancel(soon()).next(Duration::MAX));
    bench.publish(numbered(0..3));
    assert_eq!(numbers(&at_least(3, &subscriber)), [0, 1, 2]);
}

fn a_cancelled_publish_queues_all_or_nothing(bench: &Bench) {
    let publisher = bench.create(1).publisher(&[("buffer_bytes", "1"), ("batch_delay", "600")]);
    let cancelled = publisher.with_cancel(|| true);
    cancelled.publish_all(&Vec::from_iter(numbered(0..50))).unwrap();
    let refusal = cancelled.publish_all(&Vec::from_iter(numbered(50..100))).err();
    assert!(refusal.iter().all(|error| error.kind() == Cancelled));
    // The last handle flushes, whichever it is.
    let last = publisher.with_cancel(|| false);
    drop((publisher, cancelled));
    drop(last);
    assert_eq!(numbers(&bench.read(&[])), Vec::from_iter(0..if refusal.is_some() { 50 } else { 100 }));
}

fn each_call_of_a_log_is_cancelled(log: &Log, Bench { topic, subscription, .. }: &Bench) {
    let view = || log.with_cancel(soon());
    is_cancelled(|| view().create_topic(topic, 1));
    is_cancelled(|| view().grow_topic(topic, 2));
    is_cancelled(|| view().trim(topic, &[at(0, 0)]));
    is_cancelled(|| view().create_subscription(subscription, topic));
    is_cancelled(|| view().partition_count(subscription, None));
    is_cancelled(|| view().status(subscription, Some(topic)));
    is_cancelled(|| view().commit(subscription, None, &[at(0, 0)]));
    is_cancelled(|| view().publisher(topic, &options(&[])));
    is_cancelled(|| view().subscriber(subscription, &options(&[])));
}

/// A publisher with room for one message, and a subscriber that has read two.
fn handles(log: &Log, bench: &Bench) -> (Publisher, Subscriber) {
    bench.create(1).publish(numbered(0..2));
    let subscriber = log.subscriber(&bench.subscription, &options(&[("follow", "true")])).unwrap();
    at_least(2, &subscriber);
    (log.publisher(&bench.topic, &options(&[("buffer_bytes", "1")])).unwrap(), subscriber)
}

fn each_write_is_cancelled(publisher: &Publisher, subscriber: &Subscriber, bench: &Bench) {
    publisher.publish(&Message::new("2")).unwrap();
    is_cancelled(|| publisher.with_cancel(soon()).publish(&Message::new("refused")));
    is_cancelled(|| publisher.with_cancel(soon()).flush());
    let trips = rangeio::Source::new(concat!(env!("CARGO_MANIFEST_DIR"), "/examples/trips.avro"), &Default::default());
    is_cancelled(|| publisher.with_cancel(soon()).import(&mut trips?.reader()?, &options(&[])));
    is_cancelled(|| subscriber.with_cancel(soon()).commit());
    is_cancelled(|| subscriber.with_cancel(soon()).copy_to(publisher, &options(&[])));
    is_cancelled(|| subscriber.with_cancel(soon()).export(bench.path("out"), &options(&[])));
}

fn nothing_was_lost(publisher: &Publisher, subscriber: &Subscriber, bench: &Bench) {
    publisher.flush().unwrap();
    assert_eq!(numbers(&at_least(1, subscriber)), [2]);
    subscriber.commit().unwrap();
    assert_eq!((bench.cursors(), bench.heads()), (vec![3], vec![3]));
}

fn locked(bench: &Bench, how: &str) -> rusqlite::Connection {
    let other = rusqlite::Connection::open(&bench.address).unwrap();
    other.execute_batch(how).unwrap();
    other
}

#[test]
fn a_cancel_ends_each_call_on_a_locked_file() {
    let bench = Bench::embedded();
    let other = locked(bench.create(1), "PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE");
    let log = open(&bench.address, &[NO_TIMEOUT]);
    each_call_of_a_log_is_cancelled(&log, &bench);
    drop(other);
    assert_eq!(log.partition_count(&bench.subscription, None).unwrap(), 1);
}

#[test]
fn a_cancel_ends_each_wait_for_another_writer() {
    let bench = Bench::embedded();
    let (publisher, subscriber) = handles(&open(&bench.address, &[NO_TIMEOUT]), &bench);
    let other = locked(&bench, "BEGIN IMMEDIATE");
    each_write_is_cancelled(&publisher, &subscriber, &bench);
    thread::scope(|scope| {
        let (began, has_begun) = std::sync::mpsc::channel();
        let patient = subscriber.with_cancel(move || began.send(()).is_err());
        let waiting = scope.spawn(move || patient.commit());
        // By then it holds the subscriber's connection.
        has_begun.iter().take(10).for_each(drop);
        is_cancelled(|| subscriber.with_cancel(soon()).commit());
        is_cancelled(|| subscriber.with_cancel(soon()).seek(None, SeekTarget::Beginning));
        is_cancelled(|| subscriber.with_cancel(soon()).status());
        drop(other);
        waiting.join().unwrap().unwrap();
    });
    nothing_was_lost(&publisher, &subscriber, &bench);
}

#[test]
fn a_cancel_ends_the_flush_of_a_publisher_that_is_dropped() {
    let bench = Bench::embedded();
    let log = open(&bench.create(1).address, &[NO_TIMEOUT]);
    let view = log.publisher(&bench.topic, &options(&[])).unwrap().with_cancel(soon());
    let _other = locked(&bench, "BEGIN IMMEDIATE");
    view.publish(&Message::new("given up")).unwrap();
    let began = Instant::now();
    drop(view);
    assert!(began.elapsed() < PATIENCE);
}

#[cfg(any(feature = "kafka", feature = "pubsublite"))]
fn a_silent_server_is_given_up(scheme: &str) {
    // The system accepts the connections, and nobody answers them.
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let bench = Bench::at(Some(format!("{scheme}://{}", listener.local_addr().unwrap())));
    each_call_of_a_log_is_cancelled(&open(&bench.address, &[NO_TIMEOUT]), &bench);
}

#[cfg(feature = "kafka")]
#[test]
fn a_cancel_ends_each_call_to_a_silent_kafka_broker() {
    a_silent_server_is_given_up("kafka");
}

#[cfg(feature = "kafka")]
#[test]
fn a_cancel_ends_each_wait_for_a_kafka_broker_that_stops_answering() {
    // Its controller would otherwise take it out of the cluster after the pause.
    let broker = crate::kafka::broker::Broker::start_with(&["broker.session.timeout.ms=600000"]);
    let (bench, other) = (broker.bench(), broker.bench());
    let log = open(&bench.address, &[NO_TIMEOUT]);
    let ((publisher, subscriber), (closed_publisher, closed_subscriber)) =
        (handles(&log, &bench), handles(&log, &other));

    // The pause may catch a commit before it is sent, or on its way.
    let is_paused = std::sync::Arc::new(std::sync::atomic::AtomicBool::new(false));
    thread::scope(|scope| {
        for subscriber in [&subscriber, &closed_subscriber] {
            let is_paused = is_paused.clone();
            let view = subscriber.with_cancel(move || is_paused.load(SeqCst));
            let commits = std::iter::repeat_with(move || view.commit_cursors(&[at(0, 1)]));
            scope.spawn(|| is_cancelled(|| commits.collect::<rangeio::Result<()>>()));
        }
        eventually("commits", || (bench.cursors(), other.cursors()) == (vec![1], vec![1]));
        broker.order("pause");
        thread::sleep(Duration::from_millis(100));
        is_paused.store(true, SeqCst);
    });
    each_write_is_cancelled(&publisher, &subscriber, &bench);
    is_cancelled(|| subscriber.with_cancel(soon()).seek(None, SeekTarget::Beginning));
    is_cancelled(|| subscriber.with_cancel(soon()).status());
    is_cancelled(move || {
        let last = closed_publisher.with_cancel(soon());
        drop((closed_subscriber, closed_publisher));
        last.publish(&Message::new("given up")).and_then(|()| last.flush())
    });
    broker.order("resume");
    nothing_was_lost(&publisher, &subscriber, &bench);
}

#[cfg(feature = "pubsublite")]
mod stopped_lite {
    use std::io::{Read, Write};
    use std::net::{TcpListener, TcpStream};
    use std::sync::{Arc, RwLock};

    use super::*;

    #[test]
    fn a_cancel_ends_each_call_to_a_silent_server() {
        a_silent_server_is_given_up("pubsublite");
    }

    /// The address of a proxy for the test server. It passes nothing on while `pause` is locked for writing.
    fn proxy(pause: Arc<RwLock<()>>) -> String {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = format!("pubsublite://{}", listener.local_addr().unwrap());
        thread::spawn(move || {
            for client in listener.incoming().map(Result::unwrap) {
                let server = TcpStream::connect(("127.0.0.1", crate::lite::server::shared().port)).unwrap();
                for (mut from, mut to) in [(client.try_clone().unwrap(), server.try_clone().unwrap()), (server, client)]
                {
                    let (pause, mut bytes) = (pause.clone(), [0; 4096]);
                    thread::spawn(move || {
                        while let Ok(count @ 1..) = from.read(&mut bytes) {
                            drop(pause.read());
                            drop(to.write_all(&bytes[..count]));
                        }
                    });
                }
            }
        });
        address
    }

    #[test]
    fn a_cancel_ends_each_wait_for_a_server_that_stops_answering() {
        let (bench, pause) = (crate::lite::server::shared().bench(), Arc::default());
        let (publisher, subscriber) = handles(&open(&proxy(Arc::clone(&pause)), &[NO_TIMEOUT]), &bench);
        let paused = pause.write();
        each_write_is_cancelled(&publisher, &subscriber, &bench);
        is_cancelled(|| subscriber.with_cancel(soon()).seek(None, SeekTarget::Beginning));
        is_cancelled(|| subscriber.with_cancel(soon()).status());
        drop(paused);
        nothing_was_lost(&publisher, &subscriber, &bench);
    }
}
