//! Failures that pass are retried. The others, and those that last, give an error that names the cause.

use std::sync::mpsc;

use http::Response;
use rangeio::ErrorKind::{Cancelled, Io, NotFound, Unsupported};

use crate::files::{bulky, ids};
use crate::read::{WAYS, all, refused, take, unreadable};
use crate::server::{Server, Trouble, answer};

fn server() -> Server {
    Server::s3().with("d/a.avro", &bulky("null", 20, 5_000).bytes)
}

fn passing() -> [Trouble; 7] {
    let slow_down = answer(503, "<Error><Code>SlowDown</Code></Error>");
    [
        Trouble::Hangup,
        slow_down,
        answer(500, ""),
        answer(429, ""),
        Trouble::Break(0),
        Trouble::Break(99),
        Trouble::Short(0),
    ]
}

#[test]
fn a_failure_that_passes_is_retried() {
    let server = server();
    for trouble in passing().into_iter().chain([Trouble::Short(30_000), Trouble::Silence]) {
        let source = server.matched("d/a.avro", &[("request_timeout", "1")]);
        server.next(vec![trouble]);
        assert_eq!(all(&source), ids(0..20));
        assert!(server.take_seen().len() >= 2);
    }
}

#[test]
fn matching_is_retried_too() {
    let server = server();
    for trouble in passing() {
        for location in ["d/a.avro", "d/"] {
            server.next(vec![trouble.clone()]);
            assert_eq!(server.source(location, &[]).files().unwrap().len(), 1, "{location}");
        }
    }
}

#[test]
fn a_listing_that_is_cut_short_never_passes_for_a_whole_one() {
    let server = server().with("d/b.avro", b"more");
    for count in (0..420).step_by(7) {
        server.always(Trouble::Short(count));
        let source = server.source("d/", &[("retries", "0"), ("empty_match", "allow")]);
        assert_eq!(source.files().map_or(2, <[_]>::len), 2, "cut at {count}");
    }
}

#[test]
fn a_broken_body_is_taken_up_where_it_stopped_as_long_as_bytes_come() {
    let server = server();
    let source = server.matched("d/a.avro", &[("retries", "1")]);
    server.always(Trouble::Short(30_000));
    assert_eq!(all(&source), ids(0..20));
    assert!(server.take_ranges().iter().map(|range| range.start).eq([0, 30_000, 60_000, 90_000]));
}

#[test]
fn a_failure_that_lasts_is_an_error_even_when_damage_is_skipped() {
    let server = server();
    let source = server.matched("d", &[("retries", "1"), ("on_damage", "skip")]);
    for (trouble, words) in [
        (answer(503, "<Error><Code>SlowDown</Code></Error>"), "503 Service Unavailable (SlowDown), after 2 attempts"),
        (Trouble::Hangup, "the connection failed"),
        (Trouble::Short(0), "bytes short"),
    ] {
        server.always(trouble);
        let error = unreadable(&source, Io, words);
        assert!(error.is_retryable() && error.path() == Some("s3://lake/d/a.avro"), "{error}");
    }
}

#[test]
fn a_checkpoint_goes_on_after_an_outage() {
    let server = Server::s3().with("a.avro", &bulky("null", 100, 10_000).bytes);
    let mut reader = server.matched("a.avro", &[("retries", "0"), ("read_ahead_bytes", "256KiB")]).reader().unwrap();
    server.trouble(|seen| if seen.range().unwrap().end > 500_000 { answer(503, "") } else { Trouble::None });
    let before: Vec<_> = std::iter::from_fn(|| take(&mut reader, 1).ok()).flatten().collect();
    server.always(Trouble::None);
    assert!(!before.is_empty());
    assert_eq!([before, all(&reader.control().checkpoint().unwrap())].concat(), ids(0..100));
}

#[test]
fn a_silent_or_absent_server_ends_in_an_error() {
    let server = server();
    server.always(Trouble::Silence);
    let source = server.source("d/a.avro", &[("retries", "0"), ("request_timeout", "0.1")]);
    assert!(refused(source.validate(), Io, "timed out").is_retryable());
    // A socket that is bound and not listening refuses connections, and no other test can take its port.
    let closed = tokio::net::TcpSocket::new_v4().unwrap();
    closed.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    let endpoint = format!("http://{}", closed.local_addr().unwrap());
    refused(server.source("a", &[("retries", "0"), ("aws_endpoint_url", &endpoint)]).validate(), Io, "refused");
}

#[test]
fn cancelling_ends_a_wait_for_the_server() {
    let server = server();
    let source = server.matched("d/a.avro", &[("request_timeout", "1e9")]);
    let (sender, requests) = mpsc::channel();
    server.trouble(move |_| sender.send(()).map_or(Trouble::None, |()| Trouble::Silence));
    let mut reader = source.reader().unwrap();
    let control = reader.control().clone();
    std::thread::scope(|scope| {
        scope.spawn(move || requests.recv().map(|()| control.cancel()));
        refused(take(&mut reader, 1), Cancelled, "cancelled");
    });
}

#[test]
fn refused_credentials_are_not_retried() {
    let server = server();
    for location in ["d/a.avro", "d", "d/*.avro"] {
        let source = server.source(location, &[("aws_secret_access_key", "wrong")]);
        let words =
            "access denied; check the credentials and permissions: the server answered 403 Forbidden (Signature";
        assert!(!refused(source.validate(), Io, words).is_retryable());
        assert!(server.take_seen().len() <= 3);
    }
}

#[test]
fn an_object_that_was_deleted_is_not_found() {
    let server = server();
    let source = server.matched("d", &[("on_damage", "skip")]);
    std::fs::remove_file(server.path("d/a.avro")).unwrap();
    unreadable(&source, NotFound, "s3://lake/d/a.avro: not found: the server answered 404 Not Found (NoSuchKey)");
}

#[test]
fn a_server_that_ignores_range_is_refused() {
    let server = Server::web().with("a.avro", &bulky("null", 20, 5_000).bytes);
    let source = server.matched("a.avro", &[]);
    server.always(Trouble::IgnoreHeader("range"));
    refused(server.source("a.avro", &[]).validate(), Unsupported, "ignores the Range header");
    unreadable(&source.with_range(50_000..60_000).unwrap(), Unsupported, "ignores the Range header");
    assert_eq!(all(&source), ids(0..20), "the whole file is the right answer to a request for all of it");
}

#[test]
fn other_bytes_than_were_asked_for_are_refused() {
    let server = Server::web().with("a.avro", &bulky("null", 20, 5_000).bytes);
    let piece = server.matched("a.avro", &[]).with_range(50_000..60_000).unwrap();
    server.always(Trouble::Rewrite(|response| {
        response.headers_mut().insert("content-range", "bytes 1-9/100000".parse().unwrap());
    }));
    refused(WAYS[0](&piece), Io, "Requested");
}

#[test]
fn a_bucket_in_another_region_names_it() {
    let server = server();
    let moved = Response::builder().status(301).header("x-amz-bucket-region", "eu-west-1");
    server.always(Trouble::Answer(moved.body("".into()).unwrap()));
    refused(server.source("d/a.avro", &[]).validate(), Io, "set aws_region to the bucket's, eu-west-1");
}
