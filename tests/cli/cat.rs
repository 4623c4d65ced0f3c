//! `cat` as JSON, and `count`.

use serde_json::json;

use crate::folder::{Folder, damaged, pairs};
use crate::support::{Container, long, sized};

#[test]
fn each_json_form_prints_a_record_per_line() {
    let folder = Folder::of(&pairs("deflate", 1));
    for (flags, data) in
        [("", r#""aGk=""#), ("--format json --bytes text", r#""hi""#), ("--format avro-json", r#"{"bytes":"hi"}"#)]
    {
        let expected = format!("{{\"id\":0,\"data\":{data}}}\n{{\"id\":1,\"data\":{data}}}\n");
        assert_eq!(folder.run(&format!("cat a.avro {flags}")).ok().text(), expected);
    }
}

#[test]
fn options_are_flags() {
    let file = pairs("null", 1);
    let run = Folder::of(&file).run("cat --position-columns a.avro --columns id --max-block-bytes 1MiB").ok();
    let second = json!({"id": 1, "_file": "a.avro", "_block_offset": file.blocks[0].offset, "_record_index": 1});
    assert_eq!(run.lines()[1], second);
}

#[test]
fn sources_come_in_the_order_given_at_any_thread_count() {
    let folder = Folder::of(&pairs("null", 200)).with("b.avro", pairs("snappy", 1).bytes);
    for threads in [1, 4] {
        let run = folder.run(&format!("cat b.avro *.avro --batch-bytes 500 --threads {threads}")).ok();
        assert_eq!(run.ids(), (0..2).chain(0..400).chain(0..2).collect::<Vec<_>>());
    }
    assert_eq!(folder.run("count .").ok().text(), "402\n");
}

#[test]
fn a_range_selects_the_blocks_that_start_in_it() {
    let file = pairs("null", 3);
    let (folder, second) = (Folder::of(&file), file.blocks[1].offset);
    for (range, ids) in [
        (format!(":{second}"), 0..2),
        (format!("{second}:{}", second + 1), 2..4),
        (format!("{}:", second + 1), 4..6),
        ("1KiB:1MiB".to_owned(), 0..0),
    ] {
        let ids: Vec<i64> = ids.collect();
        assert_eq!(folder.run(&format!("cat a.avro --range {range}")).ok().ids(), ids);
        assert_eq!(folder.pipe(&file.bytes, &format!("cat - --range {range}")).ok().ids(), ids);
        assert_eq!(folder.run(&format!("count a.avro --range {range}")).ok().lines(), [ids.len()]);
    }
}

#[test]
fn a_limit_stops_early_and_before_later_damage() {
    let folder = Folder::of(&pairs("null", 3)).with("damaged.avro", damaged().bytes);
    for limit in [0, 1, 5, 6, 7, 100_000] {
        for flags in ["", "--batch-rows 4"] {
            let run = folder.run(&format!("cat a.avro a.avro --limit {limit} {flags}")).ok();
            assert_eq!(run.ids(), (0..6).chain(0..6).take(limit).collect::<Vec<_>>());
        }
    }
    assert_eq!(folder.run("cat damaged.avro --limit 2").ok().ids(), [0, 1]);
}

#[test]
fn standard_input_and_named_pipes_are_read() {
    let file = pairs("snappy", 5000);
    let folder = Folder::of(&file);
    assert_eq!(folder.pipe(&file.bytes, "cat -").ok().ids(), (0..10_000).collect::<Vec<_>>());
    assert_eq!(folder.pipe(&file.bytes, "count /dev/stdin a.avro").ok().text(), "20000\n");
    for command in ["count", "schema", "meta", "blocks", "verify", "cat --format arrow", "cat --format parquet"] {
        let piped = folder.pipe(&file.bytes, &format!("{command} -")).ok();
        assert!(piped.0.stdout == folder.run(&format!("{command} a.avro")).ok().0.stdout, "{command}");
    }
}

#[test]
fn a_count_needs_no_common_schema() {
    let other = r#"{"type":"record","name":"Other","fields":[{"name":"id","type":"string"}]}"#;
    let folder = Folder::of(&pairs("null", 1))
        .with("other.avro", Container::new(other, "null").block(1, sized("x")).bytes)
        .with("longs.avro", Container::new(r#""long""#, "null").block(4, long(7).repeat(4)).bytes)
        .with("nulls.avro", Container::new(r#""null""#, "null").block(8, []).bytes);
    for (sources, count) in [("longs.avro", 4), ("nulls.avro", 8), (".", 15), ("nulls.avro other.avro a.avro", 11)] {
        assert_eq!(folder.run(&format!("count {sources}")).ok().lines(), [count]);
    }
    assert_eq!(folder.run("count *.absent --empty-match allow").ok().lines(), [0]);
}
