//! The container file format: header, block framing, marker search and codecs. It knows no schemas.

mod blocks;
mod codec;
mod deflate;
mod faults;
mod header;
pub(crate) mod snappy;
mod window;

pub use blocks::BlockInfo;
pub(crate) use blocks::Blocks;
pub(crate) use codec::{Codec, Inflater};
pub(crate) use header::FIRST_HEADER_READ;
pub use header::Header;
pub(crate) use window::Window;

pub(crate) const MARKER_BYTES: usize = 16;
pub(crate) type Marker = [u8; MARKER_BYTES];
