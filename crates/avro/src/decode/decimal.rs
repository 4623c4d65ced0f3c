//! Decimals as exact text.

use num_bigint::{BigInt, Sign};

use super::input::Input;
use crate::error::{Error, Result};
use crate::memory::{Budget, Bytes};
use crate::options::ParsedOptions;
use crate::schema::{check_digits, digits_in, resize};

/// A stored decimal or big-decimal, with the limits on its text.
#[derive(Clone, Copy)]
pub struct Decimal<'a> {
    pub bytes: &'a [u8],
    pub(crate) options: &'a ParsedOptions,
}

impl Decimal<'_> {
    /// A big-decimal has no `scale`, since it holds its own.
    pub(crate) fn text(self, scale: Option<u32>) -> Result<String> {
        let (unscaled, scale) = scale.map_or_else(|| split_big(self.bytes), |scale| Ok((self.bytes, scale.into())))?;
        let mut text = Bytes::new(&Budget::new(self.options.max_memory_bytes));
        write(unscaled, scale, self.options, &mut text)?;
        String::from_utf8(text.take()).map_err(Error::internal)
    }
}

/// The unscaled value and the scale that a big-decimal holds.
pub(crate) fn split_big(bytes: &[u8]) -> Result<(&[u8], i64)> {
    let mut input = Input(bytes);
    let parts = input.bytes().ok().zip(input.int().ok()).filter(|_| input.0.is_empty());
    let (unscaled, scale) = parts.ok_or_else(|| Error::unrepresentable("the big-decimal is malformed"))?;
    Ok((unscaled, scale.into()))
}

/// Writes `unscaled` times ten to the power of minus `scale`, with no exponent.
pub(super) fn write(unscaled: &[u8], scale: i64, options: &ParsedOptions, out: &mut Bytes) -> Result<()> {
    if let Some(small) = resize(unscaled).map(i128::from_be_bytes) {
        return place_point(small < 0, itoa::Buffer::new().format(small.unsigned_abs()), scale, options, out);
    }
    check_digits(digits_in(unscaled), options)?;
    let large = BigInt::from_signed_bytes_be(unscaled);
    place_point(large.sign() == Sign::Minus, &large.magnitude().to_string(), scale, options, out)
}

/// Writes a value that was stored with `shift` places fewer than `scale`.
pub(super) fn write_shifted(
    unscaled: &[u8],
    shift: u32,
    scale: u32,
    options: &ParsedOptions,
    out: &mut Bytes,
) -> Result<()> {
    check_digits(scale.into(), options)?;
    write(unscaled, (scale - shift).into(), options, out)?;
    out.reserve(shift as usize + 1)?;
    out.extend((shift > 0 && shift == scale).then_some(b'.'));
    out.extend(std::iter::repeat_n(b'0', shift as usize));
    Ok(())
}

fn place_point(negative: bool, digits: &str, scale: i64, options: &ParsedOptions, out: &mut Bytes) -> Result<()> {
    check_digits(scale.unsigned_abs(), options)?;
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

    fn text(unscaled: &[u8], scale: i64) -> String {
        let mut out = Bytes::new(&Budget::new(1 << 20));
        write(unscaled, scale, &ParsedOptions::default(), &mut out).unwrap();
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
