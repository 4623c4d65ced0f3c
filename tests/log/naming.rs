//! Addresses, names, paths and options.

use rangeio::ErrorKind::*;
use rangeio::log::{Log, Options};

use crate::bench::*;

on_each_backend!(lites_paths_name_the_same_as_their_last_segments);

fn lites_paths_name_the_same_as_their_last_segments(bench: &Bench) {
    if bench.is_lite() {
        return drop(refused(bench.log.create_topic("bare", 1), InvalidArgument, "Pub/Sub Lite needs a full path"));
    }
    let topic = format!("projects/123/locations/us-central1-a/topics/{}", bench.topic);
    let subscription = format!("projects/my-shop/locations/europe-west1/subscriptions/{}", bench.subscription);
    bench.log.create_topic(&topic, 1).unwrap();
    bench.log.create_subscription(&subscription, &topic).unwrap();
    bench.publish(numbered(0..2));
    assert_eq!((bench.read(&[]).len(), bench.log.status(&subscription, Some(&topic)).unwrap()[0].head), (2, 2));
}

#[test]
fn malformed_names_are_explained() {
    let bench = Bench::embedded();
    let cases = [
        ("", "1 to 255 bytes"),
        (&"x".repeat(256), "1 to 255 bytes"),
        ("orders\r", "control character"),
        (" orders", "space at one end"),
        ("a/b", "expected NAME or projects/PROJECT/locations/LOCATION/topics/NAME"),
        ("projects/p/topics/t", "expected NAME or"),
        ("projects//locations/us-east1/topics/t", "expected NAME or"),
        ("projects/p/locations/us-east1/subscriptions/t", "expected NAME or"),
        ("projects/p/locations/us-east1/topics/", "1 to 255 bytes"),
        ("projects/p/locations/useast1/topics/t", "not a region"),
        ("projects/p/locations/us-east1-bb/topics/t", "not a region"),
    ];
    for (name, words) in cases {
        refused(bench.log.create_topic(name, 1), InvalidArgument, words);
    }
}

#[test]
fn names_and_paths_are_never_taken_for_sql_or_uris() {
    let bench = Bench::embedded();
    let (name, file) = ("a'); DROP TABLE topics; --é", "file:odd?mode=memory");
    for path in [file, "./:memory:"] {
        let mut create = std::process::Command::new(env!("CARGO_BIN_EXE_rangeio"));
        create.args(["log", "create", name, "--partitions", "2", "--subscription", name, "--log", path]);
        Run::of(create.current_dir(bench.path("")), b"").ok();
        assert_eq!(
            Log::open(bench.path(path).to_str().unwrap(), &Options::new()).unwrap().status(name, None).unwrap().len(),
            2
        );
    }
}

#[test]
fn options_that_would_be_ignored_are_refused() {
    let bench = Bench::embedded();
    let subscriber = |pairs| bench.log.subscriber(&bench.subscription, &options(pairs));
    refused(Options::new().with("dedupe", "true"), InvalidArgument, r#"unknown option "dedupe"; the options are"#);
    refused(Options::new().with("window", "a day"), InvalidArgument, "expected a number of seconds");
    refused(Options::new().with("partitions", "3-1"), InvalidArgument, "option partitions");
    refused(Options::new().with("from", "2026-01-31T12:00:00"), InvalidArgument, "option from");
    refused(Log::open("a.db", &options(&[("deduplicate", "true")])), InvalidArgument, "a log does not take it");
    refused(bench.log.publisher("t", &options(&[("follow", "true")])), InvalidArgument, "follow is for reading");
    refused(subscriber(&[("kafka.client.id", "x")]), InvalidArgument, "is for connecting");
    refused(subscriber(&[("window", "5")]), InvalidArgument, "does nothing without the option deduplicate");
    let two_sources = [("deduplicate", "true"), ("id_source", "key"), ("id_attribute", "a")];
    refused(subscriber(&two_sources), InvalidArgument, "unless id_source is attribute");
    refused(Log::open("host:9092", &options(&[("kafka.client.id", "x")])), InvalidArgument, "is a file, not kafka://");
    refused(Log::open("a.db", &options(&[("anonymous", "true")])), InvalidArgument, "not pubsublite://");
    refused(Log::open("s3://bucket/log.db", &Options::new()), Unsupported, "not s3://");
    refused(Log::open("", &Options::new()), InvalidArgument, "empty");
}

#[test]
fn a_secret_is_looked_up_on_opening_and_never_shown() {
    for key in ["kafka.sasl.password", "google_bearer_token"] {
        let open = |value| Log::open("a.db", &options(&[(key, value)]));
        let unset = format!("option {key}: the environment variable RANGEIO_UNSET is not set");
        refused(open("${env:RANGEIO_UNSET}"), InvalidArgument, &unset);
        refused(open("${file:/absent/secret}"), InvalidArgument, "cannot read the file /absent/secret");
        refused(open("${file:/dev/zero}"), InvalidArgument, "longer than 16MiB");
    }
    let misplaced = ["kafka.sasl.password: hunter", "sasl.password=hunter"].map(|key| Options::new().with(key, ""));
    let given = options(&[("google_bearer_token", "hunter"), ("google_application_credentials", "{hunter}")]);
    assert!(misplaced.iter().all(Result::is_err) && !format!("{misplaced:?} {given:?}").contains("hunter"));
}

#[test]
fn the_manual_lists_every_option() {
    let manual = include_str!("../../docs/reference/log-options.md");
    let missing: Vec<_> =
        Options::all().iter().filter(|option| !manual.contains(&format!("`{}`", option.key))).collect();
    assert!(missing.is_empty(), "{missing:?}");
}
