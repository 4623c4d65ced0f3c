//! What `convert` writes. `tests/peers` has other programs read it.

use std::fs;

use rangeio::{Options, Source};
use serde_json::json;

use crate::folder::{Folder, SCHEMA, damaged, pairs};
use crate::support::{Container, long, sized};

/// Blocks of about 20 KB that compress to half.
pub fn bulky(codec: &str, blocks: i64, metadata: &[(&str, &[u8])]) -> Container {
    let mut rng = fastrand::Rng::with_seed(1);
    let mut row = |id| [long(id), long(1), sized(Vec::from_iter((0..200).map(|_| rng.u8(b'a'..b'q'))))].concat();
    let file = Container::with_metadata(SCHEMA, codec, metadata);
    (0..blocks).fold(file, |file, block| file.block(100, Vec::from_iter((0..100).flat_map(|id| row(block * 100 + id)))))
}

pub fn lake() -> Folder {
    Folder::empty()
        .with("lake/day=1/a.avro", pairs("null", 1).bytes)
        .with("lake/day=1/late/b.avro", pairs("snappy", 2).bytes)
        .with("lake/day=2/zone=a%2Fb/c.avro", pairs("deflate", 1).bytes)
        .with("lake/_SUCCESS", "")
}

fn payloads(bytes: &[u8]) -> Vec<&[u8]> {
    let blocks = Source::from_bytes(bytes.to_vec(), &Options::new()).unwrap().blocks().unwrap().map(Result::unwrap);
    blocks.map(|block| &bytes[block.offset as usize..(block.offset + block.bytes) as usize - 16]).collect()
}

#[test]
fn a_folder_keeps_the_partitions_and_one_file_gets_them_as_columns() {
    let folder = lake();
    folder.run("convert lake -o out/").ends(0, "wrote 2 files, 8 rows, ");
    assert_eq!(folder.files("out"), ["day=1/part-00000.avro", "day=2/zone=a%2Fb/part-00000.avro"]);
    assert_eq!(folder.run("cat out").ok().lines(), folder.run("cat lake").lines());
    folder.run("convert lake -o all.avro").ends(0, "wrote 1 file, 8 rows, ");
    assert_eq!(folder.run("cat all.avro").lines()[7], json!({"id": 1, "data": "aGk=", "day": 2, "zone": "a/b"}));

    folder.run("convert lake/day=2 -o more/day=2/ --format json --columns day,id").ends(0, "1 file");
    assert_eq!(
        fs::read_to_string(folder.path("more/day=2/zone=a%2Fb/part-00000.json")).unwrap(),
        "{\"id\":0}\n{\"id\":1}\n"
    );
    folder.run("convert lake -o both/ --partition-columns").ends(0, "");
    assert_eq!(folder.run("cat both").lines(), folder.run("cat all.avro").lines());
}

#[test]
fn a_key_in_the_outputs_path_takes_one_value() {
    let folder = lake().with("odd/event-date=1/a.avro", pairs("null", 1).bytes);
    folder.run("convert lake/day=1 -o out/day=9/").ends(0, "6 rows");
    assert_eq!(folder.files("out"), ["day=9/part-00000.avro"]);
    folder.run("convert lake -o out/day=8/").ends(2, "several values");
    folder.run("convert odd -o odd.avro").ends(2, "\"event-date\" cannot be a field's name");
    folder.run("convert odd -o kept/").ends(0, "2 rows");
    folder.run("convert odd -o odd.avro --columns id").ends(0, "2 rows");
}

#[test]
fn a_schema_that_strict_parsers_refuse_is_copied_as_it_is() {
    let odd = r#"{"type":"record","name":"a-b","fields":[{"name":"c d","type":["long","long"],"default":null}]}"#;
    let folder = Folder::of(&Container::new(odd, "null").block(1, [long(1), long(7)].concat()));
    folder.run("convert a.avro -o b.avro").ends(0, "1 row");
    assert_eq!(folder.run("meta b.avro").lines()[0]["metadata"]["avro.schema"], odd);
}

