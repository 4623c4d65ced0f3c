//! Messages that expire unread, of which the server says nothing.

use rangeio::ErrorKind::OutOfRange;
use rangeio::log::{Message, SeekTarget};

use super::server::shared;
use crate::bench::*;

#[test]
fn reading_fails_when_all_that_was_left_expires() {
    for follow in ["false", "true"] {
        let bench = shared().bench();
        bench.create(1).publish(numbered(0..10));
        let subscriber = bench.subscriber(&[("follow", follow)]);
        bench.trim(at(0, 10));
        for _ in 0..2 {
            refused(subscriber.next(PATIENCE), OutOfRange, "offsets 0 to 9 have been deleted");
        }
        subscriber.seek(None, SeekTarget::Beginning).unwrap();
        subscriber.commit().unwrap();
        assert_eq!(bench.cursors(), [10]);
    }
}

#[test]
fn what_was_fetched_before_it_expired_is_handed_over_first() {
    let bench = shared().bench();
    bench.create(1).publish((0..8).map(|_| Message::new(vec![0; 1_000_000])));
    let subscriber = bench.subscriber(&[("buffer_bytes", "1"), ("batch_messages", "1")]);
    batch_of(&subscriber);
    bench.trim(at(0, 8));
    let (rest, ending) = until_stopped(&subscriber);
    refused(ending, OutOfRange, "offsets 4 to 7 have been deleted");
    assert_eq!(Vec::from_iter(rest.iter().map(|received| received.offset)), [1, 2, 3]);
}

#[test]
fn messages_that_expire_after_they_were_read_are_no_fault() {
    let bench = shared().bench();
    bench.create(1).publish(numbered(0..10));
    let subscriber = bench.subscriber(&[("follow", "true")]);
    at_least(10, &subscriber);
    bench.trim(at(0, 10));
    assert_eq!(subscriber.status().unwrap()[0].start, 10);
    bench.publish(numbered(10..11));
    assert_eq!(numbers(&batch_of(&subscriber)), [10]);
}
