//! With `on_damage=skip`, good blocks are kept, and every byte range lost is reported once.

use fastrand::Rng;
use rangeio_avro::ErrorKind::{Damaged, NotAvro};

use crate::files::{
    QUICK_CODECS, SCHEMA, bulky, ids, imitation, numbered, numbered_from, random, row, rows, treacherous,
};
use crate::read::{Found, WAYS, by_records, tiled, unreadable};
use crate::shelf::Shelf;
use crate::support::{CODECS, Container, long};

pub const SKIP: (&str, &str) = ("on_damage", "skip");

fn assert_found_at_every_cut(file: &Container, expected: &Found) {
    for (pairs, step) in [(&[SKIP][..], 1), (&[SKIP, ("batch_rows", "1")], 5)] {
        let source = file.source(pairs);
        for cut in (file.offset(0) - 1..=file.size()).step_by(step) {
            assert_eq!(&tiled(&source, &[cut], WAYS[cut as usize % WAYS.len()]).unwrap(), expected, "{cut}");
        }
    }
}

/// Flips, zeroes, removes or inserts bytes among the blocks, a few times.
pub fn mangled(rng: &mut Rng, mut file: Container) -> Container {
    for _ in 0..rng.usize(1..4) {
        let start = rng.usize(file.offset(0) as usize..=file.bytes.len());
        let stretch = start..(start + rng.usize(1..60)).min(file.bytes.len());
        match rng.u8(..5) {
            0 => file.bytes[stretch].fill(0),
            1 => drop(file.bytes.drain(stretch)),
            2 => drop(file.bytes.splice(start..start, stretch.map(|_| rng.u8(..)))),
            _ => file.bytes[stretch].iter_mut().take(1).for_each(|byte| *byte ^= 1 << rng.u8(..8)),
        }
    }
    file
}

/// Makes the size of block 0 reach the marker of block `last`. Both sizes must take two bytes.
fn with_overlong_first_block(mut file: Container, last: usize) -> Container {
    let size_at = file.offset(0) as usize + 1;
    assert!(file.bytes[size_at] >= 0x80);
    let size = long(file.blocks[last].end as i64 - 16 - (size_at as i64 + 2));
    file.bytes[size_at..size_at + 2].copy_from_slice(&size);
    file
}

fn with_long_first_block(codec: &str, blocks: i64) -> Container {
    let first = Container::new(SCHEMA, codec).block(1, row(0, (0..70).map(|byte| byte * 3).collect::<Vec<u8>>()));
    (1..blocks).fold(first, |file, id| file.block(1, rows(id..id + 1)))
}

#[test]
fn a_block_is_delivered_whole_or_not_at_all() {
    for codec in QUICK_CODECS {
        let bad_last_record = [rows(2..5), long(5), long(-7)].concat();
        let file = numbered(codec, &[2]).block(4, bad_last_record).block(2, rows(6..8));
        assert_found_at_every_cut(&file, &Found::with_gap(vec![0, 1, 6, 7], file.extent(1)));
    }
}

#[test]
fn a_corrupt_snappy_block_costs_none_of_those_beside_it() {
    for block in 0..6 {
        let file = bulky("snappy", 6, 2000);
        // In the stated size, in the first tag, in the data and in the checksum.
        for place in [3, 5, 1000, file.extent(block).count() as u64 - 17] {
            let (damaged, others) =
                (file.clone().flipped(file.offset(block) + place), (0..6).filter(|&id| id != block as i64));
            assert_eq!(
                by_records(&damaged.source(&[SKIP])).unwrap(),
                Found::with_gap(others.collect(), file.extent(block))
            );
            assert_eq!(unreadable(&damaged.source(&[]), Damaged, "snappy").offset(), Some(file.offset(block)));
        }
    }
}

#[test]
fn a_lost_marker_costs_the_blocks_on_both_sides() {
    let file = numbered("null", &[1; 4]).with_wrong_marker(1);
    assert_found_at_every_cut(&file, &Found::with_gap(vec![0, 3], file.offset(1)..file.offset(3)));
}

#[test]
fn a_cut_off_end_is_a_gap() {
    let whole = numbered("null", &[2, 2]);
    let file = whole.clone().cut_to(whole.size() - 1);
    assert_found_at_every_cut(&file, &Found::with_gap(vec![0, 1], file.offset(1)..file.size()));
}

