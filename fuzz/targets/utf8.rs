//! Any bytes as strings. The walker and both kernels accept them exactly if `str::from_utf8` accepts each.

#![no_main]

use std::sync::LazyLock;

use rangeio_avro::internal::{Accepted, Comparison};
use rangeio_fuzz::support::sized;

/// Neither byte occurs in UTF-8.
const STRING_END: u8 = 0xfe;
const BLOCK_END: u8 = 0xff;

static STRINGS: LazyLock<Comparison> = LazyLock::new(|| Comparison::new(r#""string""#, r#""string""#).unwrap());

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    // ASCII in front moves the fuzzer's bytes across the ends of the vectors that are checked at once.
    let Some((&lead, rest)) = input.split_first() else { return };
    let mut text = [&vec![b'a'; lead.into()], rest].concat();
    // The two separators would otherwise never be tried inside a string.
    let is_one_string = text.pop().is_some_and(|last| last % 4 == 0);
    let (mut blocks, mut is_valid) = (Vec::new(), true);
    for block in text.split(|&byte| byte == BLOCK_END && !is_one_string) {
        let strings: Vec<_> = block.split(|&byte| byte == STRING_END && !is_one_string).collect();
        is_valid &= strings.iter().all(|string| str::from_utf8(string).is_ok());
        blocks.push((strings.len() as u64, strings.into_iter().flat_map(sized).collect()));
    }
    assert_eq!(STRINGS.run(&blocks), Accepted { walker: is_valid, arrow: is_valid, slicer: is_valid });
});
