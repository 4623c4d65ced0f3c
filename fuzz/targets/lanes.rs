//! The input chooses two schemas, blocks of unequal lengths, and damage. Side by side, the kernels must make of the
//! blocks what the walker makes of them one at a time.

#![no_main]

use rangeio_avro::internal::Comparison;
use rangeio_fuzz::damage;
use rangeio_fuzz::model::evolve::{evolve, project};
use rangeio_fuzz::model::{Dice, generate};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let dice = &mut Dice::Scripted(input.iter());
    // Four blocks fill the lanes. With others left over, the slicer runs a pair, and both kernels run one alone.
    let counts: Vec<_> = (0..2 + dice.below(10)).map(|_| 1 + dice.below(4) as u64).collect();
    let (change, damaged) = (dice.below(3), dice.one_in(2).then(|| dice.below(counts.len())));
    let writer = generate::schema(dice);
    let reader = match change {
        0 => writer.clone(),
        1 => evolve(&writer, dice),
        _ => project(&writer, dice).1,
    };
    let Ok(comparison) = Comparison::new(&writer.text(), &reader.text()) else { return };

    let mut blocks: Vec<(u64, Vec<u8>)> = Vec::new();
    for count in counts {
        let data = (0..count).flat_map(|_| generate::encode(&generate::record(&writer, dice), dice));
        blocks.push((count, data.collect()));
    }
    if let Some(index) = damaged {
        damage(&mut blocks[index].1, dice);
    }
    let accepted = comparison.run(&blocks);
    assert!(accepted.walker || damaged.is_some() || change == 2, "sound records were refused");
});
