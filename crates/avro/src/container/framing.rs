//! Writes a header, and frames blocks.

use std::collections::BTreeMap;
use std::io::{self, Write};

use super::header::MAGIC;
use super::{MARKER_BYTES, Marker};
use crate::options::Codec;
use crate::varint;

/// The most that a block takes beside its payload.
pub(crate) const FRAME_BYTES: usize = 2 * varint::MAX_BYTES + MARKER_BYTES;

/// A header, up to its sync marker.
pub(crate) fn header_bytes(schema: &str, codec: Codec, metadata: &BTreeMap<String, Vec<u8>>) -> Vec<u8> {
    let (mut bytes, codec) = (MAGIC.to_vec(), codec.to_string());
    let own = [("avro.schema", schema.as_bytes()), ("avro.codec", codec.as_bytes())];
    varint::write((own.len() + metadata.len()) as i64, &mut bytes);
    for (key, value) in own.into_iter().chain(metadata.iter().map(|(key, value)| (&**key, &**value))) {
        for part in [key.as_bytes(), value] {
            varint::write(part.len() as i64, &mut bytes);
            bytes.extend_from_slice(part);
        }
    }
    bytes.push(0);
    bytes
}

/// One file that is being written.
///
/// A file that stops after any sync marker passes for whole. So each marker waits for the next block, or for the end.
pub(crate) struct Framer {
    marker: Marker,
    head: Vec<u8>,
}

impl Framer {
    pub(crate) fn begin(header: &[u8], out: &mut dyn Write) -> io::Result<Self> {
        let mut marker = [0; MARKER_BYTES];
        getrandom::fill(&mut marker).map_err(|error| io::Error::other(error.to_string()))?;
        out.write_all(header).map(|()| Self { marker, head: Vec::with_capacity(FRAME_BYTES) })
    }

    pub(crate) fn block(&mut self, records: u64, payload: &[u8], out: &mut dyn Write) -> io::Result<()> {
        self.head.clear();
        self.head.extend_from_slice(&self.marker);
        varint::write(records as i64, &mut self.head);
        varint::write(payload.len() as i64, &mut self.head);
        out.write_all(&self.head)?;
        out.write_all(payload)
    }

    pub(crate) fn end(&self, out: &mut dyn Write) -> io::Result<()> {
        out.write_all(&self.marker)
    }
}
