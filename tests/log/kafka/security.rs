//! TLS, SASL, and librdkafka's settings.

use std::fs;

use rangeio::ErrorKind::*;
use rangeio::log::Log;

use super::broker::{PASSWORD, USER, shared};
use crate::bench::*;

fn secure_bench(password: &str) -> Bench {
    let bench = Bench::at(Some(format!("kafka://127.0.0.1:{}", shared().secure_port)));
    fs::write(bench.path("ca.pem"), &shared().certificate).unwrap();
    let settings = format!(
        "\u{feff}# Login\r\nsecurity.protocol = SASL_SSL\r\n\r\nsasl.mechanism=PLAIN\r\nsasl.username={USER}\r\nsasl.password={password}"
    );
    fs::write(bench.path("login"), settings).unwrap();
    bench
}

const TRUSTING: &str = "--kafka-file login -X ssl.ca.location=ca.pem";

#[test]
fn tls_sasl_and_other_settings_are_passed_through() {
    let bench = secure_bench(PASSWORD);
    bench.run(&format!("create TOPIC --partitions 1 --subscription SUBSCRIPTION {TRUSTING}")).ok();
    for codec in ["gzip", "snappy", "lz4", "zstd"] {
        let line =
            format!("write TOPIC --add-uuids {TRUSTING} -X compression.type={codec} -X delivery.timeout.ms=90000");
        bench.pipe(format!("{{\"data\":\"{}\"}}\n", codec.repeat(100)).repeat(10), &line).ok();
    }
    let read = bench.run(&format!("read SUBSCRIPTION --deduplicate {TRUSTING}")).ok();
    assert_eq!((read.len(), &read[39]["data"]), (40, &"zstd".repeat(100).into()));
}

/// The timeout is longer than a test can wait.
#[test]
fn a_wrong_password_or_an_unknown_authority_fails_without_waiting() {
    for command in ["write TOPIC", "status SUBSCRIPTION"] {
        let run = secure_bench("hunter2").run(&format!("{command} {TRUSTING} --request-timeout 9000"));
        assert!(!run.ends(1, "Invalid username or password").messages().contains("hunter2"));
        secure_bench(PASSWORD)
            .run(&format!("{command} --kafka-file login --request-timeout 9000"))
            .ends(1, "certificate verify failed");
    }
}

#[test]
fn bad_settings_and_addresses_are_refused_without_showing_secrets() {
    let open = |address, pairs| Log::open(address, &options(pairs));
    let address = "kafka://127.0.0.1:1";
    refused(open(address, &[("kafka.enable.auto.commit", "true")]), InvalidArgument, "cursors move only on a commit");
    refused(open(address, &[("kafka.topic.auto.offset.reset", "latest")]), InvalidArgument, "cannot be changed");
    refused(open("kafka://127.0.0.1", &[]), InvalidArgument, "kafka://HOST:PORT");
    let errors = [
        refused(open(address, &[("kafka.sasl.pasword", "hunter2")]), InvalidArgument, "sasl.pasword was refused"),
        refused(open("kafka://ann:hunter2@127.0.0.1:1", &[]), InvalidArgument, "sasl.password"),
    ];
    assert!(!format!("{errors:?} {:?}", options(&[("kafka.sasl.password", "hunter2")])).contains("hunter2"));
}

#[test]
fn a_name_that_kafka_forbids_and_a_group_of_two_topics_are_explained() {
    let (bench, other) = (shared().bench(), shared().bench());
    refused(bench.log.create_topic("a+b", 1), InvalidArgument, "letters, digits");
    bench.create(1).log.create_subscription(&bench.subscription, &other.create(1).topic).unwrap();
    refused(bench.log.status(&bench.subscription, None), InvalidArgument, "name the topic");
}
