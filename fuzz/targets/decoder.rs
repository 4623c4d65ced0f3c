//! The input chooses a writer schema, how it is read, records, and damage to them. All outputs must agree.

#![no_main]

use rangeio_avro::Source;
use rangeio_fuzz::model::evolve::{evolve, project};
use rangeio_fuzz::model::{Dice, generate};
use rangeio_fuzz::support::Container;
use rangeio_fuzz::{checked, options, read_all};

/// Changes to a schema's text, which make readers that fit only some records.
const SWAPS: [(&str, &str); 6] = [
    (r#""null","#, ""),
    (r#","null""#, ""),
    (r#""S1""#, r#""Other""#),
    (r#""bytes""#, r#""string""#),
    (r#""int""#, r#""boolean""#),
    (r#""f0""#, r#""other""#),
];

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let dice = &mut Dice::Scripted(input.iter());
    let mut given = vec![
        ("batch_rows", dice.pick(&["1000", "1", "7"])),
        ("batch_bytes", dice.pick(&["1MiB", "1", "300"])),
        ("invalid_utf8", dice.pick(&["fail", "replace"])),
        ("position_columns", dice.pick(&["false", "true"])),
        ("max_depth", dice.pick(&["200", "200", "200", "200", "200", "3"])),
        ("max_empty_items", dice.pick(&["2000", "2000", "2000", "2000", "2000", "3"])),
    ];
    let is_generous = given[4..].iter().all(|(_, limit)| *limit != "3");
    let (evolves, projects, swaps, blocks) = (dice.one_in(2), dice.one_in(3), dice.one_in(4), 1 + dice.below(6));
    let writer = generate::schema(dice);
    let reader = if evolves { evolve(&writer, dice) } else { writer.clone() };
    let (old, new) = if swaps { dice.pick(&SWAPS) } else { ("", "") };
    let reader_text = if swaps { reader.text().replace(old, new) } else { reader.text() };
    given.extend((evolves || swaps).then_some(("schema", &*reader_text)));
    let columns = projects.then(|| project(&reader, dice).0);
    given.extend(columns.as_deref().map(|columns| ("columns", columns)));

    let (mut file, mut records, mut is_sound) = (Container::new(&writer.text(), "null"), 0, is_generous && !swaps);
    for _ in 0..blocks {
        let count = 1 + dice.below(4);
        let mut data = (0..count).flat_map(|_| generate::encode(&generate::record(&writer, dice), dice)).collect();
        if dice.one_in(8) {
            generate::damage(&mut data, dice);
            is_sound = false;
        }
        (file, records) = (file.block(count as u64, data), records + count);
    }
    let read = checked(Source::from_bytes(file.bytes, &options(&given))).ok().and_then(|source| read_all(&source));
    assert!(!is_sound || read == Some(records), "{read:?} of {records} sound records were read");
});
