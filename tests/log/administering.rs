//! `list`, `seek`, `delete`, and reading without a subscription.

use rangeio::ErrorKind::*;
use rangeio::log::Message;
use serde_json::{Value, json};

use crate::bench::*;

on_each_backend!(lag_follows_a_seek, deleting_needs_consent, a_topic_is_read_without_a_subscription);

fn listed(bench: &Bench) -> Option<Value> {
    let location = if bench.is_lite() { "projects/7/locations/us-east1-b" } else { "" };
    // Other tests change their topics on the same server meanwhile.
    let run =
        std::iter::repeat_with(|| bench.run(&format!("list {location}"))).take(20).find(|run| run.0.status.success());
    run.unwrap().ok().into_iter().find(|line| line["topic"] == *bench.topic)
}

fn lag_follows_a_seek(bench: &Bench) {
    bench.create(2).publish(numbered(0..10).map(|message| message.with_key(key_for(1))));
    let lag = || listed(bench).unwrap()["subscriptions"].clone();
    let line = listed(bench).unwrap();
    assert_eq!([&line["partitions"], &line["messages"]], [2, 10]);
    assert_eq!(line["bytes"].is_u64(), !bench.address.contains("://"));
    assert_eq!(lag(), json!([{"name": bench.subscription, "lag": 10}]));

    assert_eq!(bench.run("seek SUBSCRIPTION 7 --partitions 1").ok()[1]["backlog"], 3);
    assert_eq!((lag()[0]["lag"].clone(), numbers(&bench.read(&[]))), (json!(3), vec![7, 8, 9]));
    for (target, cursors) in
        [("end", [0, 10]), ("2001-01-01T00:00:00Z", [0, 0]), ("end", [0, 10]), ("beginning", [0, 0])]
    {
        bench.run(&format!("seek SUBSCRIPTION {target}")).ok();
        assert_eq!(bench.cursors(), cursors);
    }
    bench.run("seek SUBSCRIPTION 7").ends(2, "partitions");
    bench.run("seek SUBSCRIPTION 11 --partitions 1").ends(1, "11");
    assert_eq!(bench.cursors(), [0, 0]);
}

fn deleting_needs_consent(bench: &Bench) {
    bench.create(1).publish(numbered(0..3));
    for line in ["delete TOPIC", "delete --subscription SUBSCRIPTION"] {
        bench.run(line).ends(2, "add --yes");
    }
    assert_eq!(bench.read(&[]).len(), 3);
    bench.run("delete --subscription SUBSCRIPTION --yes").ok();
    refused(bench.log.status(&bench.subscription, None), NotFound, "does not exist");
    bench.run("delete --subscription SUBSCRIPTION --yes").ends(1, "does not exist");
    assert_eq!(listed(bench).unwrap()["messages"], 3);
    bench.run("delete TOPIC --yes").ok();
    eventually("the topic to go", || listed(bench).is_none());
    bench.run("delete TOPIC --yes").ends(1, "does not exist");
}

fn a_topic_is_read_without_a_subscription(bench: &Bench) {
    bench.create(1).publish(numbered(0..5));
    if bench.is_lite() {
        bench.run("read --topic TOPIC").ends(1, "only through a subscription");
        return;
    }
    let run = bench.run("read --topic TOPIC --from 2 --limit 2");
    assert_eq!(run.messages(), "");
    assert_eq!(Vec::from_iter(run.ok().iter().map(|line| line["data"].clone())), ["2", "3"]);
    assert_eq!(listed(bench).unwrap()["subscriptions"].as_array().unwrap().len(), 1);
    bench.run("read --topic TOPIC --commit").ends(2, "SUBSCRIPTION");
    bench.run("read --topic TOPIC --deduplicate").ends(2, "needs a subscription");
}

#[test]
fn handles_of_a_deleted_topic_never_reach_its_successor() {
    let bench = Bench::embedded();
    bench.create(1).publish([with_id("a", "old")]);
    let (publisher, subscriber) =
        (bench.publisher(&[]), bench.subscriber(&[("follow", "true"), ("deduplicate", "true")]));
    batch_of(&subscriber);
    bench.run("delete --subscription SUBSCRIPTION --yes").ends(1, "another reader");
    bench.run("delete TOPIC --yes").ok();
    bench.create(1);
    refused(publisher.publish(&Message::new("late")).and_then(|()| publisher.flush()), NotFound, "deleted");
    refused(subscriber.commit(), NotFound, "deleted");
    refused(subscriber.next(PATIENCE), NotFound, "deleted");
    assert_eq!((bench.heads(), bench.cursors()), (vec![0], vec![0]));
    let file = rusqlite::Connection::open(&bench.address).unwrap();
    assert_eq!(file.query_row("SELECT count(*) FROM sightings", [], |row| row.get(0)), Ok(0));
}
