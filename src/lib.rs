//! Reads Avro container files in byte ranges that can be split while they are read, with every record
//! read exactly once.
//!
//! A [`Source`] names files and the [`Options`] to read them by. [`Source::scan`] reads all of it on several
//! threads. [`Source::split`] cuts it into pieces for threads or machines of your own, where a [`Reader`]
//! gives Arrow batches or records, and its [`Control`] hands unread work to someone else. A [`Writer`] writes files,
//! and a [`Decoder`] reads Avro in messages.
//!
//! The module [`log`] is a partitioned log of messages, with a bridge from and to Avro files.
//!
//! ```
//! # let path = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/trips.avro");
//! use rangeio::{Options, Source};
//!
//! let source = Source::new(path, &Options::new())?;
//! for batch in source.scan()? {
//!     println!("{} rows", batch?.num_rows());
//! }
//! # Ok::<(), rangeio::Error>(())
//! ```

#![warn(missing_docs, clippy::undocumented_unsafe_blocks)]

mod ffi;

/// For the Python package. It is no part of the API.
#[doc(hidden)]
pub mod arrow_c {
    pub use crate::ffi::arrow::{Batches, array_of, each_batch, export_schema, stream_of};
}

#[doc(hidden)]
pub use rangeio_avro::OptionInfo;
pub use rangeio_avro::{
    BatchReader, BlockInfo, BlockList, Codec, Control, Damage, Decoder, DecoderOptions, EmptyMatch, Error, ErrorKind,
    FileInfo, Framing, Header, InvalidUtf8, JsonStyle, LogicalTypes, OnDamage, Options, Progress, Reader, Record,
    RecordBlock, Records, Result, Scan, ScanControl, Source, Storage, StorageFile, UNBOUNDED, Writer, WriterOptions,
    Written, apache_avro, arrow_array, arrow_schema,
};
#[doc(inline)]
pub use rangeio_log as log;
