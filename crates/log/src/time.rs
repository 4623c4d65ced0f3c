//! Times as the numbers that are stored and sent.

use std::ops::RangeInclusive;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use rangeio_avro::{Error, Result};

/// The years 1 to 9999, which RFC 3339 and Protocol Buffers can express.
const SECONDS: RangeInclusive<i64> = -62_135_596_800..=253_402_300_799;
const NANOS_PER_SECOND: i128 = 1_000_000_000;

fn nanos(time: SystemTime) -> i128 {
    time.duration_since(UNIX_EPOCH)
        .map_or_else(|before| -(before.duration().as_nanos() as i128), |after| after.as_nanos() as i128)
}

/// Seconds since 1970, and the nanoseconds after them.
pub fn to_parts(time: SystemTime) -> (i64, u32) {
    let nanos = nanos(time);
    (nanos.div_euclid(NANOS_PER_SECOND) as i64, nanos.rem_euclid(NANOS_PER_SECOND) as u32)
}

/// `None` outside the years 1 to 9999.
pub fn from_parts(seconds: i64, nanos: u32) -> Option<SystemTime> {
    if !SECONDS.contains(&seconds) || i128::from(nanos) >= NANOS_PER_SECOND {
        return None;
    }
    let whole = Duration::from_secs(seconds.unsigned_abs());
    Some(if seconds < 0 { UNIX_EPOCH - whole } else { UNIX_EPOCH + whole } + Duration::from_nanos(nanos.into()))
}

pub(crate) fn is_in_range(time: SystemTime) -> bool {
    SECONDS.contains(&to_parts(time).0)
}

/// Rounded down.
pub(crate) fn to_micros(time: SystemTime) -> i64 {
    let (seconds, nanos) = to_parts(time);
    seconds.saturating_mul(1_000_000).saturating_add((nanos / 1_000).into())
}

/// Rounded up, so that a seek never lands on a message from before its time.
pub(crate) fn to_units_up(time: SystemTime, unit: Duration) -> i64 {
    u128::try_from(nanos(time)).map_or(0, |nanos| i64::try_from(nanos.div_ceil(unit.as_nanos())).unwrap_or(i64::MAX))
}

/// A publish time, kept between 1970 and 9999.
pub(crate) fn from_micros(micros: i64) -> SystemTime {
    UNIX_EPOCH + Duration::from_micros(micros.clamp(0, SECONDS.end() * 1_000_000) as u64)
}

/// In RFC 3339.
pub(crate) fn to_text(time: SystemTime) -> Result<String> {
    let (seconds, nanos) = to_parts(time);
    // Through a civil time, because jiff's timestamps stop short of the last day of 9999.
    let civil =
        jiff::civil::date(1970, 1, 1).at(0, 0, 0, 0).checked_add(jiff::SignedDuration::new(seconds, nanos as i32));
    Ok(format!("{}Z", civil.map_err(Error::internal)?))
}
