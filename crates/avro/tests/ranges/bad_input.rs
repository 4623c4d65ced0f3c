//! Bad input gives an error that names its cause, and never a shorter result.

use std::io;

use fastrand::Rng;
use rangeio_avro::ErrorKind::{Damaged, InvalidArgument, InvalidSchema, Io, NotAvro, NotFound, Unsupported};
use rangeio_avro::{FileInfo, Options, Source};

use crate::files::{SCHEMA, numbered, random};
use crate::read::{WAYS, all, refused, take, tiled, unreadable};
use crate::shelf::Shelf;
use crate::support::{CODECS, Container, MARKER, long};

fn of_bytes(bytes: &[u8]) -> Source {
    Source::from_bytes(bytes.to_vec(), &Options::new()).unwrap()
}

#[test]
fn a_missing_file_is_named() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("absent.avro").display().to_string();
    let listed = Source::from_files(vec![FileInfo::new(&path, 10)], &Options::new());
    for source in [Source::new(&path, &Options::new()), listed] {
        assert_eq!(unreadable(&source.unwrap(), NotFound, "o such file").path(), Some(&*path));
    }
}

#[test]
fn other_kinds_of_file_are_not_avro() {
    let kinds: [(&[u8], &str); 5] = [
        (b"", "it is empty"),
        (b"{\"id\": 1}", "it looks like JSON"),
        (b"PAR1....", "it is a Parquet file"),
        (b"\x1f\x8b\x08\x00", "it is gzip-compressed"),
        (b"id,name\n", "it does not start with"),
    ];
    for (bytes, hint) in kinds {
        unreadable(&of_bytes(bytes), NotAvro, &format!("not an Avro container file: {hint}"));
    }
}

#[test]
fn a_file_cut_anywhere_but_between_blocks_is_truncated() {
    let whole = numbered("deflate", &[2, 0, 70]);
    for size in 1..whole.size() {
        let source = whole.clone().cut_to(size).source(&[]);
        match whole.blocks.iter().rfind(|block| block.offset <= size) {
            Some(block) if block.offset == size => assert_eq!(all(&source), whole.owned_by(0..size)),
            block => {
                let error = unreadable(&source, if size < 4 { NotAvro } else { Damaged }, "truncated");
                assert_eq!(error.offset(), block.map(|block| block.offset));
            }
        }
    }
}

#[test]
fn a_file_cut_inside_a_block_fails_in_any_tiling() {
    let mut rng = Rng::with_seed(5);
    for round in 0..400 {
        let whole = random(&mut rng, 0);
        let block = *rng.choice(&whole.blocks).unwrap();
        let file = whole.cut_to(rng.u64(block.offset + 1..block.end));
        let cuts = file.random_cuts(&mut rng);
        let source = file.source(&[("threads", "2"), ("batch_bytes", "100")]);
        refused(tiled(&source, &cuts, WAYS[round % WAYS.len()]), Damaged, "truncated");
    }
}

#[test]
fn every_byte_of_a_marker_is_checked() {
    let sound = numbered("null", &[2, 2, 2]);
    for byte in 1..=16 {
        let source = sound.clone().flipped(sound.offset(2) - byte).source(&[]);
        let error = unreadable(&source, Damaged, "sync marker");
        assert!(error.to_string().starts_with(&format!("(memory): block at offset {}: ", sound.offset(1))));
    }
}

#[test]
fn a_wrong_checksum_is_named() {
    let sound = numbered("snappy", &[2, 2]);
    let error = unreadable(&sound.clone().flipped(sound.size() - 17).source(&[]), Damaged, "checksum");
    assert_eq!(error.offset(), Some(sound.offset(1)));
}

#[test]
fn corrupt_compressed_data_names_the_codec() {
    for codec in &CODECS[1..] {
        let sound = numbered(codec, &[3]);
        let stored = &sound.bytes[sound.offset(0) as usize + 1..sound.bytes.len() - 16];
        let payload = &stored[if stored[0] < 0x80 { 1 } else { 2 }..];
        for payload in [&[0xff; 30], &payload[..payload.len() / 2], &[payload, &[0xff; 30]].concat()] {
            unreadable(&Container::new(SCHEMA, codec).stored_block(3, payload).source(&[]), Damaged, codec);
        }
    }
}

#[test]
fn an_unknown_codec_is_named_and_is_not_damage() {
    let source = Container::new(SCHEMA, "lzo").stored_block(1, b"?").source(&[("on_damage", "skip")]);
    unreadable(&source, Unsupported, "unknown codec \"lzo\"");
    assert_eq!(source.header().unwrap().codec(), "lzo");
}

#[test]
fn malformed_framing_is_named() {
    let header = numbered("null", &[]).bytes;
    let cases = [
        ([long(-1), long(0)], "record count is negative"),
        ([long(1), long(-1)], "size is negative"),
        ([vec![0xff; 11], vec![]], "record count is malformed"),
        ([long(1), long(i64::MAX)], "truncated"),
    ];
    for (prefix, cause) in cases {
        unreadable(&of_bytes(&[&header[..], &prefix.concat(), &MARKER].concat()), Damaged, cause);
    }
    unreadable(&of_bytes(&[&b"Obj\x01\0"[..], &MARKER].concat()), Damaged, "no avro.schema");
    unreadable(&of_bytes(b"Obj\x01\x02\x01"), Damaged, "header is corrupt");
    unreadable(&Container::new("{", "null").source(&[]), InvalidSchema, "(memory): invalid schema");
}

#[test]
fn a_reader_gives_the_records_before_an_error_and_then_only_that_error() {
    let mut reader = numbered("null", &[2, 2, 2]).with_wrong_marker(1).source(&[]).reader().unwrap();
    assert_eq!(take(&mut reader, 2).unwrap(), [0, 1]);
    refused(take(&mut reader, 1), Damaged, "sync marker");
    refused(take(&mut reader, 1), Damaged, "sync marker");
    refused(reader.next_batch(), InvalidArgument, "either Arrow batches or records");
}

#[test]
fn a_storages_error_keeps_its_text_and_is_never_skipped() {
    for (kind, is_retryable) in [(io::ErrorKind::TimedOut, true), (io::ErrorKind::PermissionDenied, false)] {
        let file = numbered("null", &[2, 2, 2]);
        let broken = file.offset(2);
        let shelf = Shelf::new([file])
            .on_read(move |_, read| if read.start < broken { Ok(1) } else { Err(io::Error::new(kind, "no luck")) });
        let error = unreadable(&shelf.source(&[("on_damage", "skip")]), Io, "no luck");
        assert_eq!((error.path(), error.is_retryable()), (Some("0"), is_retryable));
    }
}

#[test]
fn files_joined_end_to_end_are_named_as_such() {
    unreadable(&of_bytes(&numbered("null", &[2]).bytes.repeat(2)), Damaged, "another Avro file starts here");
}

#[test]
fn an_empty_file_named_alone_does_not_split_into_nothing() {
    refused(of_bytes(b"").split(1), NotAvro, "it is empty");
}
