//! Holds both builds of both kernels against the walker, for the tests and the fuzz targets.
//!
//! Each kernel gets a buffer with exactly the padding that it asks for, so a sanitizer sees any read beyond that.

use std::sync::Arc;

use arrow_array::RecordBatch;

use super::{ArrowOutput, Decoder, Output, Refusal, Run, Sliced, Slicer};
use crate::error::{Error, ErrorKind, Result};
use crate::memory::{Budget, Bytes};
use crate::options::ParsedOptions;
use crate::schema::{ChosenBy, Schema, resolve};

/// A block's record count and data.
type Block = (u64, Vec<u8>);
/// Each record, in the reader's schema and with no integer longer than it must be.
type Records = Vec<Vec<u8>>;

const MEMORY: usize = 1 << 30;
/// Keeps a damaged count of nulls from taking seconds.
const MAX_EMPTY_ITEMS: usize = 2000;

/// Who took all of the blocks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Accepted {
    /// They are valid.
    pub walker: bool,
    /// They are valid, and Arrow's types can hold their values.
    pub arrow: bool,
    /// They are valid, and the slicer can do the plan.
    pub slicer: bool,
}

/// A writer schema and a reader schema.
pub struct Comparison {
    decoder: Arc<Decoder>,
    /// Reads what `decoder` gives.
    rereader: Arc<Decoder>,
}

impl Comparison {
    /// Fails if the schemas do not parse or resolve.
    pub fn new(writer: &str, reader: &str) -> Result<Self> {
        let usual = ParsedOptions::default();
        let (writer, reader) = (Arc::new(Schema::parse(writer, &usual)?), Arc::new(Schema::parse(reader, &usual)?));
        let decoder = |from, options: ParsedOptions| -> Result<_> {
            let plan = resolve(from, reader.clone(), ChosenBy::Caller, &options)?;
            Ok(Arc::new(Decoder::new(plan, Arc::new(options))))
        };
        let tight = ParsedOptions { max_empty_items: MAX_EMPTY_ITEMS, ..usual.clone() };
        Ok(Self { decoder: decoder(writer, tight)?, rereader: decoder(reader.clone(), usual)? })
    }

    /// Decodes the blocks in every way. Panics if two ways disagree.
    pub fn run(&self, blocks: &[Block]) -> Accepted {
        let (data, runs) = join(blocks);
        let walked: Result<Vec<Records>> = runs.iter().map(|run| walk(&self.decoder, &data, run)).collect();
        let walked = walked.ok().map(|blocks| blocks.concat());

        let sliced = self.slice(&data, &runs, true);
        assert_eq!(self.slice(&data, &runs, false), sliced, "the two builds of the slicer differ");
        assert!(sliced.is_none() || sliced == walked, "the slicer gives {sliced:?}, and the walker {walked:?}");

        let batch = to_arrow(&self.decoder, &data, &runs, true);
        assert_eq!(to_arrow(&self.decoder, &data, &runs, false), batch, "the two builds of the Arrow kernel differ");
        for portable in [true, false] {
            match after_each_block(&self.decoder, &data, &runs, portable) {
                Err(Refusal::Full) => {}
                later => assert_eq!(later.ok(), batch, "earlier blocks change what the Arrow kernel gives"),
            }
        }
        // The walker makes no columns. So its records become one block, which needs no resolution and takes one lane.
        let expected = walked.as_ref().and_then(|records| {
            let (data, runs) = join(&[(records.len() as u64, records.concat())]);
            to_arrow(&self.rereader, &data, &runs, true)
        });
        assert_eq!(batch, expected, "the Arrow kernel and the walker differ");
        batch.iter().flat_map(RecordBatch::columns).for_each(|column| column.to_data().validate_full().unwrap());
        Accepted { walker: walked.is_some(), arrow: batch.is_some(), slicer: sliced.is_some() }
    }

