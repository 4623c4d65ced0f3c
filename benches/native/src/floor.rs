//! Decompression alone, of blocks already in memory, with the fastest library for each codec.

use std::ops::Range;

use crate::Result;

const MARKER_BYTES: usize = 16;
const LARGEST_BLOCK: usize = 1 << 20;

#[derive(Default)]
pub(crate) struct Payloads {
    path: String,
    bytes: Vec<u8>,
    /// Each block's records and payload.
    blocks: Vec<(usize, Range<usize>)>,
}

fn count(bytes: &[u8], at: &mut usize) -> usize {
    let length = bytes[*at..].iter().take_while(|&&byte| byte >= 0x80).count() + 1;
    *at += length;
    bytes[*at - length..*at].iter().rfold(0, |value, byte| value << 7 | usize::from(byte & 0x7f)) / 2
}

impl Payloads {
    pub(crate) fn load(&mut self, path: &str) -> Result<()> {
        if self.path == path {
            return Ok(());
        }
        let (bytes, mut blocks) = (std::fs::read(path)?, Vec::new());
        let marker = &bytes[bytes.len() - MARKER_BYTES..];
        let mut at = bytes.windows(MARKER_BYTES).position(|window| window == marker).ok_or("no marker")? + MARKER_BYTES;
        while at < bytes.len() {
            let (records, size) = (count(&bytes, &mut at), count(&bytes, &mut at));
            blocks.push((records, at..at + size));
            at += size + MARKER_BYTES;
        }
        *self = Self { path: path.to_owned(), bytes, blocks };
        Ok(())
    }

    pub(crate) fn decompress(&self) -> Result<usize> {
        let mut output = vec![0; LARGEST_BLOCK];
        let (mut deflate, mut zstandard) = (libdeflater::Decompressor::new(), zstd::bulk::Decompressor::new()?);
        for (_, payload) in &self.blocks {
            let payload = &self.bytes[payload.clone()];
            std::hint::black_box(match self.path.rsplit('.').nth(1) {
                Some("deflate") => deflate.deflate_decompress(payload, &mut output)?,
                Some("zstandard") => zstandard.decompress_to_buffer(payload, &mut output[..])?,
                Some("snappy") => {
                    let size = snap::raw::Decoder::new().decompress(&payload[..payload.len() - 4], &mut output)?;
                    crc32fast::hash(&output[..size]) as usize
                }
                _ => return Err(format!("{} names no codec", self.path).into()),
            });
        }
        Ok(self.blocks.iter().map(|block| block.0).sum())
    }
}
