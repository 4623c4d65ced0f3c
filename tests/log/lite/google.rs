//! Google's own client proves the server, reads what we publish, and publishes what we read.

use std::collections::BTreeMap;
use std::time::{Duration, UNIX_EPOCH};

use rangeio::log::Message;

use super::server::{java, shared};
use crate::bench::*;

fn peer(arguments: &[&str], input: &str) -> String {
    let run = Run::of(java("lite.Peer").arg(shared().port.to_string()).args(arguments), input.as_bytes());
    String::from_utf8(run.ends(0, "").0.stdout).unwrap()
}

/// As the peer takes and prints it.
fn line(message: &Message) -> String {
    let hex = |bytes: &Vec<u8>| format!("<{}>", bytes.iter().map(|byte| format!("{byte:02x}")).collect::<String>());
    let since = message.event_time.map(|time| time.duration_since(UNIX_EPOCH).unwrap());
    let time = since.map_or("-".to_owned(), |since| format!("{}.{:09}", since.as_secs(), since.subsec_nanos()));
    let attributes = message
        .attributes
        .iter()
        .map(|(name, values)| format!(" {name}={}", values.iter().map(hex).collect::<String>()));
    format!("{} {} {time}{}", hex(&message.key), hex(message.data.as_ref().unwrap()), attributes.collect::<String>())
}

#[test]
fn the_server_serves_googles_client_and_is_strict() {
    peer(&["prove"], "");
}

#[test]
fn both_clients_understand_each_other_and_route_alike() {
    let (ours, theirs) = (shared().bench(), shared().bench());
    let mut messages: Vec<_> =
        numbered(0..60).zip(0..).map(|(message, key)| message.with_key(format!("key-{key}"))).collect();
    let full = Message::new([255, 0])
        .with_key([200, 0])
        .with_attribute("tag", "b")
        .with_attribute("tag", "")
        .with_attribute("z", [128]);
    messages.extend([full.with_event_time(UNIX_EPOCH + Duration::new(1, 2)), Message::new("").with_key("empty")]);
    ours.create(7).publish(messages.clone());

    let input: String = messages.iter().map(|message| line(message) + "\n").collect();
    let printed = peer(&["exchange", &ours.subscription, "62", &theirs.create(7).topic], &input);
    let read_by_google: BTreeMap<String, u32> = printed
        .lines()
        .map(|line| line.splitn(3, ' ').collect::<Vec<_>>())
        .map(|parts| (parts[2].to_owned(), parts[0].parse().unwrap()))
        .collect();
    let read_by_us: BTreeMap<String, u32> =
        theirs.read(&[]).iter().map(|read| (line(&read.message), read.partition)).collect();
    assert_eq!(read_by_google, read_by_us);
    assert!(read_by_us.into_keys().eq(sorted(messages.iter().map(line).collect())));
    assert_eq!(ours.cursors(), ours.heads());
}
