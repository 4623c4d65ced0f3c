//! Answers to a ranged request that are sound but unusual.

use bytes::Bytes;
use http::Response;
use rangeio::ErrorKind::Io;
use rangeio::Source;

use crate::files::{bulky, ids};
use crate::read::{WAYS, all, refused};
use crate::server::{Server, Trouble};

/// The mock answers every provider's request for bytes.
fn sources(server: &Server) -> [Source; 4] {
    let addresses = ["s3://lake/a.avro", "gs://lake/a.avro", "az://lake/a.avro", &server.address("a.avro")];
    addresses.map(|address| Source::new(address, &server.for_every_store(&[("retries", "0")])).unwrap())
}

fn server() -> Server {
    Server::web().with("a.avro", &bulky("null", 20, 500).bytes)
}

/// Makes the response state that it holds at most this many bytes.
fn state_at_most(response: &mut Response<Bytes>, count: usize) {
    let stated = response.headers()["content-range"].to_str().unwrap();
    let first: usize = stated["bytes ".len()..stated.find('-').unwrap()].parse().unwrap();
    let last = first + count.min(response.body().len()) - 1;
    let stated = format!("bytes {first}-{last}{}", &stated[stated.find('/').unwrap()..]);
    response.headers_mut().insert("content-range", stated.parse().unwrap());
}

#[test]
fn the_rest_of_a_short_answer_is_asked_for_and_that_is_no_retry() {
    let server = server();
    server.always(Trouble::Rewrite(|response| {
        state_at_most(response, 999);
        response.body_mut().truncate(999);
    }));
    for source in sources(&server) {
        assert_eq!(all(&source), ids(0..20));
    }
}

#[test]
fn a_short_answer_must_hold_what_it_states() {
    let server = server();
    server.always(Trouble::Rewrite(|response| state_at_most(response, 99)));
    for source in sources(&server) {
        refused(WAYS[0](&source), Io, "more bytes than the range has");
    }
}

#[test]
fn a_date_is_read_in_any_form_and_is_never_an_error() {
    let known = Some("modified:784111777");
    let server = Server::web();
    for (date, version) in [
        ("Sun, 06 Nov 1994 08:49:37 GMT", known),
        ("Mon, 06 Nov 1994 08:49:37 UTC", known),
        ("Sunday, 06-Nov-94 08:49:37 GMT", known),
        ("Sun, 06-Nov-1994 08:49:37 GMT", known),
        ("Sun Nov  6 08:49:37 1994", known),
        ("1994-11-06T08:49:37.5Z", known),
        ("Tuesday, 01-Dec-26 00:00:00 GMT", Some("modified:1796083200")),
        ("yesterday", None),
    ] {
        let response = Response::builder().status(206).header("content-range", "bytes 0-0/9").header("etag", "");
        server.always(Trouble::Answer(response.header("last-modified", date).body("O".into()).unwrap()));
        for source in sources(&server) {
            assert_eq!(source.files().unwrap()[0].version.as_deref(), version, "{date}");
        }
    }
}
