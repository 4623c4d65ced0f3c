//! On both kinds of processor, the slicer accepts sound blocks, and only what the walker reads the same.

use std::sync::Arc;

use super::super::{Decoder, Run, Walker};
use super::{Sliced, Slicer};
use crate::memory::{Budget, Bytes};
use crate::options::Values;
use crate::schema::{Origin, Schema, resolve};
use crate::varint;

const FIELDS: [(&str, &str); 7] = [
    ("long", r#""long""#),
    ("int", r#"["int", "null"]"#),
    ("text", r#"["null", "string"]"#),
    ("either", r#"["boolean", {"type": "enum", "name": "E", "symbols": ["A", "B"]}]"#),
    ("map", r#"{"type": "map", "values": {"type": "array", "items": "float"}}"#),
    ("fixed", r#"{"type": "fixed", "name": "F", "size": 40}"#),
    ("inner", r#"{"type": "record", "name": "I", "fields": [{"name": "flag", "type": ["null", "boolean"]}]}"#),
];

fn write_record(rng: &mut fastrand::Rng, out: &mut Vec<u8>) {
    let longs = |values: &[i64], out: &mut Vec<u8>| values.iter().for_each(|&value| varint::write(value, out));
    let letter = |rng: &mut fastrand::Rng| if rng.u8(..) < 4 { 'é' } else { rng.alphabetic() };
    let text: String = (0..rng.usize(..80)).map(|_| letter(rng)).collect();
    longs(&[rng.i64(..) >> rng.u32(..64), 0, rng.i32(..).into(), 1, text.len() as i64], out);
    out.extend(text.bytes());
    longs(if rng.bool() { &[0, 0] } else { &[1, 1] }, out);
    out.extend(if rng.bool() { &b"\0"[..] } else { b"\x02\x02k\x0412345678\0\0" });
    out.extend([7; 40]);
    out.extend(if rng.bool() { &b"\0"[..] } else { b"\x02\x01" });
}

/// A reader of all fields, or of some in any order, with a default and a field made nullable.
fn random_decoder(rng: &mut fastrand::Rng) -> Decoder {
    let options = Arc::new(Values::default());
    let parse = |fields: &[(&str, &str)]| {
        let fields: Vec<_> =
            fields.iter().map(|(name, type_)| format!(r#"{{"name": "{name}", "type": {type_}}}"#)).collect();
        let text = format!(r#"{{"type": "record", "name": "R", "fields": [{}]}}"#, fields.join(","));
        Arc::new(Schema::parse(&text, &options).unwrap())
    };
    let mut wanted = FIELDS.to_vec();
    if rng.u8(..4) > 0 {
        wanted[0].1 = r#"["null", "long"]"#;
        wanted.push(("new", r#""string", "default": "none""#));
        wanted.retain(|_| rng.u8(..3) > 0);
        if rng.bool() {
            rng.shuffle(&mut wanted);
        }
    }
    Decoder::new(resolve(parse(&FIELDS), parse(&wanted), Origin::Caller, &options).unwrap(), options.clone())
}

type Blocks = Option<Vec<Vec<Vec<u8>>>>;

/// Each record, rewritten, so that integers with needless bytes compare equal.
fn walked(mut walker: Walker<'_>, data: &[u8], run: &mut Run) -> Option<Vec<Vec<u8>>> {
    let mut records = Vec::new();
    let read = walker.each_record(data, run, |walker, input, _| {
        let mut out = Bytes::new(&Budget::new(1 << 20));
        walker.record(input, &mut out).map(|()| records.push(out.take()))
    });
    read.ok().map(|()| records)
}

fn sliced(decoder: &Decoder, data: &[u8], mut runs: Vec<Run>, portable: bool) -> Blocks {
    let mut slicer = Slicer { portable, ..Slicer::new(&Budget::new(1 << 30)) };
    let buffer = [data, &vec![0xff; Slicer::padding(decoder)]].concat();
    slicer.slice(decoder, &buffer, &mut runs.iter_mut().collect::<Vec<_>>());
    let reader = &decoder.plan.reader;
    let again = resolve(reader.clone(), reader.clone(), Origin::Files, &decoder.options).unwrap();
    let block = |run: &mut Run| {
        let (records, ends) = slicer.take(decoder, &buffer, run)?;
        let mut start = 0;
        let record = |end| {
            let mut one = Run { data: std::mem::replace(&mut start, end)..end, count: 1, ..run.clone() };
            walked(Walker::new(&again, &decoder.options), records, &mut one).unwrap().remove(0)
        };
        Some(ends.map(record).collect())
    };
    runs.iter_mut().map(block).collect()
}

#[test]
fn the_slicer_agrees_with_the_walker() {
    let (mut rng, mut refused) = (fastrand::Rng::with_seed(2), 0);
    for _ in 0..300 {
        let (decoder, mut data, mut runs) = (random_decoder(&mut rng), Vec::new(), Vec::new());
        for offset in 0..rng.u64(1..10) {
            let (start, count) = (data.len(), rng.u64(..6));
            (0..count).for_each(|_| write_record(&mut rng, &mut data));
            let data = start..data.len();
            runs.push(Run { offset, data, first: 0, count, is_last: true, empty_items: 0, sliced: Sliced::Untried });
        }
        for faults in 0..4 {
            let expected: Blocks = runs.iter().map(|run| walked(decoder.walker(), &data, &mut run.clone())).collect();
            let got = sliced(&decoder, &data, runs.clone(), false);
            assert_eq!(sliced(&decoder, &data, runs.clone(), true), got);
            assert!(if got.is_some() { got == expected } else { faults > 0 });
            refused += usize::from(got.is_none());
            if let Some(place) = rng.choice(0..data.len()) {
                data[place] = rng.u8(..);
            }
        }
    }
    assert!(refused > 100);
}