    fn slice(&self, data: &[u8], runs: &[Run], portable: bool) -> Option<Records> {
        let (mut slicer, mut runs) = (Slicer::new(&Budget::new(MEMORY)), runs.to_vec());
        slicer.portable = portable;
        let buffer = padded(data, Slicer::padding(&self.decoder));
        slicer.slice(&self.decoder, &buffer, &mut runs.iter_mut().collect::<Vec<_>>());
        let mut records = Vec::new();
        for run in &mut runs {
            let ((bytes, ends), mut start) = (slicer.take(&self.decoder, &buffer, run)?, 0);
            for end in ends {
                let one = whole_block(1, std::mem::replace(&mut start, end)..end);
                records.extend(walk(&self.rereader, bytes, &one).expect("the slicer gives valid records"));
            }
        }
        Some(records)
    }
}

fn whole_block(count: u64, data: std::ops::Range<usize>) -> Run {
    Run { offset: 0, data, first: 0, count, is_last: true, empty_items: 0, sliced: Sliced::Untried }
}

pub(super) fn join(blocks: &[Block]) -> (Vec<u8>, Vec<Run>) {
    let mut data = Vec::new();
    let add = |(count, bytes): &Block| {
        data.extend_from_slice(bytes);
        whole_block(*count, data.len() - bytes.len()..data.len())
    };
    let runs = blocks.iter().map(add).collect();
    (data, runs)
}

fn padded(data: &[u8], padding: usize) -> Box<[u8]> {
    [data, &vec![0xff; padding]].concat().into()
}

fn walk(decoder: &Decoder, data: &[u8], run: &Run) -> Result<Records> {
    let (mut records, mut out) = (Vec::new(), Bytes::new(&Budget::new(MEMORY)));
    decoder.walker().each_record(data, &mut run.clone(), |walker, input, _| {
        walker.record(input, &mut out).map(|()| records.push(out.take()))
    })?;
    Ok(records)
}

pub(super) fn to_arrow(decoder: &Arc<Decoder>, data: &[u8], runs: &[Run], portable: bool) -> Option<RecordBatch> {
    let mut output = ArrowOutput::new(&Budget::new(MEMORY));
    output.portable = portable;
    let refused = |error: Error| assert_ne!(error.kind(), ErrorKind::Internal, "{error}");
    output.prepare(decoder, "").map_err(refused).ok()?;
    match output.append(&padded(data, output.padding()), &mut runs.to_vec()) {
        Ok(()) => return Some(output.finish().unwrap()),
        Err(Refusal::Failed(error)) => refused(error),
        Err(Refusal::Full) => {}
    }
    None
}

/// The rows of all runs, in a batch that was first offered each run alone. The kernel adapts to what it has seen.
fn after_each_block(decoder: &Arc<Decoder>, data: &[u8], runs: &[Run], portable: bool) -> Result<RecordBatch, Refusal> {
    let mut output = ArrowOutput::new(&Budget::new(MEMORY));
    output.portable = portable;
    output.prepare(decoder, "")?;
    let buffer = padded(data, output.padding());
    let taken = runs.iter().filter(|&run| output.append(&buffer, &mut [run.clone()]).is_ok());
    let earlier = taken.map(|run| run.count as usize).sum();
    output.append(&buffer, &mut runs.to_vec())?;
    let batch = output.finish()?;
    batch.columns().iter().for_each(|column| column.to_data().validate_full().unwrap());
    Ok(batch.slice(earlier, batch.num_rows() - earlier))
}

#[cfg(test)]
mod tests {
    use fastrand::Rng;

    use super::*;

    /// Miri is thousands of times slower.
    const ROUNDS: usize = if cfg!(miri) { 1 } else { 60 };

