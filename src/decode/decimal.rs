//! Decimals as exact text.

use num_bigint::{BigInt, Sign};

use super::input::Input;
use crate::error::{Error, Result};
use crate::memory::Bytes;
use crate::options::Values;

/// Big-endian two's complement, widened or narrowed to `N` bytes. `None` if the value needs more.
#[inline]
pub(super) fn resize<const N: usize>(bytes: &[u8]) -> Option<[u8; N]> {
    let (excess, digits) = bytes.split_at(bytes.len().saturating_sub(N));
    let sign = if digits.first().is_some_and(|&byte| byte >= 0x80) { 0xff } else { 0 };
    let mut resized = [sign; N];
    resized[N - digits.len()..].copy_from_slice(digits);
    excess.iter().all(|&byte| byte == sign).then_some(resized)
}

/// The unscaled value and the scale that a big-decimal holds.
pub(super) fn split_big(bytes: &[u8]) -> Result<(&[u8], i64)> {
    let mut input = Input(bytes);
    let parts = input.bytes().ok().zip(input.int().ok()).filter(|_| input.0.is_empty());
    let (unscaled, scale) = parts.ok_or_else(|| Error::unrepresentable("the big-decimal is malformed"))?;
    Ok((unscaled, scale.into()))
}

/// Writes `unscaled` times ten to the power of minus `scale`, with no exponent.
pub(super) fn write(unscaled: &[u8], scale: i64, options: &Values, out: &mut Bytes) -> Result<()> {
    if let Some(small) = resize(unscaled).map(i128::from_be_bytes) {
        return place_point(small < 0, itoa::Buffer::new().format(small.unsigned_abs()), scale, options, out);
    }
    // Checked first, because the conversion takes more than linear time. A byte makes 2.4 digits.
    check_length(unscaled.len() as u64 * 12 / 5, options)?;
    let large = BigInt::from_signed_bytes_be(unscaled);
    place_point(large.sign() == Sign::Minus, &large.magnitude().to_string(), scale, options, out)
}

fn check_length(digits: u64, options: &Values) -> Result<()> {
    if digits > options.max_decimal_digits as u64 {
        return Err(Error::limit("a decimal has too many digits", "max_decimal_digits", options.max_decimal_digits));
    }
    Ok(())
}

fn place_point(negative: bool, digits: &str, scale: i64, options: &Values, out: &mut Bytes) -> Result<()> {
    check_length(scale.unsigned_abs(), options)?;
    let places = scale.unsigned_abs() as usize;
    out.reserve(digits.len() + places + 3)?;
    let zeroes = |count: usize| std::iter::repeat_n(b'0', count);
    out.extend(negative.then_some(b'-'));
    if scale <= 0 {
        out.extend(digits.bytes().chain(zeroes(if digits == "0" { 0 } else { places })));
    } else {
        let (whole, fraction) = digits.split_at(digits.len().saturating_sub(places));
        out.extend(zeroes(whole.is_empty().into()).chain(whole.bytes()).chain([b'.']));
        out.extend(zeroes(places - fraction.len()).chain(fraction.bytes()));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::memory::Budget;

    fn text(unscaled: &[u8], scale: i64) -> String {
        let mut out = Bytes::new(&Budget::new(1 << 20));
        write(unscaled, scale, &Values::default(), &mut out).unwrap();
        String::from_utf8(out.take()).unwrap()
    }

    #[test]
    fn the_point_goes_where_the_scale_says() {
        assert_eq!(text(&[0x04, 0xd2], 2), "12.34");
        assert_eq!(text(&[0xfb], 3), "-0.005");
        assert_eq!(text(&[0x0c], -2), "1200");
        assert_eq!(text(&[], 2), "0.00");
        assert_eq!(text(&[0], -2), "0");
    }

    #[test]
    fn values_past_128_bits_stay_exact() {
        let two_to_the_127 = [[0x00, 0x80].as_slice(), &[0; 15]].concat();
        assert_eq!(text(&two_to_the_127, 0), "170141183460469231731687303715884105728");
        assert_eq!(text(&[0xff; 40], 1), "-0.1");
    }
}
