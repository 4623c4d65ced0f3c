//! `schema`, `meta`, `blocks`, `splits` and `verify`.

use serde_json::{Value, json};

use crate::folder::{Folder, Run, SCHEMA, damaged, pairs};
use crate::support::Container;

#[test]
fn schema_prints_what_records_are_read_with() {
    let folder = Folder::of(&pairs("null", 1));
    assert_eq!(folder.run("schema a.avro").ok().lines(), [serde_json::from_str::<Value>(SCHEMA).unwrap()]);
    assert_eq!(folder.run("schema . --columns id").ok().lines()[0]["fields"], json!([{"name": "id", "type": "long"}]));
}

#[test]
fn schema_says_when_the_files_differ() {
    let empty = |schema: &str| Container::new(schema, "null").bytes;
    let folder = Folder::of(&pairs("null", 1)).with("b.avro", empty(&SCHEMA.replace(',', ", ")));
    let first = folder.run("schema .").ok().lines();
    let folder = folder.with("c.avro", empty(&SCHEMA.replace("data", "note")));
    assert_eq!(folder.run("schema *.avro").ends(0, "differ: this is that of a.avro, and c.avro has").lines(), first);
    folder.run("schema . --columns data").ends(0, "c.avro has another");
    for flags in ["--merge-schemas", "--columns id", "--schema a.avro"] {
        folder.run(&format!("schema . {flags}")).ok();
    }
    let folder = folder.with("c.avro", "text");
    assert_eq!(folder.run("schema .").ends(0, "c.avro: not an Avro container file").lines(), first);
}

#[test]
fn blocks_skips_broken_framing_in_any_range() {
    let mut file = pairs("null", 5);
    file.bytes[file.blocks[1].offset as usize] = 1;
    file.bytes.pop();
    let (folder, offset) = (Folder::of(&file), |index: usize| file.blocks[index].offset);
    let offsets = |run: &Run| run.lines().iter().map(|line| line["offset"].as_u64().unwrap()).collect::<Vec<_>>();
    let lost = format!("bytes {} to {} are lost", offset(1), offset(2));
    for source in ["a.avro", "-"] {
        let run = folder.pipe(&file.bytes, &format!("blocks {source} --on-damage skip")).ends(3, &lost);
        assert_eq!(offsets(&run.ends(3, "truncated")), [0, 2, 3].map(offset));
    }
    for cut in [offset(1), offset(1) + 1, offset(2), offset(3) + 1] {
        let halves = [format!(":{cut}"), format!("{cut}:")];
        let runs = halves.map(|range| folder.run(&format!("blocks a.avro --on-damage skip --range {range}")));
        assert_eq!(runs.iter().flat_map(offsets).collect::<Vec<_>>(), [0, 2, 3].map(offset));
        assert_eq!(runs.iter().map(|run| run.messages().matches("are lost").count()).sum::<usize>(), 2);
    }
}

#[test]
fn meta_prints_the_header_even_of_an_unknown_codec() {
    let file = Container::with_metadata(SCHEMA, "lzo", &[("raw", b"\xff")]);
    let expected = json!({
        "codec": "lzo",
        "sync_marker": "f16d61726b65722d6f662d74657374f2",
        "header_bytes": file.bytes.len(),
        "metadata": {"avro.codec": "lzo", "avro.schema": SCHEMA, "raw": {"base64": "/w=="}},
    });
    assert_eq!(Folder::of(&file).run("meta a.avro").ok().lines(), [expected]);
}

#[test]
fn blocks_lists_offsets_records_and_bytes_up_to_an_error() {
    let file = pairs("deflate", 3);
    let folder = Folder::of(&file).with("cut.avro", &file.bytes[..file.bytes.len() - 1]);
    let listed = file.blocks.iter().map(|b| json!({"offset": b.offset, "records": 2, "bytes": b.end - b.offset}));
    let listed: Vec<_> = listed.collect();
    assert_eq!(folder.run("blocks a.avro").ok().lines(), listed);
    assert_eq!(folder.run(&format!("blocks a.avro --range {}:", file.blocks[1].offset)).ok().lines(), listed[1..]);
    assert_eq!(folder.run("blocks cut.avro").ends(1, "truncated").lines(), listed[..2]);
}

#[test]
fn splits_lists_ranges_that_cat_reads_back() {
    let file = pairs("null", 100);
    let (folder, size) = (Folder::of(&file), file.bytes.len());
    assert_eq!(folder.run("splits . --size 1KiB").ok().lines(), [json!({"path": "./a.avro", "start": 0, "end": size})]);
    let pieces = folder.run("splits a.avro --size 1KiB --min-bundle-size 0").ok().lines();
    assert_eq!(pieces[1], json!({"path": "a.avro", "start": 1024, "end": 2048}));
    let read =
        |piece: &Value| folder.run(&format!("cat a.avro --range {}:{}", piece["start"], piece["end"])).ok().ids();
    assert_eq!(pieces.iter().flat_map(read).collect::<Vec<_>>(), (0..200).collect::<Vec<_>>());
}

#[test]
fn verify_lists_all_damage_in_all_files() {
    let file = damaged();
    let folder = Folder::of(&pairs("null", 2)).with("b.avro", &file.bytes).with("c.avro", "id,name");
    assert_eq!(folder.run("verify a.avro").ok().lines(), [json!({"files": 1, "records": 4, "damaged_ranges": 0})]);
    let run = folder.run("verify *.avro").ends(1, "c.avro: not an Avro container file");
    assert_eq!(run.lines(), [json!({"files": 3, "records": 10, "damaged_ranges": 3})]);
    for (line, block) in run.messages().lines().zip([file.blocks[1], file.blocks[3]]) {
        assert!(line.starts_with(&format!("rangeio: b.avro: block at offset {}: wrong snappy checksum", block.offset)));
        assert!(line.ends_with(&format!("bytes {} to {} are lost", block.offset, block.end)));
    }
    folder.run("verify b.avro --on-damage skip").ends(3, "are lost");
}
