//! Reads Avro container files in byte ranges that can be split while they are read, with every record
//! read exactly once.
//!
//! A [`Source`] names files and the [`Options`] to read them by. [`Source::scan`] reads all of it on several
//! threads. [`Source::split`] cuts it into pieces for threads or machines of your own, where a [`Reader`]
//! gives Arrow batches or records, and its [`Control`] hands unread work to someone else.
//!
//! The module [`log`] is a partitioned log of messages, with a bridge from and to Avro files.
//!
//! ```no_run
//! use rangeio::{Options, Source};
//!
//! let source = Source::new("trips/*.avro", &Options::new())?;
//! for batch in source.scan()? {
//!     println!("{} rows", batch?.num_rows());
//! }
//! # Ok::<(), rangeio::Error>(())
//! ```

#![warn(missing_docs, clippy::undocumented_unsafe_blocks)]

mod container;
mod decode;
mod error;
mod ffi;
pub mod log;
mod memory;
mod options;
mod range;
#[cfg(any(feature = "cloud", feature = "pubsublite"))]
mod runtime;
mod schema;
mod source;
mod stack;
mod storage;
mod varint;

pub use apache_avro;
pub use arrow_array;
pub use arrow_schema;
pub use container::{BlockInfo, Header};
pub use decode::JsonStyle;
pub use error::{Error, ErrorKind, Result};
#[doc(hidden)]
pub use options::OptionInfo;
pub use options::Options;
pub use range::{Progress, UNBOUNDED};
pub use source::{BlockList, Control, Damage, Reader, Record, RecordBlock, Records, Scan, ScanControl, Source};
pub use storage::{FileInfo, Storage, StorageFile};

/// The state behind these locks stays usable after a panic, which is reported as an error elsewhere.
fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}