#[test]
fn a_size_that_reaches_a_later_marker_hides_no_block() {
    for codec in CODECS {
        let file = with_overlong_first_block(with_long_first_block(codec, 4), 2);
        unreadable(&file.source(&[]), Damaged, "");
        let expected = Found::with_gap(ids(1..4), file.extent(0));
        for cut in [0, file.offset(0) + 1, file.offset(1) + 1, file.offset(3)] {
            assert_eq!(tiled(&file.source(&[SKIP]), &[cut], by_records).unwrap(), expected, "{codec}, {cut}");
        }
    }
}

#[test]
fn damage_behind_such_a_size_is_never_lost_silently() {
    let file = with_overlong_first_block(with_long_first_block("null", 6), 4);
    let file = file.clone().flipped(file.offset(2) + 1);
    let source = file.source(&[SKIP]);
    let whole = by_records(&source).unwrap();
    assert!(whole.ids.ends_with(&[3, 4, 5]));
    for cut in 0..=file.size() {
        assert!(tiled(&source, &[cut], by_records).ok().is_none_or(|found| found == whole), "{cut}");
    }
}

#[test]
fn an_imitation_inside_a_damaged_block_gives_no_records() {
    let file = numbered("null", &[1]).block(2, row(1, imitation())).block(1, rows(2..3));
    for way in WAYS {
        assert_eq!(way(&file.source(&[SKIP])).unwrap(), Found::with_gap(vec![0, 2], file.extent(1)));
    }
}

#[test]
fn any_tiling_and_any_scan_give_the_records_and_gaps_of_one_reader() {
    let mut rng = Rng::with_seed(6);
    for round in 0..600 {
        let sound = random(&mut rng, 0);
        let file = mangled(&mut rng, sound);
        let expected = by_records(&file.source(&[SKIP])).unwrap();
        assert!(expected.gaps.is_sorted_by(|a, b| a.end <= b.start));
        assert_eq!(expected.gaps.is_empty(), by_records(&file.source(&[])).is_ok(), "round {round}");
        let cuts = file.random_cuts(&mut rng);
        let (rows, bytes) = (rng.u32(1..10).to_string(), rng.u32(20..200).to_string());
        let source = file.source(&[SKIP, ("threads", "3"), ("batch_rows", &rows), ("batch_bytes", &bytes)]);
        for cuts in [&cuts[..], &[]] {
            assert_eq!(tiled(&source, cuts, WAYS[round % WAYS.len()]).unwrap(), expected, "round {round}, {cuts:?}");
        }
    }
}

#[test]
fn damage_among_imitations_may_fail_a_tiling_but_never_changes_the_result() {
    let mut rng = Rng::with_seed(14);
    for round in 0..600 {
        let sound = treacherous(&mut rng);
        let file = mangled(&mut rng, sound);
        let source = file.source(&[SKIP, ("threads", "3"), ("batch_bytes", &rng.u32(20..200).to_string())]);
        let (expected, way) = (by_records(&source).unwrap(), WAYS[round % WAYS.len()]);
        assert_eq!(way(&source).unwrap(), expected, "round {round}");
        let cuts = file.random_cuts(&mut rng);
        if let Ok(found) = tiled(&source, &cuts, way) {
            assert_eq!(found, expected, "round {round}, {cuts:?}");
        }
    }
}

#[test]
fn a_file_without_a_readable_header_is_one_gap_among_several_files() {
    let stray = numbered("null", &[9; 9]).flipped(0);
    let shelf = Shelf::new([stray.clone(), numbered("null", &[2]), stray.clone(), numbered_from(2, "null", &[1])]);
    let source = shelf.source(&[SKIP, ("min_bundle_size", "0"), ("threads", "2"), ("batch_bytes", "100")]);
    for way in WAYS {
        assert_eq!(way(&source).unwrap(), Found { ids: ids(0..3), gaps: vec![0..stray.size(); 2] });
        let gaps = source.split(100).unwrap().into_iter().flat_map(|piece| way(&piece).unwrap().gaps);
        assert_eq!(gaps.collect::<Vec<_>>(), vec![0..stray.size(); 2]);
    }
    unreadable(&stray.source(&[SKIP]), NotAvro, "not an Avro container file");
}
