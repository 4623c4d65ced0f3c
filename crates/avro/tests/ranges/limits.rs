//! The container's limits. Each refusal names the option that raises it, and is never skipped as damage.

use rangeio_avro::ErrorKind::{Damaged, Limit};

use crate::files::{SCHEMA, bulky, ids, numbered, row, rows};
use crate::read::{WAYS, all, unreadable};
use crate::skipping::SKIP;
use crate::support::{CODECS, Container, long};

#[test]
fn a_block_may_inflate_to_exactly_the_limit() {
    let data = row(0, vec![0; 300_000]);
    for codec in CODECS {
        let file = Container::new(SCHEMA, codec).block(1, &*data);
        assert_eq!(all(&file.source(&[("max_block_bytes", &data.len().to_string())])), [0], "{codec}");
        let source = file.source(&[SKIP, ("max_block_bytes", &(data.len() - 1).to_string())]);
        assert_eq!(unreadable(&source, Limit, "max_block_bytes").offset(), Some(file.offset(0)));
    }
}

#[test]
fn a_compression_bomb_stops_at_whichever_limit_is_lower() {
    for codec in CODECS {
        let file = Container::new(SCHEMA, codec).block(1, row(0, vec![0; 6 << 20]));
        // xz needs room for its dictionary. For the others, inflating the whole block would pass the memory limit.
        let memory = if codec == "xz" { "100MiB" } else { "5MiB" };
        unreadable(
            &file.source(&[("max_block_bytes", "300kB"), ("max_memory_bytes", memory)]),
            Limit,
            "max_block_bytes",
        );
        unreadable(&file.source(&[SKIP, ("max_memory_bytes", "5MiB")]), Limit, "max_memory_bytes");
    }
}

#[test]
fn a_huge_stated_size_is_damage_and_takes_no_memory() {
    let mut file = numbered("null", &[1]);
    file.bytes.extend([long(1), long(2 << 20), vec![0; 3 << 20]].concat());
    unreadable(&file.source(&[("max_memory_bytes", "1MiB"), ("max_block_bytes", "1MiB")]), Damaged, "sync marker");
    let snappy = Container::new(SCHEMA, "snappy").stored_block(1, b"\xff\xff\xff\xff\x03\0\0\0\0");
    unreadable(&snappy.source(&[("max_memory_bytes", "1MiB")]), Damaged, "impossible size");
}

#[test]
fn a_header_is_limited_by_its_bytes_and_by_its_entries() {
    let (large, many) = ([("note", &[0; 20_000][..])], [("", &b""[..]); 1000]);
    for metadata in [&large[..], &many] {
        let file = Container::with_metadata(SCHEMA, "null", metadata).block(1, rows(0..1));
        unreadable(&file.source(&[SKIP, ("max_header_bytes", "10kB")]), Limit, "max_header_bytes");
        assert_eq!(all(&file.source(&[("max_header_bytes", "100kB")])), [0]);
    }
}

#[test]
fn a_file_larger_than_the_memory_limit_is_read_in_smaller_steps() {
    for codec in ["null", "deflate", "zstandard"] {
        let source = bulky(codec, 100, 20_000).source(&[("max_memory_bytes", "512KiB"), ("threads", "4")]);
        for way in WAYS {
            assert_eq!(way(&source).unwrap().ids, ids(0..100), "{codec}");
        }
    }
}

#[test]
fn a_scan_narrows_before_it_fails() {
    let file = bulky("snappy", 12, 400_000);
    let verified = |memory| file.source(&[("threads", "8"), ("max_memory_bytes", memory)]).verify().unwrap();
    let mut scan = verified("1200kB");
    assert!(scan.all(|batch| batch.is_ok()));
    assert_eq!(scan.control().records_read(), 12);
    assert!(verified("500kB").last().unwrap().unwrap_err().to_string().contains("max_memory_bytes"));
}