    /// A field's type for the writer and for the reader, and values that it can have. An empty type leaves it out.
    type Field = (&'static str, &'static str, &'static [&'static [u8]]);

    const LONGS: &[&[u8]] = &[b"\x02", b"\x81\x01", b"\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01"];
    const TEXTS: &[&[u8]] = &[b"\0", b"\x04\xc3\xa9", b"\x28twenty bytes of text", &[0x7e; 64], &LONG_TEXT];
    /// A length of two bytes, and seventy letters.
    const LONG_TEXT: [u8; 72] = {
        let mut text = [b'a'; 72];
        (text[0], text[1]) = (0x8c, 0x01);
        text
    };
    const DECIMALS: &[&[u8]] = &[b"\0", b"\x02\x85", b"\x14ten digits"];
    const FIXED: &str = r#"{"type": "fixed", "name": "F", "size": 9}"#;
    const ENUM: &str = r#"{"type": "enum", "name": "E", "symbols": ["A", "B"]}"#;

    const fn same(type_: &'static str, values: &'static [&'static [u8]]) -> Field {
        (type_, type_, values)
    }

    fn check(fields: &[Field], is_sliced: bool) {
        let record = |side: fn(&Field) -> &str| {
            let present = fields.iter().map(side).enumerate().filter(|(_, type_)| !type_.is_empty());
            let fields: Vec<_> =
                present.map(|(id, type_)| format!(r#"{{"name": "f{id}", "type": {type_}}}"#)).collect();
            format!(r#"{{"type": "record", "name": "R", "fields": [{}]}}"#, fields.join(","))
        };
        let comparison = Comparison::new(&record(|field| field.0), &record(|field| field.1)).unwrap();
        let (mut rng, mut refused) = (Rng::with_seed(1), 0);
        for _ in 0..ROUNDS {
            // Seven blocks run as four lanes, as a pair, and alone.
            let mut blocks = [2, 1, 1, 2, 1, 2, 1].map(|count| {
                let values = (0..count).flat_map(|_| fields).filter_map(|field| rng.choice(field.2).copied());
                (count, values.collect::<Vec<_>>().concat())
            });
            assert_eq!(comparison.run(&blocks), Accepted { walker: true, arrow: true, slicer: is_sliced });
            // At the last block's end, a kernel reads on into the padding.
            let last = &mut blocks[6].1;
            last.truncate(rng.usize(..last.len()));
            refused += usize::from(!comparison.run(&blocks).walker);
            if !cfg!(miri) {
                blocks[6] = blocks[1].clone();
                let data = &mut blocks[rng.usize(..7)].1;
                let place = rng.usize(..data.len());
                data[place] = rng.u8(..);
                comparison.run(&blocks);
            }
        }
        assert_eq!(refused, ROUNDS);
    }

    #[test]
    fn plain_values_dropped_fields_and_defaults() {
        let mut fields = vec![
            same(r#""boolean""#, &[b"\0", b"\x01"]),
            same(r#"["int", "null"]"#, &[b"\x02", b"\0\x7f", b"\x80\0\x01"]),
            (r#""long""#, r#"["null", "long"]"#, LONGS),
            same(r#""float""#, &[b"1234"]),
            same(r#"["null", "double"]"#, &[b"\0", b"\x0212345678"]),
            same(r#""string""#, TEXTS),
            same(FIXED, &[b"123456789"]),
            same(ENUM, &[b"\0", b"\x02"]),
            same(r#"["null", "long", "bytes"]"#, &[b"\0", b"\x02\x09", b"\x04\x02\xff"]),
            ("", r#""string", "default": "none""#, &[]),
        ];
        // Twelve skips in a row become one operation.
        let dropped: [Field; 3] =
            [(r#""long""#, "", LONGS), (r#""bytes""#, "", TEXTS), (r#"["null", "float"]"#, "", &[b"\0", b"\x021234"])];
        fields.extend(dropped.repeat(4));
        check(&fields, true);
    }

    #[test]
    fn arrays_and_maps() {
        /// Seventy zeros: more than the spare rows of a list.
        const MANY: [u8; 73] = {
            let mut items = [0; 73];
            (items[0], items[1]) = (0x8c, 0x01);
            items
        };
        let fields = [
            same(r#"{"type": "array", "items": "int"}"#, &[b"\0", b"\x02\x01\x04\x02\x03\0", &MANY]),
            same(r#"{"type": "map", "values": ["null", "string"]}"#, &[b"\0", b"\x04\x02a\0\x02b\x02\x02c\0"]),
            (r#"{"type": "array", "items": "double"}"#, "", &[b"\0", b"\x0212345678\0"]),
        ];
        check(&fields, true);
    }

    #[test]
    fn lanes_that_have_different_things_to_do() {
        const POINT: &str = r#"["null", {"type": "record", "name": "P", "fields": [
            {"name": "x", "type": "long"}, {"name": "tag", "type": ["string", "null"]}]}]"#;
        const PATH: &str = r#"[{"type": "record", "name": "Q", "fields": [
            {"name": "steps", "type": {"type": "array", "items": "boolean"}}]}, "null"]"#;
        const GRID: &str = r#"["null", {"type": "array", "items": {"type": "array", "items": ["int", "string"]}}]"#;
        let fields = [
            same(POINT, &[b"\0", b"\x02\x03\x02", b"\x02\x81\x01\0\x02a"]),
            same(PATH, &[b"\x02", b"\0\0", b"\0\x04\x01\0\0"]),
            same(GRID, &[b"\0", b"\x02\0", b"\x02\x02\0\0", b"\x02\x04\x02\0\x05\0\x04\x02\x02a\0\x07\0\0"]),
            (r#"["null", {"type": "map", "values": "long"}]"#, "", &[b"\0", b"\x02\0", b"\x02\x04\0\x01\x02a\x03\0"]),
            ("", r#"["null", {"type": "array", "items": "string"}], "default": null"#, &[]),
            ("", r#"{"type": "array", "items": "string"}, "default": ["a", "bc"]"#, &[]),
        ];
        check(&fields, true);
    }

    #[test]
    fn long_lists_of_numbers_and_long_values() {
        /// A count or length of two bytes, `BYTES` in all, and the end of a list if `last` is zero.
        const fn counted<const BYTES: usize>(count: usize, pattern: &[u8], last: u8) -> [u8; BYTES] {
            let (mut bytes, mut at) = ([last; BYTES], 2);
            (bytes[0], bytes[1]) = ((count << 1) as u8 | 0x80, (count >> 6) as u8);
            while at < BYTES - 1 {
                (bytes[at], at) = (pattern[(at - 2) % pattern.len()], at + 1);
            }
            bytes
        }
        const INTS: &[&[u8]] = &[b"\0", b"\x02\x01\0", &counted::<83>(40, b"\x01\xff\xff\x03", 0)];
        const WIDE: &[&[u8]] = &[b"\0", &counted::<135>(24, b"\x07\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01", 0)];
        const FLOATS: &[&[u8]] = &[b"\x021234\0", &counted::<163>(40, b"12345", 0)];
        const DOUBLES: &[&[u8]] = &[b"\0", &counted::<163>(20, b"12345", 0)];
        const VALUES: &[&[u8]] =
            &[b"\0", b"\x02a", &counted::<131>(129, b"abc", b'd'), &counted::<602>(600, b"abc", b'd')];
        let [ints, longs, floats, doubles] = [
            r#"{"type": "array", "items": "int"}"#,
            r#"{"type": "array", "items": "long"}"#,
            r#"{"type": "array", "items": "float"}"#,
            r#"{"type": "array", "items": "double"}"#,
        ];
        let fields = [
            same(ints, INTS),
            (ints, longs, INTS),
            same(floats, FLOATS),
            same(doubles, DOUBLES),
            (floats, "", FLOATS),
            (longs, "", WIDE),
            same(r#""string""#, VALUES),
            same(longs, WIDE),
        ];
        check(&fields, true);
    }

    #[test]
    fn promoted_and_converted_values() {
        let fields = [
            (r#""int""#, r#""long""#, &LONGS[..2]),
            (r#""long""#, r#""float""#, LONGS),
            (r#""float""#, r#""double""#, &[b"1234"]),
            same(r#"{"type": "int", "logicalType": "time-millis"}"#, &[b"\x02"]),
            same(r#"{"type": "bytes", "logicalType": "decimal", "precision": 30}"#, DECIMALS),
            same(r#"{"type": "bytes", "logicalType": "decimal", "precision": 50}"#, DECIMALS),
            same(r#"{"type": "bytes", "logicalType": "decimal", "precision": 90}"#, DECIMALS),
            same(r#"{"type": "fixed", "name": "D", "size": 12, "logicalType": "duration"}"#, &[b"123412341234"]),
            same(
                r#"{"type": "record", "name": "Chain", "fields": [{"name": "next", "type": ["null", "Chain"]}]}"#,
                &[b"\0", b"\x02\x02\0"],
            ),
        ];
        check(&fields, false);
    }
}
