//! Writing to buckets.

use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::time::Duration;

use rangeio::{Codec, Writer, WriterOptions};

use crate::backends::Backend;
use crate::files::{ids, numbered_from};
use crate::read::all;
use crate::server::{KEY_ID, SECRET, Seen, Server, Trouble, answer};
use crate::support::{long, sized};

const SCHEMA: &str =
    r#"{"type":"record","name":"R","fields":[{"name":"id","type":"long"},{"name":"data","type":"bytes"}]}"#;

/// Has written 20 MiB, which is three parts.
fn large_upload(server: &Server, url: &str) -> rangeio::Result<Writer<'static>> {
    let options = WriterOptions::new().schema(SCHEMA).codec(Codec::Null).store_options(&server.for_every_store(&[]));
    let mut writer = Writer::create(url, &options)?;
    (0..20).try_for_each(|id| writer.write_records(&[long(id), sized(vec![id as u8; 1 << 20])].concat(), 1))?;
    Ok(writer)
}

fn is_part(seen: &Seen) -> bool {
    seen.uri.contains("partNumber") || seen.uri.contains("blockid")
}

#[test]
fn each_store_gets_a_large_file_in_parts_and_shows_it_at_the_end() {
    let google = Server::start(|folder| Backend::s3(folder, false), None);
    for (server, url) in
        [(Server::s3(), "s3://lake/a b.avro"), (google, "gs://lake/a b.avro"), (Server::web(), "az://lake/a b.avro")]
    {
        let mut has_failed = false;
        server.trouble(move |seen| {
            if is_part(seen) && !std::mem::replace(&mut has_failed, true) { answer(503, "") } else { Trouble::None }
        });
        let writer = large_upload(&server, url).unwrap();
        assert!(!server.path("a b.avro").exists());
        writer.finish().unwrap();
        assert_eq!(server.take_seen().iter().filter(|seen| is_part(seen)).count(), 3 + 1, "{url}");
        assert_eq!(all(&rangeio::Source::new(url, &server.for_every_store(&[])).unwrap()), ids(0..20));
    }
}

#[test]
fn an_upload_that_fails_is_aborted_and_spares_the_old_object() {
    let server = Server::s3().with("a.avro", b"old");
    server.trouble(|seen| if is_part(seen) { answer(403, SECRET) } else { Trouble::None });
    let error = large_upload(&server, "s3://lake/a.avro").and_then(Writer::finish).unwrap_err().to_string();
    assert!(error.starts_with("s3://lake/a.avro: access denied") && !error.contains(SECRET), "{error}");
    assert!(server.take_seen().iter().any(|seen| seen.method == "DELETE" && seen.uri.contains("uploadId")));
    assert_eq!(std::fs::read(server.path("a.avro")).unwrap(), b"old");
}

fn lake() -> Server {
    let file = |day: i64| numbered_from(day, "null", &[1]).bytes;
    (0..3).fold(Server::s3(), |server, day| server.with(&format!("in/day={day}/a.avro"), &file(day)))
}

fn command(server: &Server, line: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_rangeio"));
    let keys = [("AWS_ENDPOINT_URL", &*server.url), ("AWS_ACCESS_KEY_ID", KEY_ID), ("AWS_SECRET_ACCESS_KEY", SECRET)];
    command.args(line.split(' ')).env_clear().envs(keys).stderr(Stdio::piped());
    command
}

#[track_caller]
fn ends(server: &Server, line: &str, status: i32, words: &str) {
    let output = command(server, line).output().unwrap();
    let messages = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.code() == Some(status) && messages.contains(words), "{}: {messages}", output.status);
}

#[test]
fn a_folder_in_a_bucket_is_guarded_as_a_local_one_is() {
    let server = lake().with("out/day=9/old.avro", b"old").with("out2/other.avro", b"kept");
    ends(&server, "convert s3://lake/in/ -o s3://lake/out/", 2, "holds data, such as day=9/old.avro");
    for output in ["s3://lake", "s3a://lake/in/", "s3://lake/in/new/", "s3://lake/in/all.avro"] {
        ends(&server, &format!("convert s3://lake/in -o {output} --overwrite"), 2, "overlaps");
    }
    ends(&server, "cat s3://lake/in -o s3://lake/in/day=0/a.avro", 2, "also an input");
    ends(&server, "convert s3://lake/in/ -o s3://lake/out/ --overwrite", 0, "3 files, 3 rows");
    assert_eq!(all(&server.source("out/", &[])), ids(0..3));
    assert!(server.path("out2/other.avro").exists());
}

#[test]
fn a_run_that_is_killed_among_its_last_requests_fails_readers_until_it_is_run_again() {
    let (server, (arrived, arrival)) = (lake(), mpsc::channel());
    server.trouble(move |seen| match seen.method == "PUT" && seen.uri.ends_with("2/part-00000.avro") {
        true => arrived.send(()).map_or(Trouble::None, |()| Trouble::Silence),
        false => Trouble::None,
    });
    let line = "convert s3://lake/in/ -o s3://lake/out/";
    let mut child = command(&server, line).spawn().unwrap();
    arrival.recv_timeout(Duration::from_secs(60)).unwrap();
    child.kill().unwrap();
    child.wait().unwrap();
    server.always(Trouble::None);
    ends(&server, "count s3://lake/out/", 1, "did not finish");
    ends(&server, line, 0, "3 files");
    assert_eq!(all(&server.source("out/", &[])), ids(0..3));
}
