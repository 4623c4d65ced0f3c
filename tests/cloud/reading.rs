//! An object reads exactly as the same bytes do locally.

use fastrand::Rng;
use rangeio::{ErrorKind, FileInfo, Source};

use crate::files::{self, bulky, ids, numbered, numbered_from, treacherous};
use crate::read::{WAYS, all, refused, take, tiled};
use crate::server::Server;

#[test]
fn random_ranges_equal_local_reads() {
    let (server, mut rng) = (Server::s3(), Rng::with_seed(6));
    for round in 0..24 {
        let file = match round % 3 {
            0 => files::random(&mut rng, 0),
            1 => treacherous(&mut rng),
            _ => numbered("snappy", &[3; 9]).flipped(rng.u64(200..400)),
        };
        let pairs = [("on_damage", if round % 2 == 0 { "skip" } else { "fail" })];
        server.put(&format!("{round}.avro"), &file.bytes);
        let (remote, cuts) = (server.source(&format!("{round}.avro"), &pairs), file.random_cuts(&mut rng));
        for way in WAYS {
            let [remote, local] = [&remote, &file.source(&pairs)]
                .map(|source| tiled(source, &cuts, way).map_err(|error| (error.kind(), error.offset())));
            assert_eq!(remote, local, "round {round}, cuts {cuts:?}");
        }
    }
}

#[test]
fn any_window_and_number_of_threads_gives_the_same_records() {
    let (server, mut rng) = (Server::s3(), Rng::with_seed(7));
    // The second has blocks larger than the smaller windows.
    for (index, file) in [bulky("null", 200, 3_000), bulky("deflate", 5, 120_000)].iter().enumerate() {
        server.put(&format!("{index}.avro"), &file.bytes);
        for (window, threads) in [("1", "1"), ("1", "3"), ("200kB", "2"), ("64MiB", "3")] {
            let pairs = [("read_ahead_bytes", window), ("threads", threads), ("batch_bytes", "32KiB")];
            let source = server.source(&format!("{index}.avro"), &pairs);
            for way in [WAYS[0], WAYS[2]] {
                assert_eq!(tiled(&source, &file.random_cuts(&mut rng), way).unwrap().ids, ids(0..file.records()));
            }
        }
    }
}

#[test]
fn a_tight_memory_limit_narrows_what_is_fetched_ahead() {
    let server = Server::s3().with("a.avro", &bulky("null", 300, 5_000).bytes);
    let source = server.matched("a.avro", &[("max_memory_bytes", "1MiB"), ("batch_bytes", "64KiB")]);
    for way in WAYS {
        assert_eq!(way(&source).unwrap().ids, ids(0..300));
    }
    assert!(server.take_ranges().iter().all(|range| range.end - range.start <= 64 << 10));
}

#[test]
fn a_split_and_a_checkpoint_go_on_from_their_descriptors() {
    let server = Server::s3().with("a.avro", &bulky("snappy", 100, 4_000).bytes);
    let reopen = |source: Source| {
        Source::from_descriptor(&source.descriptor().unwrap()).unwrap().with_store_options(&server.options(&[]))
    };
    let mut reader = server.source("a.avro", &[("read_ahead_bytes", "128KiB")]).reader().unwrap();
    let first = take(&mut reader, 10).unwrap();
    let rest = reader.control().split_at_fraction(0.5).unwrap().unwrap();
    let checkpoint = reader.control().checkpoint().unwrap();
    let second = take(&mut reader, usize::MAX).unwrap();
    assert_eq!(all(&reopen(checkpoint)), second);
    assert_eq!([first, second, all(&reopen(rest))].concat(), ids(0..100));
}

#[test]
fn local_files_and_objects_mix_and_repeat() {
    let server = Server::s3().with("a.avro", &numbered("null", &[2]).bytes);
    server.put("b.avro", &numbered_from(2, "deflate", &[2]).bytes);
    let (local, remote) = (server.path("b.avro").display().to_string(), server.address("a.avro"));
    let source = Source::from_locations([&remote, &local, &remote, &remote], &server.options(&[])).unwrap();
    for way in WAYS {
        assert_eq!(way(&source).unwrap().ids, [0, 1, 2, 3, 0, 1, 0, 1]);
    }
}

#[test]
fn files_that_the_caller_listed_need_no_listing() {
    let file = numbered("null", &[2, 2]);
    let server = Server::s3().with("a.avro", &file.bytes);
    let listed =
        |size| Source::from_files(vec![FileInfo::new("s3://lake/a.avro", size)], &server.options(&[])).unwrap();
    assert_eq!(all(&listed(file.size())), ids(0..4));
    assert_eq!(server.take_seen().len(), 1);
    refused(WAYS[0](&listed(file.offset(1))), ErrorKind::Changed, "bytes and has");
}

#[test]
fn a_caller_inside_an_async_runtime_can_read() {
    let server = Server::s3().with("a.avro", &numbered("null", &[3]).bytes);
    let runtime = tokio::runtime::Builder::new_current_thread().build().unwrap();
    assert_eq!(runtime.block_on(async { all(&server.source("a.avro", &[])) }), ids(0..3));
}
