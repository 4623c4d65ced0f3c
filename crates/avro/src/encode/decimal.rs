//! Decimals, from any scale or from text, into their stored bytes.

use num_bigint::{BigInt, BigUint, Sign};

use super::bytes::Encoded;
use super::column::unfit;
use crate::decode::split_big;
use crate::error::{Error, Result};
use crate::options::ParsedOptions;
use crate::schema::{Kind, Logical, Type, check_digits, digits_in};

/// A value in the type's own scale, which fits its precision.
#[inline]
pub(super) fn write_small(value: i128, kind: &Kind, out: &mut Encoded) -> Result<()> {
    let length = (128 - (value ^ (value >> 127)).leading_zeros() as usize) / 8 + 1;
    let bytes = (value << (128 - 8 * length)).to_be_bytes();
    if let Kind::Fixed { .. } = kind {
        return store(&bytes[..length], kind, out);
    }
    out.count(length);
    out.start_of::<16>(&bytes, length)
}

#[inline]
fn store(least: &[u8], kind: &Kind, out: &mut Encoded) -> Result<()> {
    let &Kind::Fixed { size, .. } = kind else { return out.sized(least) };
    out.reserve(size)?;
    out.data.extend(std::iter::repeat_n(if least[0] < 0x80 { 0 } else { 0xff }, size - least.len()));
    out.raw(least)
}

/// `type_` is a decimal or a big-decimal.
pub(super) fn write(mut unscaled: BigInt, places: i32, type_: &Type, out: &mut Encoded) -> Result<()> {
    let Some(Logical::Decimal { precision, scale }) = type_.logical else {
        let mut parts = Encoded::default();
        parts.sized(&unscaled.to_signed_bytes_be())?;
        parts.long(places.into());
        return out.sized(&parts.data);
    };
    let power = |exponent: u32| BigUint::from(10u8).pow(exponent);
    let shift = i64::from(scale) - i64::from(places);
    if shift != 0 && unscaled.sign() != Sign::NoSign {
        if shift >= precision.into() {
            return Err(too_many_digits(precision));
        }
        let factor = BigInt::from(power(shift.unsigned_abs() as u32));
        if shift < 0 && (&unscaled % &factor).sign() != Sign::NoSign {
            return Err(unfit(format!("the decimal has more than the {scale} places of its Avro type")));
        }
        unscaled = if shift < 0 { unscaled / factor } else { unscaled * factor };
    }
    // Three bits are less than a digit, so the power is needed only near the limit.
    if unscaled.bits() > 3 * u64::from(precision) && *unscaled.magnitude() >= power(precision) {
        return Err(too_many_digits(precision));
    }
    store(&unscaled.to_signed_bytes_be(), &type_.kind, out)
}

/// A decimal or big-decimal that was read as its base type.
pub(super) fn write_stored(bytes: &[u8], type_: &Type, limits: &ParsedOptions, out: &mut Encoded) -> Result<()> {
    let (unscaled, scale) = match type_.logical {
        Some(Logical::Decimal { scale, .. }) => (bytes, scale.into()),
        _ => split_big(bytes).map_err(|_| unfit("the bytes are not a big-decimal"))?,
    };
    check_digits(digits_in(unscaled), limits)?;
    write(BigInt::from_signed_bytes_be(unscaled), scale as i32, type_, out)
}

/// The unscaled value and the scale of text such as `-12.50`.
pub(super) fn parse(text: &str, limits: &ParsedOptions) -> Result<(BigInt, i32)> {
    let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
    check_digits(text.len().saturating_sub("-0.".len()) as u64, limits)?;
    let is_plain =
        whole.trim_start_matches(['-', '+']).bytes().chain(fraction.bytes()).all(|sign| sign.is_ascii_digit());
    let unscaled = format!("{whole}{fraction}").parse().ok().filter(|_| is_plain);
    let unscaled = unscaled.ok_or_else(|| unfit(format!("{:?} is not a decimal", format!("{text:.100}"))))?;
    Ok((unscaled, fraction.len() as i32))
}

#[cold]
pub(super) fn too_many_digits(precision: u32) -> Error {
    unfit(format!("the decimal has more than the {precision} digits of its Avro type"))
}
