//! The partitioned log. Tests with `kafka` in their names start a broker, and `make test-kafka` runs them.
//! Those in a module `lite` start a Pub/Sub Lite server, and `make test-lite` runs them.

#![cfg(feature = "cli")]

/// Runs functions that take a [`bench::Bench`] as tests on each backend.
macro_rules! on_each_backend {
    ($($test:ident),* $(,)?) => {
        mod embedded {
            $(#[test]
            fn $test() {
                super::$test(&crate::bench::Bench::embedded());
            })*
        }

        #[cfg(feature = "pubsublite")]
        mod lite {
            $(#[test]
            fn $test() {
                super::$test(&crate::lite::server::shared().bench());
            })*
        }

        #[cfg(feature = "kafka")]
        mod kafka {
            $(#[test]
            fn $test() {
                super::$test(&crate::kafka::broker::shared().bench());
            })*
        }
    };
}

#[cfg(any(feature = "kafka", feature = "pubsublite"))]
#[path = "../support/manual.rs"]
mod manual;
#[path = "../../crates/avro/tests/support/mod.rs"]
mod support;

mod administering;
mod bench;
mod cancelling;
mod command;
mod copying;
mod crashes;
mod decoding;
mod deduplication;
mod embedded_access;
mod embedded_damage;
mod embedded_file;
mod embedded_recovery;
mod embedded_replaced;
mod embedded_space;
mod exporting;
mod following;
mod importing;
mod json_lines;
#[cfg(feature = "kafka")]
mod kafka;
#[cfg(feature = "pubsublite")]
mod lite;
mod naming;
mod reading;
mod typed_options;
mod vanishing;
mod writing;
