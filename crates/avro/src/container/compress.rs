//! Compresses blocks with the six codecs.

use std::io::Write;

use liblzma::stream::{Check, Filters, LzmaOptions, Stream};
use zstd::zstd_safe::CParameter;

use super::deflate::Deflater;
use crate::error::{Error, ErrorKind, Result};
use crate::options::Codec;

/// These are Java's levels.
const ZSTANDARD_LEVEL: i32 = 3;
const XZ_PRESET: u32 = 6;
const XZ_DICTIONARY: std::ops::RangeInclusive<usize> = 4 << 10..=8 << 20;
const BZIP2_BYTES_PER_LEVEL: usize = 100_000;

/// Keeps each codec's state from one block to the next.
#[derive(Default)]
pub(crate) struct Compressor {
    snappy: Option<Box<snap::raw::Encoder>>,
    deflate: Option<Deflater>,
    zstd: Option<zstd::bulk::Compressor<'static>>,
}

impl Compressor {
    /// Replaces the contents of `payload`.
    pub(crate) fn compress(&mut self, codec: Codec, data: &[u8], payload: &mut Vec<u8>) -> Result<()> {
        let compressed = match codec {
            Codec::Null => return Err(Error::internal("null blocks need no compressor")),
            Codec::Snappy => self.snappy(data, payload),
            Codec::Deflate => self.deflate(data, payload),
            Codec::Zstandard => self.zstandard(data, payload),
            Codec::Bzip2 => bzip2(data, payload),
            Codec::Xz => xz(data, payload),
        };
        // Nothing but memory can be lacking.
        compressed.map_err(|cause| Error::new(ErrorKind::Limit, format!("cannot compress with {codec}: {cause}")))
    }

    fn snappy(&mut self, data: &[u8], payload: &mut Vec<u8>) -> std::io::Result<()> {
        payload.resize(snap::raw::max_compress_len(data.len()), 0);
        let length = self.snappy.get_or_insert_with(|| snap::raw::Encoder::new().into()).compress(data, payload)?;
        payload.truncate(length);
        payload.write_all(&crc32fast::hash(data).to_be_bytes())
    }

    fn deflate(&mut self, data: &[u8], payload: &mut Vec<u8>) -> std::io::Result<()> {
        self.deflate = self.deflate.take().or_else(Deflater::new);
        self.deflate.as_mut().ok_or(std::io::ErrorKind::OutOfMemory)?.deflate(data, payload);
        Ok(())
    }

    fn zstandard(&mut self, data: &[u8], payload: &mut Vec<u8>) -> std::io::Result<()> {
        let context = match &mut self.zstd {
            Some(context) => context,
            none => none.insert(zstd::bulk::Compressor::new(ZSTANDARD_LEVEL)?),
        };
        // Without it, a flipped bit can read as other values.
        context.set_parameter(CParameter::ChecksumFlag(true))?;
        payload.clear();
        payload.try_reserve(zstd::zstd_safe::compress_bound(data.len()))?;
        context.compress_to_buffer(data, payload).map(drop)
    }
}

/// The level is the size of bzip2's own blocks, which writer and reader both allocate.
fn bzip2(data: &[u8], payload: &mut Vec<u8>) -> std::io::Result<()> {
    let level = (data.len() / BZIP2_BYTES_PER_LEVEL + 1).min(9);
    payload.clear();
    let mut encoder = bzip2::write::BzEncoder::new(payload, bzip2::Compression::new(level as u32));
    encoder.write_all(data)?;
    encoder.finish().map(drop)
}

/// A dictionary larger than the block would only cost writer and reader memory.
fn xz(data: &[u8], payload: &mut Vec<u8>) -> std::io::Result<()> {
    let mut options = LzmaOptions::new_preset(XZ_PRESET)?;
    options.dict_size(data.len().clamp(*XZ_DICTIONARY.start(), *XZ_DICTIONARY.end()) as u32);
    let stream = Stream::new_stream_encoder(Filters::new().lzma2(&options), Check::Crc64)?;
    payload.clear();
    let mut encoder = liblzma::write::XzEncoder::new_stream(payload, stream);
    encoder.write_all(data)?;
    encoder.finish().map(drop)
}
