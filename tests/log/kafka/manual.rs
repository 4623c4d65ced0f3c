//! The manual's examples that name a broker, on servers of our own.

use std::fs;

use super::broker::{PASSWORD, USER, shared};
use crate::bench::*;
use crate::manual::{blocks, replaced, shell};

/// A script that saves the login and reads `billing`, and the broker's address.
fn login(bench: &Bench) -> (String, String) {
    fs::write(bench.path("ca.pem"), &shared().certificate).unwrap();
    let ([script], broker) =
        (blocks("docs/using/log-backends.md", "sh"), format!("127.0.0.1:{}", shared().secure_port));
    let (user, password) = (format!("username={USER}"), format!("password={PASSWORD}\nssl.ca.location=ca.pem"));
    let own = [("broker.example.com:9093", &*broker), ("username=billing", &user), ("password=...", &password)];
    (replaced(&script, &own), broker)
}

#[test]
fn the_login_file_is_enough_to_read() {
    let bench = shared().bench();
    bench.create(1).publish(numbered(0..3));
    let script = replaced(&login(&bench).0, &[("read billing", &bench.fill_in("read SUBSCRIPTION"))]);
    assert_eq!(shell(&script, &bench.path("")).lines().count(), 3);
}

#[cfg(feature = "pubsublite")]
#[test]
fn the_steps_from_lite_move_every_message() {
    let (lite, kafka) = (crate::lite::server::shared().bench(), shared().bench());
    lite.create(2).publish(numbered(0..1_200));
    let (script, broker) = login(&kafka);
    let (save_login, _) = script.split_once("rangeio").unwrap();
    let own = [
        ("projects/shop/locations/us-east1-b/subscriptions/billing", &*lite.subscription),
        ("broker.example.com:9093", &broker),
        ("gcloud ", "# gcloud "),
        ("--log pubsublite://", &format!("--log {} --plaintext --anonymous", lite.address)),
    ];
    let steps = replaced(&blocks::<5>("docs/using/from-pubsub-lite.md", "sh")[..4].concat(), &own);
    let printed = shell(&[save_login, &steps].concat(), &kafka.path(""));
    assert_eq!(printed.lines().last().unwrap(), r#"{"read":1200,"written":1200}"#);
    let moved = rest_of(&kafka.log.subscriber("billing", &options(&[])).unwrap());
    assert_eq!(sorted(numbers(&moved)), Vec::from_iter(0..1_200));
    assert_eq!(lite.cursors(), lite.heads());
}
