//! A broker that is absent, refuses a message, or is killed and restarted.

use std::net::TcpListener;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::time::Duration;

use rangeio::ErrorKind::*;
use rangeio::log::{Log, Message, Next};

use super::broker::{Broker, shared};
use crate::bench::*;
use crate::exporting::exported_numbers;
use crate::importing::rows;

#[test]
fn an_absent_or_silent_broker_is_an_error_within_the_timeout() {
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    for (port, words) in
        [(free_port(), "Connection refused"), (silent.local_addr().unwrap().port(), "no broker answered in time")]
    {
        let address = format!("kafka://127.0.0.1:{port}");
        let log = Log::open(&address, &options(&[("request_timeout", "0.5")])).unwrap();
        let outcomes = [
            log.create_topic("t", 1),
            log.publisher("t", &options(&[])).map(drop),
            log.subscriber("s", &options(&[])).map(drop),
            log.commit("s", Some("t"), &[at(0, 0)]),
        ];
        for outcome in outcomes {
            let error = refused(outcome, Io, words);
            assert!(error.is_retryable() && error.to_string().starts_with(&address), "{error}");
        }
    }
}

#[test]
fn a_message_that_the_broker_refuses_fails_the_publisher_and_nothing_overtakes_it() {
    let bench = shared().bench();
    let publisher = bench.create(1).publisher(&[("max_message_bytes", "8MiB"), ("batch_delay", "900")]);
    publisher.publish_all(&[Message::new("before"), Message::new(vec![0; 5 << 20])]).unwrap();
    drop(publisher.publish(&Message::new("after")));
    refused(publisher.flush(), Limit, "raise the topic's max.message.bytes");
    refused(publisher.publish(&Message::new("later")), Limit, "max.message.bytes");
    drop(publisher);
    assert_eq!(texts(&bench.read(&[])), ["before"]);
}

#[test]
fn a_message_with_more_headers_than_can_be_read_is_refused() {
    let bench = shared().bench();
    let mut message = Message::new("");
    message.attributes.insert("a".into(), vec![Vec::new(); 99_991]);
    refused(bench.create(1).publisher(&[]).publish(&message), Limit, "99991 attribute values");
    message.attributes.get_mut("a").unwrap().pop();
    bench.publish([message.clone()]);
    assert!(bench.read(&[])[0].message == message);
}

/// One test, because it needs a broker of its own.
#[test]
fn a_restart_loses_and_repeats_nothing_and_a_long_outage_is_an_error() {
    let broker = Broker::start();
    let (bench, files) = (broker.bench(), broker.bench());
    let patient = Log::open(&broker.address(), &options(&[("request_timeout", "120")])).unwrap();
    let hasty = Log::open(&broker.address(), &options(&[("request_timeout", "2")])).unwrap();
    let follow = options(&[("follow", "true")]);
    let publisher = patient.publisher(&bench.create(3).topic, &options(&[("buffer_bytes", "100KB")])).unwrap();
    let subscriber = patient.subscriber(&bench.subscription, &follow).unwrap();
    let (hasty_publisher, hasty_subscriber) =
        (hasty.publisher("warm-up", &options(&[])).unwrap(), hasty.subscriber("warm-up", &follow).unwrap());

    std::fs::write(files.create(2).path("a.avro"), rows(0..6_000).bytes).unwrap();
    let export =
        "export SUBSCRIPTION out --follow --limit 6000 --batch-messages 50 --file-bytes 20KB --request-timeout 120";
    let import = "import a.avro TOPIC --format json --columns id --buffer-bytes 1KB --request-timeout 120";
    let mut commands = [export, import].map(|line| files.command(line).spawn().unwrap());

    let is_done = AtomicBool::new(false);
    let (sent, mut read) = std::thread::scope(|scope| {
        let writing = scope.spawn(|| {
            let messages = numbered(0..u64::MAX).take_while(|_| !is_done.load(SeqCst));
            let sent = messages.map(|message| publisher.publish(&message).unwrap()).count();
            publisher.flush().map(|()| sent).unwrap()
        });
        let reading = scope.spawn(|| {
            let mut read = Vec::new();
            while !is_done.load(SeqCst) {
                if let Next::Messages(batch) = subscriber.next(Duration::from_millis(50)).unwrap() {
                    read.extend(batch);
                    subscriber.commit().unwrap();
                }
            }
            read
        });
        eventually("traffic", || publisher.acknowledged() > 2_000 && files.cursors().iter().any(|&cursor| cursor > 0));
        broker.order("kill");
        let were_running = commands.iter_mut().all(|command| command.try_wait().unwrap().is_none());
        hasty_publisher.publish(&Message::new("")).unwrap();
        let outcomes = [hasty_publisher.flush(), hasty_subscriber.next(PATIENCE).map(drop), hasty_subscriber.commit()];
        let before = publisher.acknowledged();
        broker.order("start");
        eventually("traffic again", || publisher.acknowledged() > before + 2_000);
        is_done.store(true, SeqCst);
        assert!(were_running);
        for outcome in outcomes {
            assert!(refused(outcome, Io, "no broker answered in time").is_retryable());
        }
        (writing.join().unwrap(), reading.join().unwrap())
    });

    read.extend(at_least(sent - read.len(), &subscriber));
    assert!(sorted(numbers(&read)).into_iter().eq(0..sent as u64));
    assert_eq!(bench.heads().iter().sum::<u64>(), sent as u64);
    for partition in 0..3 {
        let own: Vec<_> = read.iter().filter(|received| received.partition == partition).cloned().collect();
        assert!(numbers(&own).is_sorted());
    }
    for command in commands {
        assert_eq!(Run(command.wait_with_output().unwrap()).ok()[0]["messages"], 6_000);
    }
    assert_eq!(sorted(exported_numbers(&files.path("out"))), Vec::from_iter(0..6_000));
}
