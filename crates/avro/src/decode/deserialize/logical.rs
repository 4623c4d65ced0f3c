//! The logical types that a visitor does not always get as they are stored.

use apache_avro::{BigDecimal, Uuid};
use num_bigint::BigInt;
use serde::de::Visitor;

use super::misfit::Result;
use crate::decode::decimal::split_big;
use crate::decode::value::parse_uuid;
use crate::options::ParsedOptions;
use crate::schema::{check_digits, digits_in};
use crate::varint;

/// A decimal of no bytes is zero.
#[inline(always)]
pub(super) fn unscaled(stored: &[u8]) -> &[u8] {
    if stored.is_empty() { &[0] } else { stored }
}

/// A uuid's text is in lower case and has hyphens. It is borrowed if it is stored that way.
#[inline]
pub(super) fn visit_uuid_text<'a, V: Visitor<'a>>(stored: &'a str, visitor: V) -> Result<V::Value> {
    if is_canonical(stored) { visitor.visit_borrowed_str(stored) } else { visit_uuid(parse_uuid(stored)?, visitor) }
}

#[inline(never)]
pub(super) fn visit_uuid<'a, V: Visitor<'a>>(uuid: Uuid, visitor: V) -> Result<V::Value> {
    visitor.visit_str(uuid.hyphenated().encode_lower(&mut Uuid::encode_buffer()))
}

fn is_canonical(text: &str) -> bool {
    const PATTERN: &[u8; 36] = b"00000000-0000-0000-0000-000000000000";
    let Ok(bytes) = <&[u8; 36]>::try_from(text.as_bytes()) else { return false };
    // With no early exit, this compiles to a few vector instructions.
    bytes.iter().zip(PATTERN).fold(true, |fits, (&byte, &pattern)| {
        let is_digit = (byte.wrapping_sub(b'0') < 10) | (byte.wrapping_sub(b'a') < 6);
        fits & if pattern == b'-' { byte == b'-' } else { is_digit }
    })
}

pub(super) fn big_decimal_text(stored: &[u8], options: &ParsedOptions) -> Result<String> {
    let (unscaled, scale) = split_big(stored)?;
    check_digits(digits_in(unscaled).max(scale.unsigned_abs()), options)?;
    Ok(BigDecimal::new(BigInt::from_signed_bytes_be(unscaled), scale).to_plain_string())
}

/// The stored encoding, without needless bytes.
pub(super) fn big_decimal_bytes(stored: &[u8]) -> Result<Vec<u8>> {
    let (unscaled, scale) = split_big(stored)?;
    let (unscaled, mut bytes) = (BigInt::from_signed_bytes_be(unscaled).to_signed_bytes_be(), Vec::new());
    varint::write(unscaled.len() as i64, &mut bytes);
    bytes.extend(unscaled);
    varint::write(scale, &mut bytes);
    Ok(bytes)
}
