//! Two schemas, blocks of unequal lengths, and damage. Side by side, both builds of the kernels must make of the blocks
//! what the walker makes of them one at a time.

use rangeio_avro::internal::{Accepted, Comparison};

use super::evolve::{evolve, project};
use super::{Dice, generate};

/// `None` if the schemas do not resolve.
pub fn compare(dice: &mut Dice) -> Option<Accepted> {
    // Four blocks fill the lanes. With others left over, the slicer runs a pair, and both kernels run one alone.
    let counts: Vec<_> = (0..2 + dice.below(10)).map(|_| 1 + dice.below(4) as u64).collect();
    let (change, damaged) = (dice.below(3), dice.one_in(2).then(|| dice.below(counts.len())));
    let writer = generate::schema(dice);
    let reader = match change {
        0 => writer.clone(),
        1 => evolve(&writer, dice),
        _ => project(&writer, dice).1,
    };
    let comparison = Comparison::new(&writer.text(), &reader.text()).ok()?;

    let mut blocks: Vec<(u64, Vec<u8>)> = Vec::new();
    for count in counts {
        let data = (0..count).flat_map(|_| generate::encode(&generate::record(&writer, dice), dice));
        blocks.push((count, data.collect()));
    }
    if let Some(index) = damaged {
        generate::damage(&mut blocks[index].1, dice);
    }
    let accepted = comparison.run(&blocks);
    assert!(accepted.walker || damaged.is_some() || change == 2, "sound records were refused");
    Some(accepted)
}
