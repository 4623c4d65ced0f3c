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

#[test]
fn settings_that_the_protocol_would_ignore_are_refused() {
    let cases = [
        ("sasl.password", "x", ["SASL_SSL", "sasl_plaintext"], ["PLAINTEXT", "ssl"]),
        ("ssl.ca.location", "x", ["ssl", "SASL_SSL"], ["plaintext", "SASL_PLAINTEXT"]),
        ("enable.ssl.certificate.verification", "true", ["SSL", "sasl_ssl"], ["PLAINTEXT", "sasl_plaintext"]),
    ];
    for (name, value, heeding, ignoring) in cases {
        let setting = (&*format!("kafka.{name}"), value);
        let open = |pairs: Pairs| Log::open("kafka://127.0.0.1:1", &options(&[&[setting], pairs].concat()));
        let words = format!("{name} does nothing unless security.protocol is");
        refused(open(&[]), InvalidArgument, &words);
        for (heeding, ignoring) in heeding.into_iter().zip(ignoring) {
            open(&[("kafka.security.protocol", heeding)]).unwrap();
            refused(open(&[("kafka.security.protocol", ignoring)]), InvalidArgument, &words);
        }
    }
}

#[test]
fn no_mistake_in_the_settings_shows_a_secret() {
    let bench = shared().bench();
    let check = |line: &str, words: &str| {
        let said = bench.run(&format!("status SUBSCRIPTION --request-timeout 1 {line}")).messages();
        assert!(said.contains(words) && !said.to_lowercase().contains("hunter"), "{line}: {said}");
    };
    let files = [
        ("sasl.password: hunter==", "line 1: expected a Kafka setting's name"),
        ("sasl.password hunter=2", "line 1"),
        ("sasl.passwordhunter==", "line 1"),
        ("sasl.password: hunter", "line 1: expected NAME=VALUE"),
        ("sasl.password=a\\\n  hunter==", "line 2"),
        ("ssl.key.pem=-----BEGIN\nHunter.Two=", "line 2"),
        ("sasl.jaas.config=Module required password=\"hunter\";", "use sasl.username and sasl.password"),
        ("security.protocol=SASL_SSL sasl.password=hunter", "security.protocol was refused"),
        ("debug=broker,hunter", "debug was refused"),
        ("plugin.library.paths=hunter", "plugin.library.paths was refused"),
        ("linger.ms=-5", "expected a number in the range 0.."),
        ("security.protocol=SASL_PLAINTEXT\nsasl.mechanism=hunter", "SASL mechanism"),
        ("security.protocol=SSL\nssl.key.location=hunter", "ssl.key.location"),
        ("security.protocol=SSL\nssl.ca.location=hunter", "ssl.ca.location"),
        (
            "security.protocol=SASL_PLAINTEXT\nsasl.mechanism=OAUTHBEARER\nenable.sasl.oauthbearer.unsecure.jwt=true\n\
             sasl.oauthbearer.config=principal=a hunter=2",
            "sasl.oauthbearer.config",
        ),
    ];
    for (text, words) in files {
        fs::write(bench.path("settings"), text).unwrap();
        check("--kafka-file settings", words);
    }
    check("-X sasl.password:hunter==", "expected a Kafka setting's name");
    check("-X sasl.password hunter", "unexpected argument");
    check("-X sasl.password= --Hunter", "unexpected argument");
    check("kafka://ann:hunter@127.0.0.1:1", "unexpected argument");
    check("--kafka-file sasl.password=hunter", "give its path");
    check("--kafka-fil settings", "'--kafka-fil'");
    for address in ["kafka://ann:hunter:1", "kafka://127.0.0.1;password=hunter:1"] {
        assert!(
            !refused(Log::open(address, &options(&[])), InvalidArgument, "expected").to_string().contains("hunter")
        );
    }
}

#[test]
fn a_login_may_come_from_a_variable_and_a_file() {
    let bench = secure_bench("${file:password}");
    fs::write(bench.path("password"), format!("{PASSWORD}\r\n")).unwrap();
    let mut create = bench.command(&format!("create TOPIC --partitions 1 {TRUSTING} -X sasl.username=${{env:WHO}}"));
    Run::of(create.env_remove("WHO"), b"")
        .ends(2, "option kafka.sasl.username: the environment variable WHO is not set");
    Run::of(create.env("WHO", USER), b"").ok();
    fs::remove_file(bench.path("password")).unwrap();
    Run::of(&mut create, b"").ends(2, "option kafka.sasl.password: cannot read the file password");
}
