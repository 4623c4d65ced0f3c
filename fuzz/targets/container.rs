//! Any bytes as a file. However it is cut, the pieces give the whole's records and gaps, or one of them fails.

#![no_main]

use std::ops::Range;

use rangeio_avro::{Result, Source, UNBOUNDED};
use rangeio_fuzz::model::Dice;
use rangeio_fuzz::support::{CODECS, Container, MARKER, sized};
use rangeio_fuzz::{checked, options, read_all};

#[derive(Debug, Default, PartialEq)]
struct Contents {
    records: Vec<(u64, u64, Vec<u8>)>,
    gaps: Vec<Range<u64>>,
}

fn read(source: &Source, contents: &mut Contents) -> Result<()> {
    let mut reader = source.reader()?;
    while let Some(record) = reader.next_record()? {
        contents.records.push((record.block_offset(), record.index(), record.data().to_vec()));
    }
    contents.gaps.extend(reader.control().damage().into_iter().map(|damage| damage.range));
    Ok(())
}

/// Raw bytes seldom get past the header, so most inputs are given one, and markers for a byte each.
fn file(dice: &mut Dice, rest: &[u8]) -> Vec<u8> {
    let (schema, codec) = (dice.pick(&[r#""bytes""#, r#""long""#, r#""null""#]), dice.pick(&CODECS));
    let parts = rest.split(|&byte| byte == MARKER[0]);
    match dice.below(4) {
        0 => rest.to_vec(),
        1 => [Container::new(schema, codec).bytes, parts.collect::<Vec<_>>().join(&MARKER[..])].concat(),
        2 => parts.fold(Container::new(schema, codec), |file, part| file.stored_block(1, part)).bytes,
        _ => {
            // Sound blocks, whose data may hold markers and whole blocks, and then some damage.
            let values = parts.map(|part| part.split(|&byte| byte == MARKER[15]).collect::<Vec<_>>().join(&MARKER[..]));
            let mut bytes =
                values.fold(Container::new(r#""bytes""#, "null"), |file, value| file.block(1, sized(value))).bytes;
            let place = dice.below(bytes.len());
            bytes[place] ^= dice.byte();
            bytes
        }
    }
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Some((choices, rest)) = input.split_at_checked(20) else { return };
    let dice = &mut Dice::Scripted(choices.iter());
    let options = options(&[("on_damage", dice.pick(&["fail", "skip"])), ("batch_rows", dice.pick(&["1000", "2"]))]);
    let bytes = file(dice, rest);
    let mut cuts = [0, dice.below(bytes.len() + 1) as u64, dice.below(bytes.len() + 1) as u64, UNBOUNDED];
    cuts.sort();
    let source = Source::from_bytes(bytes, &options).unwrap();
    checked(source.blocks().and_then(|mut blocks| blocks.try_for_each(|block| block.map(drop)))).ok();

    let (mut whole, mut pieces) = (Contents::default(), Contents::default());
    let whole_result = checked(read(&source, &mut whole));
    if checked(cuts.windows(2).try_for_each(|cut| read(&source.with_range(cut[0]..cut[1])?, &mut pieces))).is_ok() {
        whole_result.expect("the whole fails, and no piece does");
        assert_eq!(pieces, whole, "cut at {cuts:?}");
    }
    if whole.gaps.is_empty() {
        read_all(&source);
    }
});
