//! Exact changes to a stored value, where the reader has a finer unit or another kind of decimal.

use num_bigint::BigInt;

use super::{Kind, Logical, Type};
use crate::error::{Error, Result};
use crate::options::ParsedOptions;

const OWN_SCHEMA_ADVICE: &str = "read this file alone, by its own schema";

/// Reads a time or a timestamp in a finer unit.
#[derive(Clone, Copy, Debug)]
pub(crate) struct FinerUnit {
    pub(crate) is_int: bool,
    pub(crate) factor: i64,
    from: Logical,
    to: Logical,
}

impl FinerUnit {
    pub(super) fn between(written: &Type, wanted: &Type) -> Option<Self> {
        let (from, to) = written.logical.zip(wanted.logical)?;
        let factor = to.unit()?.per_second() / from.unit()?.per_second();
        (factor > 1).then_some(Self { is_int: matches!(written.kind, Kind::Int), factor, from, to })
    }

    pub(crate) fn apply(&self, time: i64) -> Result<i64> {
        time.checked_mul(self.factor).ok_or_else(|| {
            Error::mismatch(format!("the file has the {} {time}, which does not fit {}", self.from, self.to))
                .with_advice(OWN_SCHEMA_ADVICE)
        })
    }
}

/// Reads a decimal with a larger scale, or in other storage. A size of `None` is `bytes`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct WiderDecimal {
    pub(crate) from_size: Option<usize>,
    pub(crate) to_size: Option<usize>,
    /// The zeros that are appended.
    pub(crate) shift: u32,
    precision: u32,
}

impl WiderDecimal {
    pub(super) fn between(written: &Type, wanted: &Type) -> Option<Self> {
        let (Logical::Decimal { scale: from, .. }, Logical::Decimal { precision, scale }) =
            written.logical.zip(wanted.logical)?
        else {
            return None;
        };
        let size = |type_: &Type| if let Kind::Fixed { size, .. } = type_.kind { Some(size) } else { None };
        Some(Self { from_size: size(written), to_size: size(wanted), shift: scale.checked_sub(from)?, precision })
    }

    pub(super) fn keeps_bytes(&self) -> bool {
        self.shift == 0 && self.from_size == self.to_size
    }

    /// Lends `write` the new value: how many bytes of its sign come first, that byte, and the rest.
    pub(crate) fn apply<T>(
        &self,
        unscaled: &[u8],
        limits: &ParsedOptions,
        write: impl FnOnce(usize, u8, &[u8]) -> Result<T>,
    ) -> Result<T> {
        let padded = |digits: &[u8]| {
            let padding = self.to_size.map_or(Some(0), |size| size.checked_sub(digits.len()));
            write(padding.ok_or_else(|| self.too_large())?, if digits[0] < 0x80 { 0 } else { 0xff }, digits)
        };
        let small = resize(unscaled).and_then(|bytes| i128::from_be_bytes(bytes).checked_mul(self.factor()?));
        if let Some(value) = small {
            if 10u128.checked_pow(self.precision).is_some_and(|bound| value.unsigned_abs() >= bound) {
                return Err(self.too_large());
            }
            let sign_bits = (value ^ (value >> 127)).leading_zeros();
            return padded(&value.to_be_bytes()[(sign_bits as usize - 1) / 8..]);
        }
        check_digits(digits_in(unscaled) + u64::from(self.shift), limits)?;
        let value = BigInt::from_signed_bytes_be(unscaled) * BigInt::from(10).pow(self.shift);
        if value.magnitude().to_string().len() > self.precision as usize {
            return Err(self.too_large());
        }
        padded(&value.to_signed_bytes_be())
    }

    fn factor(&self) -> Option<i128> {
        10i128.checked_pow(self.shift)
    }

    #[cold]
    fn too_large(&self) -> Error {
        Error::mismatch(format!("the file has a decimal that does not fit the precision of {}", self.precision))
            .with_advice(OWN_SCHEMA_ADVICE)
    }
}

pub(crate) fn exact_double(whole: i64) -> Option<f64> {
    // Compared as i128, because the largest longs round up to 2^63, which a cast to i64 would clamp.
    Some(whole as f64).filter(|&double| double as i128 == i128::from(whole))
}

/// Big-endian two's complement, widened or narrowed to `N` bytes. `None` if the value needs more.
#[inline]
pub(crate) fn resize<const N: usize>(bytes: &[u8]) -> Option<[u8; N]> {
    let (excess, digits) = bytes.split_at(bytes.len().saturating_sub(N));
    let sign = if digits.first().is_some_and(|&byte| byte >= 0x80) { 0xff } else { 0 };
    let mut resized = [sign; N];
    resized[N - digits.len()..].copy_from_slice(digits);
    excess.iter().all(|&byte| byte == sign).then_some(resized)
}

/// A byte makes 2.4 digits.
pub(crate) fn digits_in(unscaled: &[u8]) -> u64 {
    unscaled.len() as u64 * 12 / 5
}

/// Arithmetic on a long decimal takes more than linear time.
pub(crate) fn check_digits(digits: u64, limits: &ParsedOptions) -> Result<()> {
    if digits > limits.max_decimal_digits as u64 {
        return Err(Error::limit("a decimal has too many digits", "max_decimal_digits", limits.max_decimal_digits));
    }
    Ok(())
}
