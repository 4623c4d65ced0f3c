//! Folders and globs in a bucket and over WebDAV.

use percent_encoding::percent_decode_str;
use rangeio::ErrorKind::{InvalidArgument, Io, NotAvro, NotFound};
use rangeio::{FileInfo, Options, Source};

use crate::backends::Backend;
use crate::files::{ids, numbered, numbered_from};
use crate::globs::{HIDDEN_CASES, HIDDEN_TREE, SIGN_CASES, SIGN_TREE};
use crate::read::{WAYS, all, refused};
use crate::server::{Server, Trouble, answer};

fn numbered_files(server: Server, keys: &[&str]) -> Server {
    keys.iter().zip(0..).fold(server, |server, (key, id)| server.with(key, &numbered_from(id, "null", &[1]).bytes))
}

#[test]
fn locations_match_what_they_match_locally() {
    let keys = [
        "t/_SUCCESS",
        "t/.hidden",
        "t/_temporary/a.avro",
        "t/a.avro",
        "t/b.txt",
        "t/d=1/a.avro",
        "t/d=1/deep/c.avro",
        "t/d=2/b.avro",
        "t/e=1/a.avro",
        "t/x[1].avro",
        "t/x1.avro",
        "t2/a.avro",
        "t.avro",
    ];
    let locations = [
        "",
        "t",
        "t/",
        "t/d=1",
        "t/a.avro",
        "t/*.avro",
        "t/*",
        "*/a.avro",
        "t/d=*/*.avro",
        "t/*/a.avro",
        "t/**/*.avro",
        "**/a.avro",
        "t/d*/**",
        "t/{d=1,e=1}/a.avro",
        "t/{d=1/deep,d=2}/*",
        "t/d=[2-9]/*",
        "t/x[1].avro",
        "t/x[12].avro",
        "t/*/deep/*",
        "none/*",
        "none",
        "t/d=*",
    ];
    for server in [Server::s3(), Server::web()].map(|server| numbered_files(server, &keys)) {
        for location in locations {
            let local = Source::new(server.path(location), &Options::new()).unwrap();
            let [remote, local] = [server.source(location, &[]), local].map(|source| {
                // Web addresses sort by their encoded form.
                let found =
                    WAYS[0](&source).map(|found| found.ids.into_iter().collect::<std::collections::BTreeSet<_>>());
                found.map_err(|error| (error.kind(), error.to_string().contains("only folders")))
            });
            assert_eq!(remote, local, "{}", server.address(location));
        }
    }
}

#[test]
fn every_store_has_the_same_hidden_names_and_glob_signs() {
    let keys = [HIDDEN_TREE, SIGN_TREE].concat();
    let bucket = numbered_files(Server::start(|folder| Backend::s3(folder, false), None), &keys);
    let web = numbered_files(Server::web(), &keys);
    for (server, root) in
        [(&bucket, "s3://lake/"), (&bucket, "gs://lake/"), (&web, "az://lake/"), (&web, &web.address(""))]
    {
        let options = server.for_every_store(&[("empty_match", "allow"), ("anonymous", "true")]);
        for (location, expected) in [HIDDEN_CASES, SIGN_CASES].concat() {
            let source = Source::new(format!("{root}{location}"), &options);
            let key = |file: &FileInfo| percent_decode_str(&file.path[root.len()..]).decode_utf8().unwrap().to_string();
            let mut found: Vec<_> = source.unwrap().files().unwrap().iter().map(key).collect();
            found.sort();
            assert_eq!(found.join(" "), expected, "{root}{location}");
        }
    }
}

#[test]
fn a_listing_of_several_pages_is_whole_and_sorted() {
    let server = Server::s3();
    (0..2_100).for_each(|id| server.put(&format!("d/{id:04}.avro"), &numbered_from(id, "null", &[1]).bytes));
    // The second page fails once.
    let mut troubles = vec![answer(503, "")];
    server.trouble(move |seen| troubles.pop_if(|_| seen.uri.contains("continuation-token")).unwrap_or(Trouble::None));
    assert_eq!(server.source("d", &[]).files().unwrap().len(), 2_100);
    assert_eq!(WAYS[2](&server.source("d/*.avro", &[])).unwrap().ids, ids(0..2_100));
}

