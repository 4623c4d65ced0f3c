//! Options: string pairs, defined once for every language and the command line.

mod access;
mod choices;
mod decoding;
mod reading;
pub(crate) mod secrets;
pub(crate) mod table;
mod writing;

pub(crate) use access::Access;
#[cfg(feature = "cloud")]
pub(crate) use access::{ENDPOINT_FORM, is_endpoint};
pub use choices::{Codec, EmptyMatch, Framing, InvalidUtf8, LogicalTypes, OnDamage};
pub use decoding::DecoderOptions;
pub(crate) use decoding::ParsedDecoderOptions;
pub use reading::Options;
pub(crate) use reading::ParsedOptions;
pub use table::OptionInfo;
pub use writing::WriterOptions;
