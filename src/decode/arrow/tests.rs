//! The portable kernel gives what the one for this processor gives. Nothing else runs it where AVX2 and BMI2 are fast.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::Int64Type;
use arrow_array::{Array, RecordBatch};

use super::super::{Decoder, Output, Refusal, Run, Sliced};
use super::ArrowOutput;
use crate::memory::Budget;
use crate::options::Values;
use crate::schema::{Origin, Schema, resolve};
use crate::varint;

const SCALARS: &str = r#"{"name": "long", "type": "long"}, {"name": "int", "type": ["int", "null"]},
    {"name": "text", "type": ["null", "string"]}, {"name": "either", "type": ["long", "bytes"]}"#;
const LIST: &str = r#", {"name": "list", "type": {"type": "array", "items": "long"}}"#;
const ROWS_PER_BLOCK: u64 = 9;

/// Writes a record with integers of any length, and returns its first.
fn write_record(with_list: bool, rng: &mut fastrand::Rng, out: &mut Vec<u8>) -> i64 {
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

#[test]
fn both_kernels_agree_on_sound_and_damaged_blocks() {
    let (options, mut rng) = (Arc::new(Values::default()), fastrand::Rng::with_seed(1));
    for with_list in [false, true] {
        let text =
            format!(r#"{{"type": "record", "name": "R", "fields": [{SCALARS}{}]}}"#, if with_list { LIST } else { "" });
        let schema = Arc::new(Schema::parse(&text, &options).unwrap());
        let plan = resolve(schema.clone(), schema, Origin::Files, &options).unwrap();
        let decoder = Arc::new(Decoder::new(plan, options.clone()));
        for _ in 0..100 {
            let (mut data, mut runs, mut longs) = (Vec::new(), Vec::new(), Vec::new());
            for offset in 0..rng.u64(1..10) {
                let (start, count) = (data.len(), rng.u64(1..=ROWS_PER_BLOCK));
                longs.extend((0..count).map(|_| write_record(with_list, &mut rng, &mut data)));
                runs.push(Run {
                    offset,
                    data: start..data.len(),
                    first: 0,
                    count,
                    is_last: true,
                    empty_items: 0,
                    sliced: Sliced::Untried,
                });
            }
            let batch = decode(&decoder, &data, &runs, true).unwrap();
            batch.columns().iter().for_each(|column| column.to_data().validate_full().unwrap());
            assert_eq!(batch.column(0).as_primitive::<Int64Type>().values()[..], longs);
            assert_eq!(decode(&decoder, &data, &runs, false), Ok(batch));
            for _ in 0..5 {
                let place = rng.usize(..data.len());
                data[place] = rng.u8(..);
                assert_eq!(decode(&decoder, &data, &runs, true), decode(&decoder, &data, &runs, false));
            }
        }
    }
}
