//! However a file is cut, the pieces together give exactly its records, or at least one fails.

use fastrand::Rng;
use rangeio_avro::ErrorKind::Damaged;

use crate::files::{QUICK_CODECS, SCHEMA, beam_vector, bulky, ids, imitation, numbered, row, rows, treacherous};
use crate::read::{WAYS, all, by_batches, by_records, by_scan, refused, take, take_batches, tiled, unreadable};
use crate::shelf::Shelf;
use crate::support::{CODECS, Container, MARKER, long, sized};

/// Each side of every cut gives exactly the blocks that start in it.
fn assert_exact_at_every_cut(file: &Container) {
    let source = file.source(&[]);
    for cut in 0..=file.size() + 1 {
        for range in [0..cut, cut..file.size() + 1] {
            let found = WAYS[cut as usize % WAYS.len()](&source.with_range(range.clone()).unwrap());
            assert_eq!(found.unwrap().ids, file.owned_by(range.clone()), "{range:?}");
        }
    }
}

fn around(data: &[u8]) -> Container {
    Container::new(SCHEMA, "null").block(1, rows(0..1)).block(1, row(1, data)).block(2, rows(2..4))
}

#[test]
fn ownership_matches_beams_vector() {
    let file = beam_vector();
    assert_eq!([file.offset(0), file.offset(1), file.offset(2), file.size()], [103, 125, 147, 167]);
    let source = file.source(&[]);
    for cut in 0..=167 {
        let first_after = match cut {
            ..=103 => 100,
            104..=125 => 102,
            126..=147 => 104,
            _ => 105,
        };
        assert_eq!(all(&source.with_range(0..cut).unwrap()), ids(100..first_after), "{cut}");
        assert_eq!(all(&source.with_range(cut..167).unwrap()), ids(first_after..105), "{cut}");
    }
}

#[test]
fn every_codec_can_be_cut_at_every_byte() {
    for codec in CODECS {
        assert_exact_at_every_cut(&numbered(codec, &[2, 1]));
    }
}

#[test]
fn every_range_owns_the_blocks_that_start_in_it() {
    let file = numbered("null", &[2, 0, 1]);
    let source = file.source(&[]);
    for start in file.offset(0) - 18..file.size() + 2 {
        for end in start..file.size() + 2 {
            assert_eq!(all(&source.with_range(start..end).unwrap()), file.owned_by(start..end), "{start}..{end}");
        }
    }
}

#[test]
fn a_marker_is_found_across_the_steps_of_a_long_search() {
    let file = around(&vec![7; 80 << 10]);
    let (source, step_before) = (file.source(&[]), file.offset(2) - (72 << 10));
    for start in step_before - 20..step_before + 40 {
        assert_eq!(all(&source.with_range(start..file.size()).unwrap()), [2, 3]);
    }
}

#[test]
fn empty_blocks_are_stepped_over() {
    for codec in QUICK_CODECS {
        assert_exact_at_every_cut(&numbered(codec, &[0, 1, 0, 0, 1, 0]).stored_block(0, &[]));
    }
    assert_eq!(all(&numbered("null", &[&[0; 3000][..], &[1]].concat()).source(&[("batch_rows", "7")])), [0]);
}

#[test]
fn a_block_must_hold_exactly_its_stated_records() {
    for codec in QUICK_CODECS {
        for stated in [0, 2, 4, 1 << 40] {
            let file = numbered(codec, &[1]).block(stated, rows(1..4)).block(1, rows(4..5));
            for batch_rows in ["1", "100"] {
                let error = unreadable(&file.source(&[("batch_rows", batch_rows)]), Damaged, "");
                assert_eq!(error.offset(), Some(file.offset(1)), "{error}");
            }
        }
    }
}

#[test]
fn marker_bytes_inside_data_lose_nothing() {
    let nearly_a_block = [&MARKER[..], &long(1), &sized(row(-1, "fake")), &MARKER[..15], b"?"].concat();
    for data in [MARKER.to_vec(), MARKER.repeat(3), [&MARKER[..], b"\x02\xfe\x7f"].concat(), nearly_a_block] {
        assert_exact_at_every_cut(&around(&data));
    }
}

#[test]
fn a_block_copied_into_the_metadata_is_not_read() {
    let header = Container::with_metadata(SCHEMA, "null", &[("copy", &imitation())]);
    assert_exact_at_every_cut(&header.block(2, rows(0..2)).block(1, rows(2..3)));
}

