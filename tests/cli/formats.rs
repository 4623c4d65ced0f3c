//! The format that an output's name chooses, and Arrow streams that do not reach their end.

use std::fs;
use std::io::{Read, Write};

use arrow_ipc::reader::StreamReader;

use crate::folder::{Folder, damaged, pairs};

#[test]
fn the_extension_chooses_unless_a_format_is_given() {
    let folder = Folder::of(&pairs("null", 1));
    let starts: [(&[u8], &[&str]); 6] = [
        (b"Obj\x01", &["o.AVRO"]),
        (b"id,data\n", &["o.csv"]),
        (b"PAR1", &["o.parquet", "O.PARQUET", "o.csv.pq", "o.snappy.parquet", "o.parquet.snappy --format parquet"]),
        (b"ARROW1", &["o.arrow", "o.Feather", "o.ipc", "o.json --format arrow"]),
        (&[0xff; 4], &["o.arrows", "p.arrows --format arrow"]),
        (b"{\"id\":0", &["o", "o.jsonl", "o.2024", "p.parquet --format json", "o.csv --format json"]),
    ];
    for (start, outputs) in starts {
        for output in outputs {
            folder.run(&format!("cat a.avro -o {output}")).ok();
            assert!(fs::read(folder.path(output.split(' ').next().unwrap())).unwrap().starts_with(start), "{output}");
        }
    }
}

#[test]
fn a_format_or_compression_that_is_not_written_is_refused() {
    let folder = Folder::of(&pairs("null", 1));
    for (output, words) in [
        ("o.XLSX", "does not write .xlsx"),
        ("out/", "rangeio convert writes a folder"),
        ("o.orc", "give --format"),
        ("o.json.gz", "compressor"),
        ("o.json.zst --format json", "compressor"),
        ("o.lz4.parquet", "leave .lz4 out"),
    ] {
        folder.run(&format!("cat a.avro -o {output}")).ends(2, words);
    }
    assert_eq!(folder.names(), ["a.avro"]);
}

#[test]
fn a_failed_arrow_stream_gives_its_good_rows_and_then_an_error() {
    let folder = Folder::of(&damaged());
    let second = damaged().blocks[1].offset;
    for (range, rows) in [(0, 2), (second, 0)] {
        let stream = folder.run(&format!("cat a.avro --format arrow --range {range}:")).ends(1, "checksum").0.stdout;
        let mut reader = StreamReader::try_new(&stream[..], None).unwrap();
        let mut read = 0;
        while let Ok(batch) = reader.next().expect("the stream ended cleanly") {
            read += batch.num_rows();
        }
        assert_eq!(read, rows);
    }
}

#[test]
fn a_killed_arrow_stream_fails_its_reader() {
    let folder = Folder::of(&pairs("null", 1));
    let mut child = folder.command("cat - --format arrow").spawn().unwrap();
    let (mut input, mut output) = (child.stdin.take().unwrap(), child.stdout.take().unwrap());
    // Enough for the header to be read, and too little for a batch: the command waits between two messages.
    input.write_all(&pairs("null", 1000).bytes).unwrap();
    let mut reader = StreamReader::try_new(output.by_ref(), None).unwrap();
    child.kill().unwrap();
    child.wait().unwrap();
    assert!(reader.any(|batch| batch.is_err()));
}
