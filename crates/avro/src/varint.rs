//! Avro's zigzag integers of variable length.

/// The length of the longest one.
pub const MAX_BYTES: usize = 10;
pub(crate) const STOP_BITS: u64 = 0x8080_8080_8080_8080;

/// Why bytes do not start with an integer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Invalid {
    /// They end inside it.
    CutOff,
    /// It has more than 64 bits.
    TooLong,
}

/// The integer at the start of `bytes`, and its length.
#[inline(always)]
pub fn read(bytes: &[u8]) -> Result<(i64, usize), Invalid> {
    let word = bytes.first_chunk().map_or(u64::MAX, |&eight| u64::from_le_bytes(eight));
    match !word & STOP_BITS {
        0 => read_bytewise(bytes),
        stops => Ok((unzigzag(compact(word & (stops ^ (stops - 1)))), stops.trailing_zeros() as usize / 8 + 1)),
    }
}

/// Drops the continuation bits of up to eight bytes.
#[inline(always)]
pub(crate) fn compact(word: u64) -> u64 {
    let pairs = (word & 0x007f_007f_007f_007f) | ((word & 0x7f00_7f00_7f00_7f00) >> 1);
    let fours = (pairs & 0x0000_3fff_0000_3fff) | ((pairs & 0x3fff_0000_3fff_0000) >> 2);
    (fours & 0x0fff_ffff) | ((fours >> 32) << 28)
}

#[inline(never)]
fn read_bytewise(bytes: &[u8]) -> Result<(i64, usize), Invalid> {
    let mut bits = 0u64;
    for index in 0..MAX_BYTES {
        let byte = *bytes.get(index).ok_or(Invalid::CutOff)?;
        bits |= u64::from(byte & 0x7f) << (7 * index);
        if byte < 0x80 {
            let overflows = index == MAX_BYTES - 1 && byte > 1;
            return if overflows { Err(Invalid::TooLong) } else { Ok((unzigzag(bits), index + 1)) };
        }
    }
    Err(Invalid::TooLong)
}

#[inline(always)]
pub(crate) fn unzigzag(bits: u64) -> i64 {
    (bits >> 1) as i64 ^ -((bits & 1) as i64)
}

/// Appends `value` to `out`.
#[inline]
pub fn write(value: i64, out: &mut Vec<u8>) {
    let mut bits = ((value << 1) ^ (value >> 63)) as u64;
    while bits >= 0x80 {
        out.push(bits as u8 | 0x80);
        bits >>= 7;
    }
    out.push(bits as u8);
}
