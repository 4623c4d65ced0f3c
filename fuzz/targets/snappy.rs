//! The input is up to four raw snappy streams. Side by side, they must give what the `snap` crate gives.

#![no_main]

use rangeio_avro::internal::compare_snappy;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Some((&choice, rest)) = input.split_first() else { return };
    let pieces = rest.chunks(rest.len().div_ceil(1 + usize::from(choice % 4)).max(1));
    let streams: Vec<Vec<u8>> =
        pieces.map(|piece| if choice < 128 { with_true_size(piece) } else { piece.into() }).collect();
    compare_snappy(&streams.iter().map(Vec::as_slice).collect::<Vec<_>>());
});

/// Chance alone would hardly ever state the size that the elements come to.
fn with_true_size(elements: &[u8]) -> Vec<u8> {
    let stating = |size: u64| [&[size as u8 | 0x80, (size >> 7) as u8 | 0x80, (size >> 14) as u8], elements].concat();
    match snap::raw::Decoder::new().decompress_vec(&stating(1 << 17)) {
        Err(snap::Error::HeaderMismatch { got_len, .. }) => stating(got_len),
        _ => stating(1 << 17),
    }
}
