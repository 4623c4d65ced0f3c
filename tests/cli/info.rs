//! `rangeio info`

use serde_json::json;

use crate::convert::lake;
use crate::folder::{Folder, SCHEMA, pairs};
use crate::support::Container;

#[test]
fn it_sums_up_a_lake() {
    let newer = SCHEMA.replace(r#"{"name":"id","type":"long"}"#, r#"{"name":"new\u001b","type":"int"}"#);
    let folder = lake()
        .with("lake/day=10/d.avro", Container::with_metadata(&newer, "null", &[("owner", b"")]).bytes)
        .with("lake/_temporary/0/e.avro", "")
        .with("lake/day=1/.a.avro.crc", "");
    let mut info = folder.run("info lake --json").ok().lines().remove(0);
    let bytes: u64 =
        folder.files("lake").iter().map(|name| folder.path("lake").join(name).metadata().unwrap().len()).sum();
    assert_eq!(info["schema"].take()["fields"].as_array().unwrap().len(), 3);
    let old = ["lake/day=1/a.avro", "lake/day=1/late/b.avro", "lake/day=2/zone=a%2Fb/c.avro"];
    let expected = json!({
        "files": 4, "bytes": bytes, "records": 8, "blocks": 4,
        "codecs": {"deflate": 1, "null": 2, "snappy": 1},
        "metadata_keys": {"owner": 1},
        "partitions": [
            {"name": "day", "type": "long", "values": ["1", "2", "10"]},
            {"name": "zone", "type": "string", "values": ["a/b"]},
        ],
        "schemas": [
            {"files": old, "differences": []},
            {"files": ["lake/day=10/d.avro"], "differences": ["adds new\u{1b}: int", "lacks id"]},
        ],
        "left_out": ["lake/_SUCCESS", "lake/_temporary/", "lake/day=1/.a.avro.crc"],
        "schema": null, "merge_error": null, "problems": [],
    });
    assert_eq!(info, expected);
    let run = folder.run("info lake").ok();
    assert!(
        run.text().contains("Version 2, in 1 file\n  lake/day=10/d.avro\n  adds new\\u{1b}: int\n"),
        "{}",
        run.text()
    );
    assert_eq!(folder.run("info lake/**/*.avro --json").lines()[0]["left_out"], json!(["lake/_temporary/"]));
}

#[test]
fn it_says_what_is_wrong_and_still_sums_up_the_rest() {
    let (mut cut, conflicting) = (pairs("null", 3).bytes, Container::new(&SCHEMA.replace("long", "string"), "null"));
    cut.pop();
    let folder = Folder::empty().with("d/a.avro", cut).with("d/b.avro", conflicting.bytes).with("d/c.avro", "PAR1");
    let run = folder.run("info d --json").ends(1, "found 2 problems");
    let info = &run.lines()[0];
    assert_eq!(
        (&info["records"], &info["schemas"][1]["differences"]),
        (&json!(4), &json!(["changes id from long to string"]))
    );
    for (part, words) in
        [(&info["merge_error"], "field id"), (&info["problems"][0], "truncated"), (&info["problems"][1], "Parquet")]
    {
        assert!(part.as_str().unwrap().contains(words), "{part}");
    }
    folder.run("info d --on-damage skip").ends(3, "");
    assert_eq!(folder.run("info d/c.avro").ends(1, "it is a Parquet file").text(), "");
}

#[test]
fn it_reads_no_payload_and_takes_a_pipe() {
    let file = Container::new(SCHEMA, "snappy").stored_block(5, b"no snappy at all");
    let info = Folder::empty().pipe(&file.bytes, "info - --json").ok().lines().remove(0);
    assert_eq!((&info["records"], &info["bytes"]), (&json!(5), &json!(file.bytes.len())));
}
