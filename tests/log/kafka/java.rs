//! Kafka's own Java client reads what we write, and the reverse.

use std::process::Command;
use std::time::{Duration, UNIX_EPOCH};

use rangeio::log::Message;

use super::broker::{jars, shared};
use crate::bench::*;

#[test]
fn both_clients_understand_each_other() {
    let [ours, odd, keyed] = [(); 3].map(|()| shared().bench());
    let mut headed = Message::new([255, 0]).with_key("k").with_event_time(UNIX_EPOCH + Duration::new(1, 2));
    headed.attributes = [("bare".into(), vec![]), ("tag".into(), vec!["b".into(), vec![], "a".into()])].into();
    let messages = [headed, null_message(), Message::default()];
    ours.create(1).publish([Message::new("committed")].into_iter().chain(messages.clone()));
    ours.log.commit(&ours.subscription, None, &[at(0, 1)]).unwrap();
    let stamps: Vec<_> =
        ours.read(&[]).iter().map(|read| read.publish_time.duration_since(UNIX_EPOCH).unwrap().as_millis()).collect();

    let mut peer = Command::new("java");
    peer.args(["-XX:TieredStopAtLevel=1", "-Dorg.slf4j.simpleLogger.defaultLogLevel=error", "-cp"])
        .arg(jars().join("*"));
    peer.args([concat!(env!("CARGO_MANIFEST_DIR"), "/tests/kafka/Peer.java"), &format!("127.0.0.1:{}", shared().port)]);
    peer.args([&ours.topic, &ours.subscription, &odd.create(1).topic, &keyed.create(7).topic]);
    let printed = String::from_utf8(Run::of(&mut peer, b"").ends(0, "").0.stdout).unwrap();

    // The last header is "CAEQAg==": one second and two nanoseconds.
    let event_time = "x-goog-pubsublite-event-time-timestamp-proto=<4341455141673d3d>";
    let expected = [
        format!("{} <6b> <ff00> bare=null tag=<62> tag=<> tag=<61> {event_time}", stamps[0]),
        format!("{} null null", stamps[1]),
        format!("{} null <>", stamps[2]),
    ];
    assert_eq!(
        (printed.lines().collect::<Vec<_>>(), ours.cursors()),
        (expected.iter().map(String::as_str).collect(), vec![4])
    );

    // An aborted record and two transactions' markers take offsets too.
    eventually("the commit's markers", || odd.heads() == [6] && keyed.heads().iter().sum::<u64>() == 57);
    let subscriber = odd.subscriber(&[]);
    let read = rest_of(&subscriber);
    assert_eq!(read.iter().map(|received| received.message.clone()).collect::<Vec<_>>(), messages);
    assert_eq!((read[0].offset, read[0].publish_time), (2, UNIX_EPOCH + Duration::from_millis(1_700_000_000_123)));
    subscriber.commit().unwrap();
    assert_eq!(odd.log.status(&odd.subscription, None).unwrap()[0].backlog, 0);

    let publisher = keyed.publisher(&[]);
    (0..50).for_each(|key| publisher.publish(&Message::new("ours").with_key(format!("key-{key}"))).unwrap());
    publisher.flush().unwrap();
    let read = keyed.read(&[]);
    let routes = |writer| {
        sorted(
            read.iter().filter(|read| text(read) == writer).map(|read| (&read.message.key, read.partition)).collect(),
        )
    };
    assert_eq!((routes("ours"), routes("java").len()), (routes("java"), 50));
}
