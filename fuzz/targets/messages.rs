//! The input chooses messages of random schemas, or is cut into payloads as it is, which tries the parser of marks.

#![no_main]

use rangeio_avro::{Decoder, DecoderOptions, JsonStyle};
use rangeio_fuzz::checked;
use rangeio_fuzz::model::{Dice, messages};

/// The single-object mark of the schema `"string"`.
const MARK: [u8; 10] = [0xc3, 0x01, 0xc7, 0x03, 0x45, 0x63, 0x72, 0x48, 0x01, 0x8f];

fn is_string(payload: &[u8]) -> bool {
    let Some(mut rest) = payload.strip_prefix(&MARK) else { return false };
    let (mut bits, mut shift) = (0u128, 0);
    while let Some((&byte, after)) = rest.split_first().filter(|_| shift < 70) {
        (bits, shift, rest) = (bits | u128::from(byte & 0x7f) << shift, shift + 7, after);
        if byte < 0x80 {
            return bits == 2 * rest.len() as u128 && str::from_utf8(rest).is_ok();
        }
    }
    false
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Some((mode, rest)) = input.split_first() else { return };
    if mode % 4 == 0 {
        messages::compare(&mut Dice::Scripted(rest.iter()));
        return;
    }
    // One byte stands for the mark, which chance would never find.
    let marked = |part: &[u8]| part.split(|&byte| byte == 0xfd).collect::<Vec<_>>().join(&MARK[..]);
    let payloads = Vec::from_iter(rest.split(|&byte| byte == 0xfe).map(marked));
    let options = DecoderOptions::new().writer_schema(r#""string""#).with("on_damage", "skip").unwrap();
    let mut decoder = Decoder::new(&options).unwrap();
    let bad = Vec::from_iter((0..).zip(&payloads).filter(|(_, payload)| !is_string(payload)).map(|(index, _)| index));
    let skipped = |decoder: &Decoder| Vec::from_iter(decoder.damage().iter().map(|damage| damage.range.start));
    let rows = checked(decoder.decode(payloads.iter().map(Some))).unwrap().num_rows();
    assert_eq!((rows, &skipped(&decoder)), (payloads.len() - bad.len(), &bad));
    checked(decoder.decode_json(payloads.iter().map(Some), JsonStyle::Plain)).unwrap();
    assert_eq!(skipped(&decoder), bad);
});
