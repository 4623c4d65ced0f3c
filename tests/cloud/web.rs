//! What web servers do that buckets do not.

use http::{HeaderValue, Response};
use rangeio::ErrorKind::{NotFound, Unsupported};

use crate::files::{ids, numbered};
use crate::read::{all, refused};
use crate::server::{Server, Trouble, answer};

fn server() -> Server {
    Server::web().with("d/a.avro", &numbered("deflate", &[2, 2]).bytes)
}

#[test]
fn a_redirect_is_followed_and_takes_no_authorization_to_another_server() {
    let (front, back) = (Server::web(), server());
    let moved = Response::builder().status(302).header("location", back.address("d/a.avro"));
    front.always(Trouble::Answer(moved.body("".into()).unwrap()));
    assert_eq!(all(&front.source("a.avro", &[("http_authorization", "Bearer token\n")])), ids(0..4));
    assert!(front.take_seen().iter().all(|seen| seen.header("authorization") == Some("Bearer token")));
    assert!(back.take_seen().iter().all(|seen| seen.header("authorization").is_none()));
}

#[test]
fn chunked_bodies_and_headers_that_are_not_ascii_are_read() {
    let server = server();
    let named = Trouble::Rewrite(|response| {
        let name = HeaderValue::from_bytes("attachment; filename=é.avro".as_bytes()).unwrap();
        response.headers_mut().insert("content-disposition", name);
    });
    for trouble in [named, Trouble::Short(usize::MAX)] {
        server.always(trouble);
        assert_eq!(all(&server.source("d/a.avro", &[])), ids(0..4));
    }
}

#[test]
fn a_server_without_webdav_serves_files_and_says_that_it_cannot_list() {
    let server = server();
    for status in [200, 405, 501] {
        server.trouble(move |seen| if seen.method == "PROPFIND" { answer(status, "<html/>") } else { Trouble::None });
        assert_eq!(all(&server.source("d/a.avro", &[])), ids(0..4));
        refused(server.source("d/b.avro", &[]).validate(), NotFound, "no such file");
        for location in ["d/", "d/*.avro"] {
            refused(server.source(location, &[("empty_match", "allow")]).validate(), Unsupported, "cannot list");
        }
    }
}

#[test]
fn a_query_is_no_wildcard() {
    refused(server().source("b.avro?x=1", &[("empty_match", "allow_if_wildcard")]).validate(), NotFound, "not found");
}
