//! Secrets reach the server, and no error, name or descriptor.

use rangeio::ErrorKind::InvalidArgument;
use rangeio::{FileInfo, Options, Source};

use crate::files::{numbered, numbered_from};
use crate::read::{WAYS, all, refused};
use crate::server::{KEY_ID, SECRET, Server, Trouble, answer};
use crate::support::options;

#[track_caller]
fn assert_discreet(text: &str) {
    assert!(!text.contains(SECRET) && !text.contains(KEY_ID), "{text}");
}

#[test]
fn credentials_are_neither_shown_nor_stored() {
    let key = format!(r#"{{"private_key": "{SECRET}"}}"#);
    let signed = format!("https://example.invalid/a?sig={SECRET}");
    let mut pairs = vec![("google_service_account_key", &*key), ("signed_urls", &signed), ("aws_region", "eu-north-1")];
    let words = ["secret", "token", "account_key", "key_id", "authorization", "credentials"];
    let secret = Options::all().iter().filter(|option| words.iter().any(|word| option.key.contains(word)));
    pairs.extend(secret.filter(|option| option.form != "JSON").map(|option| (option.key, SECRET)));
    let source = Source::new("local.avro", &options(&pairs)).unwrap();
    for text in [format!("{:?}", options(&pairs)), source.descriptor().unwrap()] {
        assert_discreet(&text);
        assert!(text.contains("eu-north-1"));
    }
}

#[test]
fn a_bad_value_or_address_is_refused_without_being_shown() {
    for (key, value) in [
        ("aws_secret_access_key", format!("{SECRET}\n{SECRET}")),
        ("aws_endpoint_url", format!("http://user:{SECRET}@127.0.0.1")),
        ("azure_storage_endpoint", format!("http://127.0.0.1/account?sig={SECRET}")),
        ("google_service_account_key", format!("\"{SECRET}\"")),
        ("signed_urls", format!("sig={SECRET}")),
    ] {
        assert_discreet(&refused(Options::new().with(key, &value), InvalidArgument, key).to_string());
    }
    for address in [
        format!("s3://{KEY_ID}:{SECRET}@lake/a.avro"),
        format!("s3://{KEY_ID}:with/slash{SECRET}@lake/a.avro"),
        format!("http://user:{SECRET}@127.0.0.1/a.avro"),
        format!("http://user:with/slash{SECRET}@127.0.0.1/a.avro"),
        format!("az://lake/a.avro?sv=2024&sig={SECRET}"),
    ] {
        let listed = Source::from_files(vec![FileInfo::new(&address, 1)], &Options::new());
        for made in [Source::new(&address, &Options::new()), listed] {
            assert_discreet(&refused(made, InvalidArgument, "address").to_string());
        }
    }
}

#[test]
fn a_signed_query_is_sent_as_given_and_is_no_glob() {
    let server = Server::web().with("a.avro", &numbered("null", &[2]).bytes);
    let path = format!("a.avro?sig={SECRET}%2B*&se=[1]");
    let source = server.source(&path, &[("position_columns", "true")]);
    let lines = source.scan_json(rangeio::JsonStyle::Plain).unwrap().next().unwrap().unwrap();
    assert!(server.take_seen().iter().all(|seen| seen.method == "GET" && seen.uri == format!("/lake/{path}")));
    let shown = [String::from_utf8(lines).unwrap(), format!("{source:?}"), format!("{:?}", source.files())];
    for text in shown.into_iter().chain(source.descriptor()) {
        assert_discreet(&text);
        assert!(text.contains("/lake/a.avro?<hidden>"), "{text}");
    }
}

#[test]
fn a_descriptor_takes_its_signed_urls_again_and_keeps_them_apart() {
    let server = Server::web();
    let file = |id| http::Response::new(numbered_from(id, "null", &[1]).bytes.into());
    server.trouble(move |seen| Trouble::Answer(file(if seen.uri.contains("id=0") { 0 } else { 1 })));
    let urls = |signature: &str| [0, 1].map(|id| server.address(&format!("get?id={id}&sig={signature}")));
    let files = urls("old").map(|url| FileInfo::new(url, file(0).body().len() as u64));
    let source = Source::from_files(files.to_vec(), &Options::new()).unwrap();
    let second = Source::from_descriptor(&source.split(1 << 20).unwrap()[1].descriptor().unwrap()).unwrap();
    refused(WAYS[0](&second), InvalidArgument, "give the URL in signed_urls");
    assert_eq!(all(&second.with_store_options(&options(&[("signed_urls", &urls("new").join("\r\n"))]))), [1]);
    assert_eq!(server.take_seen()[0].uri, "/lake/get?id=1&sig=new");
    assert_eq!(all(&source), [0, 1]);
}

#[test]
fn no_failure_quotes_the_request_or_the_response() {
    let server = Server::web().with("a.avro", &numbered("null", &[2]).bytes);
    let (path, pairs) = (format!("a.avro?sig={SECRET}"), [("retries", "0"), ("request_timeout", "0.5")]);
    let matched = server.matched(&path, &[]).with_store_options(&options(&pairs));
    let echo = format!("<Error><Code>Bad: {SECRET}</Code><Request>{path}</Request></Error>");
    let looping = http::Response::builder().status(302).header("location", &path).body(echo.clone().into()).unwrap();
    let statuses = [200, 206, 301, 400, 403, 404, 412, 500].map(|status| answer(status, &echo));
    let broken = [Trouble::Answer(looping), Trouble::Hangup, Trouble::Silence];
    for trouble in statuses.into_iter().chain(broken) {
        server.always(trouble);
        for source in [&matched, &server.source(&path, &pairs)] {
            assert_discreet(&format!("{:?}", WAYS[0](source).unwrap_err()));
        }
    }
    let invalid = Source::new(format!("http://127.0.0.1:99999/a?sig={SECRET}"), &Options::new());
    assert_discreet(&format!("{:?}", invalid.and_then(|source| source.validate()).unwrap_err()));
}

#[test]
fn a_header_fetched_with_one_key_is_not_given_to_another() {
    let server = Server::s3().with("a.avro", &numbered("null", &[2]).bytes);
    let source = server.source("a.avro", &[]);
    source.header().unwrap();
    let other = source.with_store_options(&options(&[("aws_secret_access_key", "wrong")]));
    refused(other.header(), rangeio::ErrorKind::Io, "access denied");
}