#[test]
fn every_file_has_the_merged_schema_unless_one_is_given() {
    let newer = SCHEMA.replace("}]}", r#"},{"name":"new","type":"int"}]}"#);
    let file = Container::new(&newer, "null").block(1, [long(9), long(0), long(5)].concat());
    let folder = lake().with("lake/day=3/d.avro", file.bytes).with("old.avsc", SCHEMA);
    folder.run("convert lake -o out/").ends(0, "9 rows");
    assert_eq!(folder.run("cat out --columns new").lines()[7..], [json!({"new": null}), json!({"new": 5})]);
    folder.run("convert lake -o old/ --schema old.avsc").ends(0, "9 rows");
    assert_eq!(folder.run("cat old").lines()[8], json!({"id": 9, "data": null}));
}

#[test]
fn blocks_are_copied_where_the_codec_and_schema_stay() {
    let huge = bulky("deflate", 0, &[]).block(3, [long(1), long(1), sized(vec![7; 2 << 20])].concat().repeat(3));
    for file in [bulky("deflate", 60, &[("owner", b"\xff")]), bulky("null", 9, &[]), bulky("snappy", 9, &[]), huge] {
        let folder = Folder::of(&file);
        for flags in ["--threads 1", "--threads 3 --batch-rows 150"] {
            folder.run(&format!("convert a.avro -o b.avro {flags}")).ends(0, "1 file");
            assert!(payloads(&fs::read(folder.path("b.avro")).unwrap()) == payloads(&file.bytes), "{flags}");
        }
        let [old, new] = ["a", "b"].map(|name| folder.run(&format!("meta {name}.avro")).lines().remove(0));
        assert_eq!(old["metadata"], new["metadata"]);
    }
}

#[test]
fn tiny_blocks_are_joined_and_a_new_codec_or_schema_is_written_anew() {
    let folder = Folder::of(&pairs("snappy", 1000)).with("b.avro", bulky("deflate", 10, &[]).bytes);
    folder.run("convert a.avro -o joined.avro").ends(0, "2,000 rows");
    assert_eq!(folder.run("blocks joined.avro").lines().len(), 1);
    for (flags, codec) in [("--codec zstd", "zstandard"), ("--codec xz", "xz"), ("--columns id", "deflate")] {
        folder.run(&format!("convert a.avro b.avro -o out.avro {flags}")).ends(0, "3,000 rows");
        assert_eq!(folder.run("meta out.avro").lines()[0]["codec"], codec);
        assert_eq!(folder.run("cat out.avro").ids(), folder.run("cat a.avro b.avro").ids());
    }
    folder.run("cat b.avro --limit 150 -o first.zstd.avro").ok();
    assert_eq!(folder.run("cat first.zstd.avro").ids(), Vec::from_iter(0..150));
    assert_eq!(folder.run("meta first.zstd.avro").lines()[0]["codec"], "zstandard");
}

#[test]
fn metadata_on_which_joined_files_disagree_is_left_out_and_named() {
    let file = |job: &[u8]| bulky("null", 1, &[("owner", b"billing"), ("job", job)]).bytes;
    let folder = Folder::empty().with("a.avro", file(b"1")).with("b.avro", file(b"2"));
    folder.run("convert a.avro b.avro -o out.avro").ends(0, "disagree: job");
    let metadata = &folder.run("meta out.avro").lines()[0]["metadata"];
    assert_eq!((&metadata["owner"], metadata.get("job")), (&json!("billing"), None));
}

#[test]
fn repairing_keeps_the_good_blocks_and_reports_the_others() {
    let mut large = bulky("snappy", 5, &[]);
    large.bytes[large.blocks[2].offset as usize + 50] ^= 1;
    for (file, kept) in [(damaged(), vec![0, 1, 4, 5, 8, 9]), (large, Vec::from_iter((0..200).chain(300..500)))] {
        let folder = Folder::of(&file);
        folder.run("convert a.avro -o saved.avro").ends(1, "block at offset");
        assert_eq!(folder.names(), ["a.avro"]);
        folder.run("convert a.avro --on-damage skip -o saved.avro").ends(3, "are lost");
        assert_eq!(folder.run("cat saved.avro").ok().ids(), kept);
    }
}

#[test]
fn files_are_cut_below_their_size_and_are_mostly_full() {
    let folder = Folder::of(&bulky("null", 100, &[]));
    for format in ["avro", "avro --codec zstd", "parquet", "arrow", "csv", "json"] {
        let run = folder.run(&format!("convert a.avro -o out/ --overwrite --file-size 300kB --format {format}"));
        let names = folder.files("out");
        run.ends(0, &format!("wrote {} files, 10,000 rows", names.len()));
        let sizes = Vec::from_iter(names.iter().map(|name| fs::metadata(folder.path("out").join(name)).unwrap().len()));
        let (last, full) = sizes.split_last().unwrap();
        assert!(*last <= 300_000 && full.iter().all(|size| (200_000..=300_000).contains(size)), "{format}: {sizes:?}");
        if format.starts_with("avro") {
            assert_eq!(folder.run("cat out").ids(), Vec::from_iter(0..10_000));
        }
    }
}

#[test]
fn flags_that_would_do_nothing_are_refused() {
    let folder = Folder::of(&pairs("null", 1));
    for (flags, words) in [
        ("-o out", "give --format"),
        ("-o o.csv --codec zstd", "Avro and Parquet"),
        ("-o o.parquet --codec xz", "Parquet's codecs"),
        ("-o o.avro --codec lz4", "expected null"),
        ("-o o.avro --row-group-rows 5", "for Parquet"),
        ("-o o.avro --file-size 5MiB", "for a folder"),
        ("-o o.avro --position-columns", "not for Avro"),
        ("-o o.json --exact-text", "for CSV"),
        ("-o out/ --format table", "but table"),
        ("-o https://127.0.0.1:1/o?secret --format avro", "cannot write to https://"),
    ] {
        assert!(!folder.run(&format!("convert a.avro {flags}")).ends(2, words).messages().contains("secret"));
    }
    assert_eq!(folder.names(), ["a.avro"]);
}
