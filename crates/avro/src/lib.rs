//! Reads Avro container files in byte ranges that can be split while they are read, with every record
//! read exactly once.
//!
//! A [`Source`] names files and the [`Options`] to read them by. [`Source::scan`] reads all of it on several
//! threads. [`Source::split`] cuts it into pieces for threads or machines of your own, where a [`Reader`]
//! gives Arrow batches or records, and its [`Control`] hands unread work to someone else. A [`Writer`] writes files,
//! and a [`Decoder`] reads Avro in messages.
//!
//! ```
//! # let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/trips.avro");
//! use rangeio_avro::{Options, Source};
//!
//! let source = Source::new(path, &Options::new())?;
//! for batch in source.scan()? {
//!     println!("{} rows", batch?.num_rows());
//! }
//! # Ok::<(), rangeio_avro::Error>(())
//! ```

#![warn(missing_docs, clippy::undocumented_unsafe_blocks)]

mod container;
mod decode;
mod encode;
mod error;
mod fork;
#[doc(hidden)]
pub mod internal;
mod lanes;
mod memory;
mod messages;
mod options;
mod processor;
mod range;
#[cfg(feature = "runtime")]
mod runtime;
mod schema;
mod source;
mod stack;
mod storage;
mod sync;
mod system;
mod varint;
mod writer;

pub use apache_avro;
pub use arrow_array;
pub use arrow_schema;
pub use container::{BlockInfo, Header};
pub use decode::JsonStyle;
pub use error::{Error, ErrorKind, Result};
pub use messages::Decoder;
#[doc(hidden)]
pub use options::OptionInfo;
pub use options::{
    Codec, DecoderOptions, EmptyMatch, Framing, InvalidUtf8, LogicalTypes, OnDamage, Options, WriterOptions,
};
pub use range::{Progress, UNBOUNDED};
pub use source::{
    BatchReader, BlockList, Control, Damage, Reader, Record, RecordBlock, Records, Scan, ScanControl, Source,
};
pub use storage::{FileInfo, Storage, StorageFile};
pub use writer::{Writer, Written};
