//! Snappy blocks, decompressed side by side. That is about twice as fast as one after another.
//!
//! The `snap` crate defines what is valid. A lane gives up on anything else, and `snap` then says what is wrong.
//! docs/internals/kernels.md says why the lanes are sound.

#[cfg(any(test, feature = "fuzzing"))]
mod compare;
mod lane;
mod output;
mod turns;

#[cfg(feature = "fuzzing")]
pub use self::compare::compare_snappy;
use super::faults::{corrupt, too_large};
use crate::error::{Error, Result};
use crate::lanes::LANES;
use crate::memory::Bytes;

/// Snappy's densest element makes 64 bytes from 3.
const MAX_RATIO: usize = 22;
/// Lanes are careful near a block's end, so they gain nothing on payloads below this.
const MIN_LANE_PAYLOAD: usize = 512;

/// The stream, and the checksum of its contents.
fn split(payload: &[u8]) -> Result<(&[u8], u32)> {
    let (stream, checksum) = payload.split_last_chunk().ok_or_else(|| corrupt("snappy", "it has no checksum"))?;
    Ok((stream, u32::from_be_bytes(*checksum)))
}

/// The size of the payload's contents, if it is sound.
pub(crate) fn stated_size(payload: &[u8], limit: usize) -> Result<usize> {
    if payload.is_empty() {
        return Ok(0);
    }
    let (stream, _) = split(payload)?;
    match snap::raw::decompress_len(stream).map_err(|error| corrupt("snappy", error))? {
        size if size / MAX_RATIO > stream.len() => Err(corrupt("snappy", "it states an impossible size")),
        size if size > limit => Err(too_large(limit)),
        size => Ok(size),
    }
}

/// Appends the payloads' contents to `out`, as far as the first that has an error. That comes with its index.
pub(crate) fn inflate_all(payloads: &[&[u8]], out: &mut Bytes, limit: usize) -> Result<(), (usize, Error)> {
    for (first, some) in (0..).step_by(LANES).zip(payloads.chunks(LANES)) {
        for (index, payload) in some.iter().enumerate().skip(inflate_together(some, out, limit)) {
            let start = out.len();
            inflate_alone(payload, out, limit)
                .map_err(|error| (first + index, error))
                .inspect_err(|_| out.truncate(start))?;
        }
    }
    Ok(())
}

/// Returns how many of the payloads it has done.
fn inflate_together(payloads: &[&[u8]], out: &mut Bytes, limit: usize) -> usize {
    if payloads.iter().all(|payload| payload.len() < MIN_LANE_PAYLOAD) {
        return 0;
    }
    let parsed = payloads.iter().map_while(|payload| split(payload).ok().zip(stated_size(payload, limit).ok()));
    let (streams, sums): (Vec<_>, Vec<_>) = parsed.map(|((stream, checksum), size)| ((stream, size), checksum)).unzip();
    if out.reserve(streams.iter().map(|&(_, size)| size).fold(0, usize::saturating_add)).is_err() {
        return 0;
    }
    let (mut end, mut done) = (out.len(), 0);
    for (&(_, size), checksum) in streams[..turns::decompress(&streams, out, false)].iter().zip(sums) {
        if crc32fast::hash(&out[end..end + size]) != checksum {
            break;
        }
        (end, done) = (end + size, done + 1);
    }
    out.truncate(end);
    done
}

/// After an error, `out` may have more bytes.
pub(super) fn inflate_alone(payload: &[u8], out: &mut Bytes, limit: usize) -> Result<()> {
    if payload.is_empty() {
        return Ok(());
    }
    let (start, (stream, stored)) = (out.len(), split(payload)?);
    out.extend_to(start + stated_size(payload, limit)?)?;
    snap::raw::Decoder::new().decompress(stream, &mut out[start..]).map_err(|error| corrupt("snappy", error))?;
    match crc32fast::hash(&out[start..]) {
        actual if actual == stored => Ok(()),
        actual => {
            Err(Error::damaged(format!("wrong snappy checksum: {stored:08x} is stored, the data has {actual:08x}")))
        }
    }
}