#[test]
fn a_glob_lists_only_where_it_may_match() {
    let server = numbered_files(Server::s3(), &["t/d=1/a.avro", "t/d=1/deep/a.avro", "t/d=2/b.avro", "t/other/a.avro"]);
    assert_eq!(server.source("t/d=*/a*", &[]).files().unwrap().len(), 1);
    let seen = server.take_seen();
    let listings = seen.iter().filter(|seen| seen.uri.contains("delimiter"));
    let prefixes =
        listings.map(|seen| seen.uri.split("prefix=").nth(1).unwrap().replace("%2F", "/").replace("%3D", "="));
    let mut prefixes: Vec<_> = prefixes.collect();
    prefixes.sort();
    assert_eq!(prefixes, ["t/d=", "t/d=1/a", "t/d=2/a"]);
}

#[test]
fn keys_are_taken_as_they_are_spelt() {
    let keys = ["o d+d%/100%.avro", "o d+d%/a b.avro", "o d+d%/a%20b.avro", "o d+d%/a+b.avro", "o d+d%/é#&?.avro"];
    let server = numbered_files(Server::s3(), &keys);
    for (key, id) in keys.into_iter().zip(0..) {
        assert_eq!(all(&server.source(key, &[])), [id], "{key}");
    }
    for location in ["o d+d%", "o d+d%/*.avro", "o d+*/*"] {
        let source = server.source(location, &[]);
        assert!(source.files().unwrap().iter().map(|file| file.path.clone()).eq(keys.map(|key| server.address(key))));
        assert_eq!(all(&source), ids(0..5));
    }
    let server = numbered_files(Server::web(), &keys);
    assert_eq!(all(&server.source("o%20d+d%25/a%2520b.avro", &[])), [2]);
    assert_eq!(all(&server.source("o%20d+d%25/*.avro", &[])).iter().sum::<i64>(), 10);
}

#[test]
fn a_key_that_would_be_read_as_another_is_refused() {
    let server = Server::s3().with("a.avro", &numbered("null", &[1]).bytes);
    for key in ["/a.avro", "d//a.avro", "d/../a.avro"] {
        refused(server.source(key, &[]).validate(), InvalidArgument, "a key with an empty");
    }
    refused(server.source("{a.avro,../b.avro}", &[]).validate(), Io, "a key with an empty");
}

#[test]
fn an_empty_object_is_passed_over_unless_it_is_named() {
    let server = Server::s3().with("d/a.avro", &numbered("null", &[1]).bytes).with("d/b.avro", b"");
    assert_eq!(all(&server.source("d", &[])), [0]);
    refused(WAYS[0](&server.source("d/b.avro", &[])), NotAvro, "it is empty");
}

#[test]
fn only_a_name_that_is_surely_absent_may_match_nothing() {
    let (server, allow) = (Server::s3(), [("empty_match", "allow")]);
    refused(server.source("a.avro", &[]).validate(), NotFound, "s3://lake/a.avro: not found");
    assert!(all(&server.source("a.avro", &allow)).is_empty());
    for location in ["s3://pond/a.avro", "s3://pond/*.avro", "s3://pond"] {
        refused(Source::new(location, &server.options(&allow)).unwrap().validate(), NotFound, "NoSuchBucket");
    }
    server.trouble(|seen| if seen.range().is_none() { answer(403, "") } else { Trouble::None });
    for location in ["d", "d/", "d/*.avro"] {
        refused(server.source(location, &allow).validate(), Io, "access denied");
    }
}

#[test]
fn a_subfolder_that_cannot_be_listed_fails_the_match() {
    let server = numbered_files(Server::web(), &["t/a.avro", "t/locked/b.avro"]);
    for status in [403, 404] {
        server.trouble(move |seen| if seen.uri.contains("locked") { answer(status, "") } else { Trouble::None });
        for location in ["t", "t/", "t/**/*.avro"] {
            let error = server.source(location, &[("empty_match", "allow")]).validate().unwrap_err();
            assert!(error.to_string().contains(&status.to_string()), "{location}: {error}");
        }
    }
}
