//! Messages of two schemas, with tombstones and damage. Together they must give what each gives as a file of its own.

use rangeio_avro::arrow_array::{Array, BinaryArray, RecordBatch};
use rangeio_avro::{Decoder, DecoderOptions, ErrorKind, JsonStyle, Result};

use super::evolve::{evolve, project};
use super::{Dice, Schema, generate};
use crate::support::{Container, options};

const MARK_BYTES: usize = 10;

fn mark(schema: &Schema, dice: &mut Dice) -> Vec<u8> {
    let record = generate::encode(&generate::record(schema, dice), dice);
    let mut reader = Container::new(&schema.text(), "null").block(1, record).source(&[]).reader().unwrap();
    [&[0xc3, 0x01], &reader.next_block().unwrap().unwrap().schema_fingerprint()[..]].concat()
}

fn as_a_file(writer: &str, record: &[u8], pairs: &[(&str, &str)]) -> Result<(RecordBatch, Vec<u8>)> {
    let source = Container::new(writer, "null").block(1, record).source(pairs);
    Ok((source.scan()?.next().unwrap()?, source.scan_json(JsonStyle::Avro)?.next().unwrap()?))
}

/// Returns how many rows were compared.
pub fn compare(dice: &mut Dice) -> usize {
    let (count, damage_odds) = (dice.pick(&[3, 9, 40]), dice.pick(&[200, 200, 12]));
    let older = generate::schema(dice);
    let versions = [evolve(&older, dice), older];
    let (texts, marks) = (versions.each_ref().map(Schema::text), versions.each_ref().map(|one| mark(one, dice)));
    let columns = dice.one_in(3).then(|| project(&versions[0], dice).0);
    let mut pairs = vec![("schema", &*texts[0]), ("max_empty_items", "2000"), ("max_decimal_digits", "1000")];
    pairs.extend(columns.as_deref().map(|columns| ("columns", columns)));
    let reading = options(&[&pairs[..], &[("on_damage", "skip")]].concat());
    let given = DecoderOptions::new().writer_schema(&texts[0]).writer_schema(&texts[1]).reading(&reading);
    pairs.push(("threads", "1"));

    let (mut payloads, mut expected, mut skipped) = (Vec::new(), Vec::new(), Vec::new());
    for _ in 0..count {
        let version = dice.below(2);
        let mut payload = marks[version].clone();
        payload.extend(generate::encode(&generate::record(&versions[version], dice), dice));
        if dice.one_in(damage_odds) {
            generate::damage(&mut payload, dice);
        }
        let writer = marks.iter().position(|mark| payload.starts_with(mark));
        match writer.map(|writer| as_a_file(&texts[writer], &payload[MARK_BYTES..], &pairs)) {
            _ if dice.one_in(10) => {
                payloads.push(None);
                expected.push(None);
                continue;
            }
            Some(Ok(own)) => expected.push(Some(own)),
            // This would fail the whole call.
            Some(Err(error)) if error.kind() != ErrorKind::Damaged => continue,
            _ => skipped.push(payloads.len() as u64),
        }
        payloads.push(Some(payload));
    }

    let mut decoder = Decoder::new(&given).unwrap();
    let slices = || payloads.iter().map(Option::as_ref);
    // The bytes after the slice leave room to decode the others in place.
    let spacious = BinaryArray::from_iter(slices().chain([Some(&vec![0; 1 << 16])])).slice(0, payloads.len());
    for batch in [decoder.decode(slices()).unwrap(), decoder.decode_array(&spacious).unwrap()] {
        assert_eq!(Vec::from_iter(decoder.damage().iter().map(|damage| damage.range.start)), skipped);
        assert_eq!(batch.num_rows(), expected.len());
        for (index, column) in batch.columns().iter().enumerate() {
            column.to_data().validate_full().unwrap();
            for (row, own) in expected.iter().enumerate() {
                match own {
                    Some((own, _)) => assert_eq!(&column.slice(row, 1), own.column(index), "row {row}"),
                    None => assert_eq!(column.slice(row, 1).logical_null_count(), 1),
                }
            }
        }
    }
    let lines = expected.iter().flat_map(|own| own.as_ref().map_or(&b"null\n"[..], |(_, line)| line));
    assert_eq!(decoder.decode_json(slices(), JsonStyle::Avro).unwrap(), Vec::from_iter(lines.copied()));
    expected.len()
}
