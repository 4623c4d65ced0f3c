//! Logical types.

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum TimeUnit {
    Millis,
    Micros,
    Nanos,
}

impl TimeUnit {
    pub(crate) fn per_second(self) -> i64 {
        match self {
            Self::Millis => 1_000,
            Self::Micros => 1_000_000,
            Self::Nanos => 1_000_000_000,
        }
    }

    pub(crate) fn per_day(self) -> i64 {
        86_400 * self.per_second()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Logical {
    Decimal { precision: u32, scale: u32 },
    BigDecimal,
    Uuid,
    Date,
    Time(TimeUnit),
    Timestamp(TimeUnit),
    LocalTimestamp(TimeUnit),
    Duration,
}

impl Logical {
    pub(crate) fn name(self) -> &'static str {
        use TimeUnit::*;
        match self {
            Self::Decimal { .. } => "decimal",
            Self::BigDecimal => "big-decimal",
            Self::Uuid => "uuid",
            Self::Date => "date",
            Self::Time(Millis) => "time-millis",
            Self::Time(_) => "time-micros",
            Self::Timestamp(Millis) => "timestamp-millis",
            Self::Timestamp(Micros) => "timestamp-micros",
            Self::Timestamp(Nanos) => "timestamp-nanos",
            Self::LocalTimestamp(Millis) => "local-timestamp-millis",
            Self::LocalTimestamp(Micros) => "local-timestamp-micros",
            Self::LocalTimestamp(Nanos) => "local-timestamp-nanos",
            Self::Duration => "duration",
        }
    }

    pub(super) fn unit(self) -> Option<TimeUnit> {
        match self {
            Self::Time(unit) | Self::Timestamp(unit) | Self::LocalTimestamp(unit) => Some(unit),
            _ => None,
        }
    }

    /// Whether a caller may read one as the other. No value is rounded, though one may not fit.
    pub(super) fn agree(written: Option<Self>, wanted: Option<Self>) -> bool {
        use Logical::*;
        match written.zip(wanted) {
            Some((Timestamp(from) | LocalTimestamp(from), Timestamp(to) | LocalTimestamp(to))) => {
                from.per_second() <= to.per_second()
            }
            Some((Decimal { precision: digits, scale: places }, Decimal { precision, scale })) => {
                digits <= precision && places <= scale
            }
            Some(_) => Self::covers(wanted, written),
            None => true,
        }
    }

    /// Whether `wanted` says all that `written` says and nothing else, so that nobody need have chosen it.
    pub(super) fn covers(wanted: Option<Self>, written: Option<Self>) -> bool {
        use Logical::*;
        match (wanted, written) {
            (Some(Decimal { precision, scale }), Some(Decimal { precision: digits, scale: places })) => {
                places <= scale && digits - places <= precision - scale
            }
            (Some(Time(to)), Some(Time(from)))
            | (Some(Timestamp(to)), Some(Timestamp(from)))
            | (Some(LocalTimestamp(to)), Some(LocalTimestamp(from))) => from.per_second() <= to.per_second(),
            (Some(Uuid) | None, Some(Uuid) | None) => true,
            _ => wanted == written,
        }
    }
}

/// The largest precision of a decimal in a fixed of this size.
pub(super) fn digits_of_fixed(size: usize) -> u32 {
    (std::f64::consts::LOG10_2 * (8.0 * size as f64 - 1.0)) as u32
}

impl fmt::Display for Logical {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Decimal { precision, scale } => write!(f, "decimal with precision {precision} and scale {scale}"),
            other => f.write_str(other.name()),
        }
    }
}
