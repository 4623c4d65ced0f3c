//! Builds container files byte by byte, so that tests can make ones that no writer would.

// Each test program uses a part of this.
#![allow(dead_code)]

use std::str::FromStr;

use rangeio_avro::{JsonStyle, Options, Source};
use serde_json::Value;

pub const CODECS: [&str; 6] = ["null", "deflate", "snappy", "zstandard", "bzip2", "xz"];
pub const MARKER: [u8; 16] = *b"\xf1marker-of-test\xf2";

pub fn long(value: i64) -> Vec<u8> {
    let (mut rest, mut bytes) = (((value << 1) ^ (value >> 63)) as u64, Vec::new());
    while rest >= 0x80 {
        bytes.push(rest as u8 | 0x80);
        rest >>= 7;
    }
    bytes.push(rest as u8);
    bytes
}

/// Avro's bytes or string.
pub fn sized(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    [&long(bytes.as_ref().len() as i64), bytes.as_ref()].concat()
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Block {
    pub offset: u64,
    pub end: u64,
    pub records: u64,
}

#[derive(Clone)]
pub struct Container {
    pub bytes: Vec<u8>,
    pub blocks: Vec<Block>,
    codec: String,
}

impl Container {
    pub fn new(schema: &str, codec: &str) -> Self {
        Self::with_metadata(schema, codec, &[])
    }

    pub fn with_metadata(schema: &str, codec: &str, metadata: &[(&str, &[u8])]) -> Self {
        let entries = [&[("avro.schema", schema.as_bytes()), ("avro.codec", codec.as_bytes())], metadata].concat();
        let mut bytes = [b"Obj\x01".to_vec(), long(entries.len() as i64)].concat();
        bytes.extend(entries.iter().flat_map(|(key, value)| [sized(key), sized(value)].concat()));
        bytes.push(0);
        bytes.extend(MARKER);
        Self { bytes, blocks: Vec::new(), codec: codec.to_owned() }
    }

    /// Adds a block that claims `records`, compressing `data`.
    pub fn block(self, records: u64, data: impl Into<Vec<u8>>) -> Self {
        let mut payload = data.into();
        apache_avro::Codec::from_str(&self.codec).unwrap().compress(&mut payload).unwrap();
        self.stored_block(records, &payload)
    }

    /// Adds a block with exactly this payload.
    pub fn stored_block(mut self, records: u64, payload: &[u8]) -> Self {
        let offset = self.bytes.len() as u64;
        self.bytes.extend([long(records as i64), sized(payload), MARKER.to_vec()].concat());
        self.blocks.push(Block { offset, end: self.bytes.len() as u64, records });
        self
    }

    pub fn source(&self, pairs: &[(&str, &str)]) -> Source {
        Source::from_bytes(self.bytes.clone(), &options(pairs)).unwrap()
    }
}

pub fn options(pairs: &[(&str, &str)]) -> Options {
    pairs.iter().fold(Options::new(), |options, (key, value)| options.with(key, value).unwrap())
}

pub fn parse_lines(text: &[u8]) -> Vec<Value> {
    serde_json::Deserializer::from_slice(text).into_iter().map(Result::unwrap).collect()
}

pub fn json_records(source: &Source, style: JsonStyle) -> rangeio_avro::Result<Vec<Value>> {
    Ok(parse_lines(&source.scan_json(style)?.collect::<Result<Vec<_>, _>>()?.concat()))
}
