//! Decompresses blocks of the six codecs.

use std::io::{Cursor, Read};

use zstd::zstd_safe::{self, DCtx, zstd_sys::ZSTD_ErrorCode};

use super::deflate::{Deflate, Outcome};
use super::faults::{corrupt, too_large};
use super::snappy;
use crate::error::{Error, ErrorKind, Result};
use crate::memory::Bytes;
use crate::options::Codec;

/// Python's writers leave part of zlib's checksum after the stream. No block fits in this much.
const DEFLATE_TRAILER: usize = 8;
const BZIP2_STATE_BYTES: usize = 4 << 20;
const STREAM_STEP: usize = 256 << 10;

impl Codec {
    /// By the name in a header, which must be exact.
    pub(crate) fn from_name(name: &str) -> Result<Self> {
        Self::parse(name).filter(|codec| codec.to_string() == name).ok_or_else(|| {
            let known = "null, deflate, snappy, zstandard, bzip2 and xz";
            Error::new(ErrorKind::Unsupported, format!("unknown codec {name:?}; Avro's are {known}"))
        })
    }
}

/// Decompresses blocks, keeping each codec's state from one to the next.
#[derive(Default)]
pub(crate) struct Inflater {
    deflate: Option<Deflate>,
    zstd: Option<DCtx<'static>>,
}

impl Inflater {
    /// Appends the payload's contents, of at most `limit` bytes, to `out`. An error leaves `out` as it was.
    pub(crate) fn inflate(&mut self, codec: Codec, payload: &[u8], out: &mut Bytes, limit: usize) -> Result<()> {
        let start = out.len();
        let mut result = match codec {
            _ if payload.is_empty() => Ok(()),
            Codec::Null => out.put(payload),
            Codec::Deflate => self.deflate(payload, out, limit),
            Codec::Snappy => snappy::inflate_alone(payload, out, limit),
            Codec::Zstandard => self.zstandard(payload, out, limit),
            Codec::Bzip2 => bzip2(payload, out, limit),
            Codec::Xz => xz(payload, out, limit),
        };
        if result.is_ok() && out.len() - start > limit {
            result = Err(too_large(limit));
        }
        result.inspect_err(|_| out.truncate(start))
    }

    fn deflate(&mut self, payload: &[u8], out: &mut Bytes, limit: usize) -> Result<()> {
        self.deflate = self.deflate.take().or_else(Deflate::new);
        let deflate = self.deflate.as_mut().ok_or_else(|| out.budget().exhausted())?;
        with_growing_room(payload.len().saturating_mul(5), out, limit, |out| match deflate.inflate(payload, out) {
            Outcome::Done { input_used } if payload.len() - input_used <= DEFLATE_TRAILER => Ok(true),
            Outcome::Done { .. } => Err(corrupt("deflate", "bytes follow the end of the stream")),
            Outcome::NeedsRoom => Ok(false),
            Outcome::Corrupt => Err(corrupt("deflate", "the stream is invalid or cut short")),
        })
    }

    /// Decodes straight into `out`, so no window is allocated, whatever size the frame asks for.
    fn zstandard(&mut self, payload: &[u8], out: &mut Bytes, limit: usize) -> Result<()> {
        const NEEDS_ROOM: usize = (ZSTD_ErrorCode::ZSTD_error_dstSize_tooSmall as usize).wrapping_neg();
        self.zstd = self.zstd.take().or_else(DCtx::try_create);
        let context = self.zstd.as_mut().ok_or_else(|| out.budget().exhausted())?;
        let stated = zstd_safe::get_frame_content_size(payload).ok().flatten();
        let expected = stated.map_or(payload.len().saturating_mul(5), |size| size.try_into().unwrap_or(usize::MAX));
        with_growing_room(expected, out, limit, |out| {
            let start = out.len() as u64;
            let mut tail = Cursor::new(out);
            tail.set_position(start);
            match context.decompress(&mut tail, payload) {
                Ok(_) => Ok(true),
                Err(NEEDS_ROOM) => Ok(false),
                Err(code) => Err(corrupt("zstandard", zstd_safe::get_error_name(code))),
            }
        })
    }
}

/// Repeats `attempt` with more spare capacity until it returns true.
fn with_growing_room(
    expected: usize,
    out: &mut Bytes,
    limit: usize,
    mut attempt: impl FnMut(&mut Vec<u8>) -> Result<bool>,
) -> Result<()> {
    let mut room = expected.max(1024);
    loop {
        let spare = out.capacity() - out.len();
        let affordable = spare.saturating_add(out.budget().available() / 2);
        out.reserve(room.min(limit).min(affordable))?;
        if attempt(out)? {
            return Ok(());
        }
        let tried = out.capacity() - out.len();
        if tried >= limit {
            return Err(too_large(limit));
        }
        if room > affordable {
            return Err(out.budget().exhausted());
        }
        // Untouched capacity costs nothing, while each attempt starts from the beginning.
        room = tried.saturating_mul(8);
    }
}

fn bzip2(payload: &[u8], out: &mut Bytes, limit: usize) -> Result<()> {
    let mut state = out.budget().lease();
    state.resize(BZIP2_STATE_BYTES)?;
    let mut decoder = bzip2::bufread::MultiBzDecoder::new(payload);
    let start = out.len();
    while out.len() - start <= limit {
        out.reserve(STREAM_STEP)?;
        let step = decoder.by_ref().take(STREAM_STEP as u64).read_to_end(out);
        if step.map_err(|error| corrupt("bzip2", error))? < STREAM_STEP {
            break;
        }
    }
    Ok(())
}

fn xz(payload: &[u8], out: &mut Bytes, limit: usize) -> Result<()> {
    use liblzma::stream::{
        Action, CONCATENATED,
        Error::{Mem, MemLimit},
        Status, Stream,
    };
    // The stream names its own dictionary size, so the lease grows until liblzma accepts it.
    let mut dictionary = out.budget().lease();
    let mut allowed: usize = 1 << 20;
    dictionary.resize(allowed)?;
    let mut stream = Stream::new_stream_decoder(allowed as u64, CONCATENATED).map_err(|_| out.budget().exhausted())?;
    let start = out.len();
    while out.len() - start <= limit {
        out.reserve(STREAM_STEP)?;
        match stream.process_vec(&payload[stream.total_in() as usize..], out, Action::Finish) {
            Ok(Status::StreamEnd) => break,
            Ok(Status::MemNeeded) => return Err(corrupt("xz", "the stream is cut short")),
            Ok(_) => {}
            Err(MemLimit) => {
                allowed = allowed.saturating_add(allowed / 4);
                dictionary.resize(allowed)?;
                // Refused only while it is still too low, which the next round finds out.
                let _ = stream.set_memlimit(allowed as u64);
            }
            Err(Mem) => return Err(out.budget().exhausted()),
            Err(error) => return Err(corrupt("xz", error)),
        }
    }
    Ok(())
}
