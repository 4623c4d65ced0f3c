//! A read is pinned to one version of an object.

use std::fs::File;
use std::time::{Duration, SystemTime};

use rangeio::ErrorKind::Changed;
use rangeio::{FileInfo, Source};

use crate::files::{bulky, ids};
use crate::read::{all, refused, take, unreadable};
use crate::server::{Server, Trouble};

const NARROW: [(&str, &str); 2] = [("read_ahead_bytes", "128KiB"), ("on_damage", "skip")];

/// Two sound files with the same size, header and blocks.
fn versions() -> [Vec<u8>; 2] {
    let file = bulky("null", 100, 10_000);
    [file.bytes.clone(), file.clone().flipped(file.offset(99) + 50).bytes]
}

fn replace(server: &Server, bytes: &[u8], modified: SystemTime) {
    // By renaming, so that a request in flight sees one version or the other.
    server.put("next", bytes);
    File::open(server.path("next")).unwrap().set_modified(modified).unwrap();
    std::fs::rename(server.path("next"), server.path("d/a.avro")).unwrap();
}

#[track_caller]
fn fails_when_replaced_mid_read(server: &Server, source: &Source, modified: SystemTime, words: &str) {
    let mut reader = source.reader().unwrap();
    assert_eq!(take(&mut reader, 3).unwrap(), ids(0..3));
    replace(server, &versions()[1], modified);
    assert!(!refused(take(&mut reader, usize::MAX), Changed, words).is_retryable());
}

fn modified(server: &Server) -> SystemTime {
    server.path("d/a.avro").metadata().unwrap().modified().unwrap()
}

#[test]
fn a_server_is_asked_to_match_the_etag() {
    let server = Server::web().with("d/a.avro", &versions()[0]);
    fails_when_replaced_mid_read(&server, &server.matched("d", &NARROW), modified(&server), "its ETag is no longer");
}

#[test]
fn the_etag_is_compared_where_the_server_does_not_do_it() {
    let server = Server::s3().with("d/a.avro", &versions()[0]);
    let source = server.matched("d/a.avro", &NARROW);
    fails_when_replaced_mid_read(&server, &source, modified(&server), "the file changed since it was listed");
}

#[test]
fn a_listing_without_etags_pins_the_modification_time() {
    let server = Server::s3().with("d/a.avro", &versions()[0]);
    let source = server.matched("d", &NARROW);
    assert!(source.files().unwrap()[0].version.as_ref().unwrap().starts_with("modified:"));
    replace(&server, &versions()[1], modified(&server) + Duration::from_secs(1));
    unreadable(&source, Changed, "its version was modified:");
}

#[test]
fn without_a_listed_etag_the_first_response_pins_one() {
    let server = Server::s3().with("d/a.avro", &versions()[0]);
    let unversioned = FileInfo::new(server.address("d/a.avro"), versions()[0].len() as u64);
    for source in
        [server.matched("d", &NARROW), Source::from_files(vec![unversioned], &server.options(&NARROW)).unwrap()]
    {
        replace(&server, &versions()[0], modified(&server));
        fails_when_replaced_mid_read(&server, &source, modified(&server), "its version was");
    }
}

#[test]
fn an_object_that_shrinks_or_grows_is_refused() {
    let server = Server::s3().with("d/a.avro", &versions()[0]);
    let piece = server.matched("d", &NARROW).with_range(500_000..600_000).unwrap();
    piece.header().unwrap();
    for blocks in [1, 101] {
        replace(&server, &bulky("null", blocks, 10_000).bytes, modified(&server));
        unreadable(&piece, Changed, "the file changed since it was listed");
    }
}

#[test]
fn a_new_source_sees_the_new_header() {
    let server = Server::s3().with("a.avro", &bulky("null", 1, 10).bytes);
    assert_eq!(server.source("a.avro", &[]).header().unwrap().codec(), "null");
    server.put("a.avro", &bulky("null", 1, 10).flipped(bulky("null", 1, 10).offset(0) - 18).bytes);
    assert_eq!(server.source("a.avro", &[]).header().unwrap().codec(), "nul9");
}

#[test]
fn weak_and_missing_etags_do_not_stop_a_read() {
    let server = Server::web().with("a.avro", &versions()[0]);
    let weak = Trouble::Rewrite(|response| drop(response.headers_mut().insert("etag", "W/\"1\"".parse().unwrap())));
    let only_time = Trouble::Rewrite(|response| drop(response.headers_mut().remove("etag")));
    let neither = Trouble::Rewrite(|response| {
        response.headers_mut().remove("etag");
        response.headers_mut().remove("last-modified");
    });
    for trouble in [weak, only_time, neither] {
        server.always(trouble);
        assert_eq!(all(&server.source("a.avro", &NARROW)), ids(0..100));
    }
}
