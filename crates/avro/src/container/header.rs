//! A container file's header.

use std::collections::BTreeMap;

use super::{MARKER_BYTES, Marker, Window};
use crate::error::{Error, ErrorKind, Result};
use crate::varint;

pub(super) const MAGIC: &[u8] = b"Obj\x01";
pub(crate) const FIRST_HEADER_READ: u64 = 8 << 10;
/// What keeping an entry costs beyond its bytes, so that millions of tiny ones meet the limit too.
const ENTRY_OVERHEAD: u64 = 64;

/// What people mistake for a container, by its first bytes.
const LOOKALIKES: &[(&[u8], &str)] = &[
    (b"\x1f\x8b", "it is gzip-compressed; decompress it first"),
    (b"\x28\xb5\x2f\xfd", "it is zstd-compressed; decompress it first"),
    (b"BZh", "it is bzip2-compressed; decompress it first"),
    (b"\xfd7zX", "it is xz-compressed; decompress it first"),
    (b"PK\x03\x04", "it is a zip archive; unpack it first"),
    (b"PAR1", "it is a Parquet file"),
    (b"ORC", "it is an ORC file"),
    (b"ARRO", "it is an Arrow file"),
    (b"\xc3\x01", "it is one record in Avro's single-object encoding"),
    (b"Obj\x00", "it has the format from before Avro 1.3"),
    (b"\"\xffra", "it marks a folder that rangeio convert did not finish; run that again"),
    (b"{", "it looks like JSON text"),
    (b"[", "it looks like JSON text"),
];

/// The header of a container file.
#[derive(Clone, Debug)]
pub struct Header {
    schema: String,
    codec: String,
    metadata: BTreeMap<String, Vec<u8>>,
    marker: Marker,
    size: u64,
}

impl Header {
    /// The writer schema, as the file spells it.
    pub fn schema(&self) -> &str {
        &self.schema
    }

    /// The codec's name, supported or not.
    pub fn codec(&self) -> &str {
        &self.codec
    }

    /// Every entry, `avro.schema` and `avro.codec` included.
    pub fn metadata(&self) -> &BTreeMap<String, Vec<u8>> {
        &self.metadata
    }

    /// The 16 bytes that end the header and every block.
    pub fn sync_marker(&self) -> [u8; 16] {
        self.marker
    }

    /// The header's length in bytes, which is the offset of the first block.
    pub fn size(&self) -> u64 {
        self.size
    }

    /// `ahead` says how far the caller will read on, so that a small file takes one read.
    pub(crate) fn read(window: &mut Window, max_bytes: usize, ahead: u64) -> Result<Self> {
        window.load(0..MAGIC.len() as u64, ahead.max(FIRST_HEADER_READ))?;
        check_magic(window.get(0..MAGIC.len() as u64))?;
        let mut input = HeaderInput { window, position: MAGIC.len() as u64, overhead: 0, max_bytes };
        let metadata = input.metadata()?;
        let mut marker = [0; MARKER_BYTES];
        marker.copy_from_slice(input.take(MARKER_BYTES as u64)?);
        let text = |key: &str| metadata.get(key).map(|value| String::from_utf8_lossy(value).into_owned());
        let schema = text("avro.schema").ok_or_else(|| Error::damaged("the header has no avro.schema entry"))?;
        let codec = text("avro.codec").unwrap_or_else(|| "null".to_owned());
        Ok(Self { schema, codec, metadata, marker, size: input.position })
    }
}

fn check_magic(start: &[u8]) -> Result<()> {
    let hint = match start {
        MAGIC => return Ok(()),
        [] => "it is empty",
        _ if MAGIC.starts_with(start) => "it is truncated inside its first four bytes",
        _ => LOOKALIKES
            .iter()
            .find_map(|&(magic, hint)| start.starts_with(magic).then_some(hint))
            .unwrap_or("it does not start with \"Obj\" and byte 1"),
    };
    Err(Error::new(ErrorKind::NotAvro, format!("not an Avro container file: {hint}")))
}

struct HeaderInput<'a> {
    window: &'a mut Window,
    position: u64,
    overhead: u64,
    max_bytes: usize,
}

impl HeaderInput<'_> {
    fn metadata(&mut self) -> Result<BTreeMap<String, Vec<u8>>> {
        let mut metadata = BTreeMap::new();
        loop {
            let count = self.long()?;
            if count == 0 {
                return Ok(metadata);
            }
            if count < 0 {
                self.long()?;
            }
            for _ in 0..count.unsigned_abs() {
                let key = String::from_utf8_lossy(self.bytes()?).into_owned();
                metadata.insert(key, self.bytes()?.to_vec());
                self.overhead += ENTRY_OVERHEAD;
            }
        }
    }

    fn long(&mut self) -> Result<i64> {
        let range = self.position..self.position + varint::MAX_BYTES as u64;
        self.window.load(0..range.end, range.end * 2)?;
        match varint::read(self.window.get(range)) {
            Ok((value, length)) => {
                self.position += length as u64;
                Ok(value)
            }
            Err(varint::Invalid::CutOff) => Err(truncated()),
            Err(varint::Invalid::TooLong) => Err(Error::damaged("the header is corrupt: a length is malformed")),
        }
    }

    fn bytes(&mut self) -> Result<&[u8]> {
        let length = u64::try_from(self.long()?);
        self.take(length.map_err(|_| Error::damaged("the header is corrupt: a length is negative"))?)
    }

    fn take(&mut self, length: u64) -> Result<&[u8]> {
        let range = self.position..self.position.saturating_add(length);
        if range.end <= self.window.length() {
            if range.end + self.overhead > self.max_bytes as u64 {
                return Err(Error::limit("the header is too large", "max_header_bytes", self.max_bytes));
            }
            self.window.load(0..range.end, range.end + FIRST_HEADER_READ)?;
        }
        if range.end > self.window.length() {
            return Err(truncated());
        }
        self.position = range.end;
        Ok(self.window.get(range))
    }
}

fn truncated() -> Error {
    Error::damaged("the file is truncated inside its header")
}
