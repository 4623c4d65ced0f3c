//! The typed methods of the log's options.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use rangeio::ErrorKind::InvalidArgument;
use rangeio::log::{IdSource, Message, Next, Options, Routing, SeekTarget};

use crate::bench::{Bench, refused};

fn offsets(bench: &Bench, options: &Options) -> Vec<u64> {
    let subscriber = bench.log.subscriber(&bench.subscription, options).unwrap();
    let mut offsets = Vec::new();
    while let Next::Messages(batch) = subscriber.next(Duration::MAX).unwrap() {
        offsets.extend(batch.iter().map(|received| received.offset));
    }
    offsets
}

#[test]
fn typed_methods_take_effect() {
    let bench = Bench::embedded();
    let publisher = bench.create(2).log.publisher(&bench.topic, &Options::new().routing(Routing::Crc32)).unwrap();
    // The key's CRC-32 is odd.
    ["x", "y", "x"].iter().for_each(|data| publisher.publish(&Message::new(*data).with_key("a")).unwrap());
    publisher.flush().unwrap();

    let from = |target| offsets(&bench, &Options::new().partitions([1]).from(target));
    assert_eq!(from(SeekTarget::Offset(1)), [1, 2]);
    assert_eq!(from(SeekTarget::Time(UNIX_EPOCH - Duration::from_secs(1 << 40))), [0, 1, 2]);
    assert_eq!(
        [from(SeekTarget::Time(SystemTime::now() + Duration::from_secs(60))), from(SeekTarget::End)],
        [[0; 0]; 2]
    );
    assert_eq!(offsets(&bench, &Options::new().partitions(0..1)), [0; 0]);
    let deduplicating = Options::new().deduplicate(true).id_source(IdSource::Data).window(Duration::MAX);
    assert_eq!(offsets(&bench, &deduplicating), [0, 1]);
}

#[test]
fn a_value_out_of_range_fails_where_the_options_are_used() {
    let bench = Bench::embedded();
    let open = |options: Options| bench.create(1).log.subscriber(&bench.subscription, &options);
    refused(open(Options::new().limit(0)), InvalidArgument, "option limit");
    refused(open(Options::new().partitions([])), InvalidArgument, "option partitions");
    open(Options::new().limit(0).limit(1)).unwrap();

    let misplaced = Options::new().kafka_setting("sasl.password=hunter", "");
    assert!(!format!("{misplaced:?}").contains("hunter"));
    refused(rangeio::log::Log::open("kafka://127.0.0.1:1", &misplaced), InvalidArgument, "is not shown");
}
