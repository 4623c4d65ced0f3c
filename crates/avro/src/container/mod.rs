//! The container file format: header, block framing, marker search and codecs, both ways. It knows no schemas.

mod blocks;
mod codec;
mod compress;
mod deflate;
mod faults;
mod framing;
mod header;
pub(crate) mod snappy;
mod window;

pub use blocks::BlockInfo;
pub(crate) use blocks::{Blocks, split_block};
pub(crate) use codec::Inflater;
pub(crate) use compress::Compressor;
pub(crate) use framing::{FRAME_BYTES, Framer, header_bytes};
pub(crate) use header::FIRST_HEADER_READ;
pub use header::Header;
pub(crate) use window::Window;

pub(crate) const MARKER_BYTES: usize = 16;
pub(crate) type Marker = [u8; MARKER_BYTES];
