//! The portable kernel gives what the one for this processor gives. Nothing else runs it where AVX2 and BMI2 are fast.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::Int64Type;
use arrow_array::{Array, RecordBatch};
use fastrand::Rng;

use super::ArrowOutput;
use crate::decode::{Decoder, Output, Refusal, Run, Sliced};
use crate::memory::Budget;
use crate::options::ParsedOptions;
use crate::schema::{ChosenBy, Schema, resolve};
use crate::varint;

const SCALARS: &str = r#"{"name": "long", "type": "long"}, {"name": "int", "type": ["int", "null"]},
    {"name": "text", "type": ["null", "string"]}, {"name": "either", "type": ["long", "bytes"]}"#;
const LIST: &str = r#", {"name": "list", "type": {"type": "array", "items": "long"}}"#;
const ROWS_PER_BLOCK: u64 = 9;

/// Writes a record with integers of any length, and returns its first.
fn write_record(with_list: bool, rng: &mut Rng, out: &mut Vec<u8>) -> i64 {
    let [first, second, third] = [(); 3].map(|()| rng.i64(..) >> rng.u32(..64));
    let length = if rng.u8(..) == 0 { 9000 } else { rng.usize(..80) };
    let int: &[i64] = if rng.bool() { &[0, second >> 32] } else { &[1] };
    [&[first], int, &[1, length as i64]].concat().into_iter().for_each(|value| varint::write(value, out));
    out.extend((0..length).map(|_| rng.alphabetic() as u8));
    let list: &[i64] = if with_list { &[2, second, third, 0] } else { &[] };
    [&[0, third], list].concat().into_iter().for_each(|value| varint::write(value, out));
    first
}

fn decode(decoder: &Arc<Decoder>, data: &[u8], runs: &[Run], portable: bool) -> Result<RecordBatch, String> {
    let mut output = ArrowOutput::new(&Budget::new(1 << 30));
    output.portable = portable;
    output.prepare(decoder, "").unwrap();
    match output.append(&[data, &vec![0xff; output.padding()]].concat(), &mut runs.to_vec()) {
        Ok(()) => Ok(output.finish().unwrap()),
        Err(Refusal::Failed(error)) if error.is_damage() => Err(error.to_string()),
        Err(_) => panic!("a refusal that is not about the data"),
    }
}

fn decoder(writer_fields: &str, reader_fields: &str) -> Arc<Decoder> {
    let options = Arc::new(ParsedOptions::default());
    let [writer, reader] = [writer_fields, reader_fields].map(|fields| {
        let text = format!(r#"{{"type": "record", "name": "R", "fields": [{fields}]}}"#);
        Arc::new(Schema::parse(&text, &options).unwrap())
    });
    Arc::new(Decoder::new(resolve(writer, reader, ChosenBy::Caller, &options).unwrap(), options))
}

/// Reads random blocks, sound and then damaged. `write` makes a record, and returns its first column's value.
fn check_blocks(decoder: &Arc<Decoder>, rng: &mut Rng, write: impl Fn(&mut Rng, &mut Vec<u8>) -> i64) {
    let (mut data, mut runs, mut longs) = (Vec::new(), Vec::new(), Vec::new());
    for offset in 0..rng.u64(1..10) {
        let (start, count) = (data.len(), rng.u64(1..=ROWS_PER_BLOCK));
        longs.extend((0..count).map(|_| write(rng, &mut data)));
        let data = start..data.len();
        runs.push(Run { offset, data, first: 0, count, is_last: true, empty_items: 0, sliced: Sliced::Untried });
    }
    let batch = decode(decoder, &data, &runs, true).unwrap();
    batch.columns().iter().for_each(|column| column.to_data().validate_full().unwrap());
    assert_eq!(batch.column(0).as_primitive::<Int64Type>().values()[..], longs);
    assert_eq!(decode(decoder, &data, &runs, false), Ok(batch));
    for _ in 0..5 {
        let place = rng.usize(..data.len());
        data[place] = rng.u8(..);
        let outcome = decode(decoder, &data, &runs, true);
        let is_sound = runs.iter().all(|run| decoder.walker().check_run(&data, &mut run.clone()).is_ok());
        assert_eq!(outcome.is_ok(), is_sound);
        assert_eq!(decode(decoder, &data, &runs, false), outcome);
    }
}

#[test]
fn both_kernels_agree_on_sound_and_damaged_blocks() {
    let mut rng = Rng::with_seed(1);
    for with_list in [false, true] {
        let fields = [SCALARS, if with_list { LIST } else { "" }].concat();
        let decoder = decoder(&fields, &fields);
        for _ in 0..100 {
            check_blocks(&decoder, &mut rng, |rng, out| write_record(with_list, rng, out));
        }
    }
}

/// Writes a value of `kind`, in a union whose null is branch `null` if there is one.
fn write_skipped(kind: &str, null: Option<u8>, rng: &mut Rng, out: &mut Vec<u8>) {
    if let Some(null) = null {
        let branch = rng.u8(..2);
        out.extend(if rng.u8(..20) == 0 { vec![branch << 1 | 0x80, 0] } else { vec![branch << 1] });
        if branch == null {
            return;
        }
    }
    let length = match kind {
        "long" => return varint::write(rng.i64(..) >> rng.u32(..64), out),
        "boolean" => return out.push(rng.u8(..2)),
        "float" => 4,
        "double" => 8,
        _ => {
            let length = rng.i64(0..100);
            varint::write(length, out);
            length
        }
    };
    out.extend((0..length).map(|_| rng.u8(..)));
}

#[test]
fn rows_of_skipped_fields_of_any_length_are_stepped_over() {
    const KEPT: &str = r#"{"name": "kept", "type": "long"}"#;
    let mut rng = Rng::with_seed(2);
    for _ in 0..200 {
        let skipped: Vec<_> = (0..rng.usize(..60))
            .map(|_| (["long", "boolean", "float", "double", "bytes"][rng.usize(..5)], rng.u8(..3).checked_sub(1)))
            .collect();
        let mut fields: Vec<_> = (0..)
            .zip(&skipped)
            .map(|(index, (kind, null))| match null {
                None => format!(r#"{{"name": "f{index}", "type": "{kind}"}}"#),
                Some(0) => format!(r#"{{"name": "f{index}", "type": ["null", "{kind}"]}}"#),
                Some(_) => format!(r#"{{"name": "f{index}", "type": ["{kind}", "null"]}}"#),
            })
            .collect();
        let (before, after) = skipped.split_at(rng.usize(..=skipped.len()));
        fields.insert(before.len(), KEPT.to_owned());
        check_blocks(&decoder(&fields.join(","), KEPT), &mut rng, |rng, out| {
            let kept = rng.i64(..);
            before.iter().for_each(|&(kind, null)| write_skipped(kind, null, rng, out));
            varint::write(kept, out);
            after.iter().for_each(|&(kind, null)| write_skipped(kind, null, rng, out));
            kept
        });
    }
}
