//! Headers, block lists and positions, and all six codecs at Beam's test size.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use rangeio_avro::{Options, Source};

use crate::files::{SCHEMA, bulky, ids, numbered, rows};
use crate::read::{all, by_scan};
use crate::shelf::Shelf;
use crate::support::{Block, CODECS, Container, MARKER, long, sized};

fn blocks(source: &Source) -> Vec<Block> {
    let listed = source.blocks().unwrap().map(Result::unwrap);
    listed
        .map(|block| Block { offset: block.offset, end: block.offset + block.bytes, records: block.records })
        .collect()
}

#[test]
fn every_codec_returns_65536_records() {
    // Few distinct values keep the slow compressors quick.
    let block: Vec<u8> = (0..32_768).flat_map(|index| long(index % 1000)).collect();
    let expected: Vec<i64> = (0..65_536).map(|index| index % 32_768 % 1000).collect();
    for codec in CODECS {
        let source = Container::new(r#""long""#, codec).block(32_768, &*block).block(32_768, &*block).source(&[]);
        assert_eq!(source.header().unwrap().codec(), codec);
        assert!(by_scan(&source).unwrap().ids == expected, "{codec}");
    }
}

#[test]
fn the_header_gives_schema_metadata_and_marker() {
    let large = vec![0xff; 100_000];
    let file = Container::with_metadata(SCHEMA, "null", &[("large", &large), ("none", b"")]).block(1, rows(0..1));
    let header = file.source(&[]).header().unwrap();
    assert_eq!((header.schema(), header.sync_marker(), header.size()), (SCHEMA, MARKER, file.offset(0)));
    assert_eq!(header.metadata().keys().collect::<Vec<_>>(), ["avro.codec", "avro.schema", "large", "none"]);
    assert_eq!(header.metadata()["large"], large);
}

#[test]
fn a_header_may_state_its_maps_size_and_leave_out_the_codec() {
    let entry = [sized("avro.schema"), sized(SCHEMA)].concat();
    let block = [long(2), sized(rows(0..2))].concat();
    let bytes = [&b"Obj\x01"[..], &long(-1), &sized(entry), &[0], &MARKER, &block, &MARKER].concat();
    let source = Source::from_bytes(bytes, &Options::new()).unwrap();
    assert_eq!((source.header().unwrap().codec(), all(&source)), ("null", ids(0..2)));
}

#[test]
fn the_block_list_follows_the_range() {
    let file = numbered("deflate", &[2, 0, 100]);
    for cut in 0..=file.size() {
        let (before, after): (Vec<Block>, _) = file.blocks.iter().partition(|block| block.offset < cut);
        assert_eq!(blocks(&file.source(&[]).with_range(0..cut).unwrap()), before);
        assert_eq!(blocks(&file.source(&[]).with_range(cut..file.size()).unwrap()), after);
    }
}

#[test]
fn the_block_list_goes_on_behind_damage_only_when_told_to() {
    let mut file = numbered("null", &[2, 2, 2]);
    let lost = file.blocks[1];
    file.bytes[lost.offset as usize] = 1;
    for on_damage in ["fail", "skip"] {
        let mut list = file.source(&[("on_damage", on_damage)]).blocks().unwrap();
        assert_eq!(list.by_ref().map(|block| block.is_ok()).collect::<Vec<_>>(), [true, false]);
        let skipped = list.skip_damage().unwrap().map(|damage| damage.range);
        assert_eq!(skipped, (on_damage == "skip").then_some(lost.offset..lost.end));
        assert_eq!(list.next().map(|block| block.unwrap().offset), skipped.map(|range| range.end));
    }
}

#[test]
fn making_a_reader_reads_nothing_and_listing_blocks_reads_little() {
    let (file, total) = (bulky("null", 10, 100_000), Arc::new(AtomicU64::new(0)));
    let counter = total.clone();
    let shelf = Shelf::new([file.clone()]).on_read(move |_, read| {
        counter.fetch_add(read.end - read.start, Relaxed);
        Ok(usize::MAX)
    });
    shelf.source(&[]).reader().unwrap();
    assert_eq!(total.load(Relaxed), 0);
    assert_eq!(blocks(&shelf.source(&[])), file.blocks);
    assert!(total.load(Relaxed) < file.size() / 10);
}

#[test]
fn a_large_block_comes_in_parts_that_know_their_place() {
    let file = numbered("snappy", &[3, 1]);
    let mut reader = file.source(&[("batch_rows", "2")]).reader().unwrap();
    for (block, first, ids) in [(0, 0, 0..2), (0, 2, 2..3), (1, 0, 3..4)] {
        let part = reader.next_block().unwrap().unwrap();
        assert_eq!((part.block_offset(), part.first_index(), part.data()), (file.offset(block), first, &*rows(ids)));
    }
    assert!(reader.next_block().unwrap().is_none());
}
