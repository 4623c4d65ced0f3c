//! What reading costs, in bytes and requests.

use std::ops::Range;

use crate::files::{bulky, ids, numbered_from};
use crate::read::{WAYS, all, take};
use crate::server::Server;

fn bytes(ranges: &[Range<u64>]) -> u64 {
    ranges.iter().map(|range| range.end - range.start).sum()
}

#[test]
fn a_range_costs_its_own_bytes_and_at_most_a_tenth_more() {
    let server = Server::s3();
    for codec in ["null", "snappy"] {
        let file = bulky(codec, 64, 64_000);
        server.put(codec, &file.bytes);
        for (window, most_requests) in [("64MiB", 4), ("2MiB", 10)] {
            let source = server.matched(codec, &[("read_ahead_bytes", window), ("threads", "3")]);
            for range in [0..1_000_000, 1_234_567..2_000_000, 2_500_000..file.size()] {
                for way in [WAYS[0], WAYS[2]] {
                    let found = way(&source.with_range(range.clone()).unwrap()).unwrap();
                    assert_eq!(found.ids, file.owned_by(range.clone()));
                    let (requests, own) = (server.take_ranges(), range.end - range.start);
                    assert!(bytes(&requests) <= own + own / 10 && requests.len() <= most_requests, "{requests:?}");
                }
            }
        }
    }
}

#[test]
fn a_whole_file_is_fetched_exactly_once_on_any_number_of_threads() {
    let file = bulky("null", 150, 20_000);
    let server = Server::s3().with("a.avro", &file.bytes);
    server.matched("a.avro", &[]).header().unwrap();
    for threads in ["1", "2", "8"] {
        let source = server.matched("a.avro", &[("read_ahead_bytes", "1MiB"), ("threads", threads)]);
        assert_eq!(WAYS[2](&source).unwrap().ids, ids(0..150));
        assert_eq!(bytes(&server.take_ranges()), file.size() - file.offset(0), "{threads} threads");
    }
}

#[test]
fn a_header_is_fetched_once_for_all_pieces_threads_and_sources() {
    let file = bulky("null", 40, 10_000);
    let server = Server::s3().with("a.avro", &file.bytes);
    let sources = [(); 2].map(|()| server.matched("a.avro", &[("min_bundle_size", "1")]));
    let pieces: Vec<_> = sources.iter().flat_map(|source| source.split(50_000).unwrap()).collect();
    let records: usize = std::thread::scope(|scope| {
        let threads: Vec<_> = pieces.iter().map(|piece| scope.spawn(|| all(piece).len())).collect();
        threads.into_iter().map(|thread| thread.join().unwrap()).sum()
    });
    sources[0].arrow_schema().unwrap();
    assert_eq!(records, 80);
    assert_eq!(server.take_ranges().iter().filter(|range| range.start < file.offset(0)).count(), 1);
}

#[test]
fn small_files_take_a_request_each_and_planning_takes_none() {
    let server = Server::s3();
    (0..100).for_each(|id| server.put(&format!("d/{id:03}.avro"), &numbered_from(id, "null", &[1]).bytes));
    let source = server.matched("d", &[("threads", "3")]);
    assert_eq!((source.split(1 << 20).unwrap().len(), server.take_seen().len()), (100, 0));
    for way in [WAYS[0], WAYS[3]] {
        assert_eq!(way(&source).unwrap().ids, ids(0..100));
        assert_eq!(server.take_seen().len(), 100);
    }
}

#[test]
fn merging_schemas_fetches_only_headers() {
    let server = Server::s3();
    (0..40).for_each(|index| server.put(&format!("d/{index}.avro"), &bulky("null", 1, 30_000).bytes));
    server.matched("d", &[("merge_schemas", "true")]).avro_schema().unwrap();
    assert_eq!(server.take_ranges(), vec![0..8192; 40]);
}

#[test]
fn a_reader_that_pauses_fetches_no_more_than_its_window() {
    let server = Server::s3().with("a.avro", &bulky("null", 100, 30_000).bytes);
    let mut reader = server.matched("a.avro", &[("read_ahead_bytes", "512KiB")]).reader().unwrap();
    assert_eq!(take(&mut reader, 1).unwrap(), [0]);
    assert!(bytes(&server.take_ranges()) <= 512 << 10);
}

#[test]
fn listing_blocks_does_not_take_a_request_for_each() {
    let server = Server::s3().with("a.avro", &bulky("null", 200, 10_000).bytes);
    assert_eq!(server.matched("a.avro", &[]).blocks().unwrap().map(Result::unwrap).count(), 200);
    let requests = server.take_ranges();
    assert!(requests.len() < 20, "{requests:?}");
}
