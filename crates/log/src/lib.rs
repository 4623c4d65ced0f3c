//! A partitioned log: write, read, add ids to and deduplicate messages, in a local file, on Kafka or on
//! Pub/Sub Lite.
//!
//! ```
//! use std::time::Duration;
//! use rangeio_log::{Log, Message, Next, Options};
//!
//! # let folder = tempfile::tempdir()?;
//! # let path = folder.path().join("rangeio.db");
//! # let path = path.to_str().unwrap();
//! let log = Log::open(path, &Options::new())?;
//! log.create_topic("orders", 4)?;
//! log.create_subscription("billing", "orders")?;
//!
//! let publisher = log.publisher("orders", &Options::new().with("add_uuids", "true")?)?;
//! publisher.publish(&Message::new("two coffees").with_key("table-7"))?;
//! publisher.flush()?;
//!
//! let subscriber = log.subscriber("billing", &Options::new().with("deduplicate", "true")?)?;
//! while let Next::Messages(batch) = subscriber.next(Duration::MAX)? {
//!     assert_eq!(batch[0].message.key, b"table-7");
//!     subscriber.commit()?;
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#![warn(missing_docs, clippy::undocumented_unsafe_blocks)]

mod acks;
mod address;
mod backend;
mod batch;
mod batcher;
mod commits;
mod copy;
mod cursor;
mod database;
mod decoded;
mod decoders;
mod dedupe;
mod embedded;
mod event;
mod export;
mod history;
mod ids;
mod import;
#[cfg(feature = "kafka")]
mod kafka;
mod listing;
#[cfg(feature = "pubsublite")]
mod lite;
mod log;
mod message;
mod monitor;
mod name;
mod options;
mod positions;
mod publisher;
mod replacement;
mod routing;
mod setting_name;
mod stop;
mod subscriber;
#[doc(hidden)]
pub mod time;
mod unsubscribed;
mod worker;

pub use batch::MessageBatch;
pub use copy::Copied;
pub use cursor::{Cursor, PartitionStatus, SeekTarget};
#[doc(hidden)]
pub use decoders::Decoded;
pub use export::Exported;
pub use ids::ID_ATTRIBUTE;
#[doc(hidden)]
pub use listing::ListedTopic;
pub use log::Log;
pub use message::{Message, Received};
pub use options::{IdSource, MessageColumn, OnMissingId, Options, PayloadFormat, TimeDomain};
pub use publisher::Publisher;
pub use rangeio_avro::Codec;
pub use routing::Routing;
pub use subscriber::{Next, Subscriber};