#[test]
fn data_that_imitates_a_block_fails_the_seam_of_the_piece_before() {
    let file = around(&imitation());
    let fake = file.offset(1) + 4 + MARKER.len() as u64;
    for on_damage in ["fail", "skip"] {
        let source = file.source(&[("on_damage", on_damage)]);
        for cut in 0..=file.size() {
            let way = WAYS[cut as usize % WAYS.len()];
            if (file.offset(1) + 1..=fake).contains(&cut) {
                let first = source.with_range(0..cut).unwrap();
                refused(way(&first), Damaged, "imitates a block");
                refused(first.blocks().unwrap().collect::<Result<Vec<_>, _>>(), Damaged, "imitates a block");
            } else {
                assert_eq!(tiled(&source, &[cut], way).unwrap().ids, ids(0..4), "{cut}");
            }
        }
    }
}

#[test]
fn the_seam_is_checked_where_a_split_left_the_end() {
    let file = around(&imitation());
    let mut reader = file.source(&[]).reader().unwrap();
    take(&mut reader, 1).unwrap();
    reader.control().split_at_offset(file.offset(1) + 1).unwrap().unwrap();
    assert_eq!(take(&mut reader, 1).unwrap(), [1]);
    let checkpoint = reader.control().checkpoint().unwrap();
    refused(take(&mut reader, 1), Damaged, "imitates a block");
    unreadable(&checkpoint, Damaged, "imitates a block");
    unreadable(&checkpoint.split(10).unwrap()[0], Damaged, "imitates a block");
}

#[test]
fn no_tiling_of_treacherous_data_is_silently_wrong() {
    let mut rng = Rng::with_seed(2);
    let (mut exact, mut failed) = (0, 0);
    for round in 0..600 {
        let file = treacherous(&mut rng);
        let cuts = file.random_cuts(&mut rng);
        match tiled(&file.source(&[]), &cuts, WAYS[round % WAYS.len()]) {
            Ok(found) => {
                assert_eq!(found.ids, ids(0..5), "round {round}");
                exact += 1;
            }
            Err(_) => failed += 1,
        }
    }
    assert!(exact > 50 && failed > 50, "{exact} exact, {failed} failed");
}

#[test]
fn a_damaged_block_fails_its_owner_and_no_earlier_piece() {
    let sound = numbered("null", &[1, 1, 1, 1]);
    let damaged = sound.offset(2);
    for file in [sound.clone().with_wrong_marker(2), sound.clone().flipped(damaged + 1), sound.cut_to(damaged + 3)] {
        let source = file.source(&[]);
        for cut in 0..=file.size() {
            let (first, second) = (source.with_range(0..cut).unwrap(), source.with_range(cut..file.size()).unwrap());
            if cut <= damaged {
                assert_eq!(by_batches(&first).unwrap().ids, file.owned_by(0..cut));
            }
            let error = refused(by_records(if cut <= damaged { &second } else { &first }), Damaged, "");
            assert_eq!(error.offset(), Some(damaged));
        }
    }
}

#[test]
fn reading_ahead_claims_nothing_and_its_errors_go_with_the_split() {
    let start = numbered("snappy", &[2, 2]);
    let wrong_marker = start.clone().block(1, rows(4..5)).with_wrong_marker(2);
    for file in [wrong_marker, start.clone().block(2, rows(4..5)), start.stored_block(1, b"not snappy")] {
        for on_damage in ["fail", "skip"] {
            let mut reader = file.source(&[("batch_rows", "2"), ("on_damage", on_damage)]).reader().unwrap();
            assert_eq!(take_batches(&mut reader, 1).unwrap(), [0, 1]);
            let rest = reader.control().split_at_offset(file.offset(2)).unwrap().unwrap();
            assert_eq!(take_batches(&mut reader, usize::MAX).unwrap(), [2, 3]);
            assert!(reader.control().damage().is_empty());
            match by_scan(&rest) {
                Ok(found) => assert_eq!(found.gaps, [file.extent(2)]),
                Err(error) => assert_eq!((error.offset(), on_damage), (Some(file.offset(2)), "fail")),
            }
        }
    }
}

#[test]
fn a_piece_reads_little_beyond_its_own_blocks() {
    let file = bulky("null", 200, 10_000);
    let (own, header) = (file.offset(100)..file.offset(110), 16 << 10);
    let allowed = own.start - 16..own.end + (16 << 10);
    let shelf = Shelf::new([file]).on_read(move |_, read| {
        assert!(read.end <= header || (allowed.start <= read.start && read.end <= allowed.end), "{read:?}");
        Ok(usize::MAX)
    });
    assert_eq!(all(&shelf.source(&[]).with_range(own).unwrap()), ids(100..110));
}
