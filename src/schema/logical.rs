//! Logical types.

use std::fmt;

use serde_json::{Map, Value};

use super::Kind;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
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

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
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
    /// `None` for an unknown or invalid logical type, which reads as its base type.
    pub(super) fn parse(attributes: &Map<String, Value>, base: &Kind) -> Option<Self> {
        use TimeUnit::*;
        Some(match (attributes.get("logicalType")?.as_str()?, base) {
            ("decimal", Kind::Bytes) => decimal(attributes, u32::MAX)?,
            ("decimal", Kind::Fixed { size, .. }) => {
                decimal(attributes, (std::f64::consts::LOG10_2 * (8.0 * *size as f64 - 1.0)) as u32)?
            }
            ("big-decimal", Kind::Bytes) => Self::BigDecimal,
            ("uuid", Kind::String | Kind::Fixed { size: 16, .. }) => Self::Uuid,
            ("date", Kind::Int) => Self::Date,
            ("time-millis", Kind::Int) => Self::Time(Millis),
            ("time-micros", Kind::Long) => Self::Time(Micros),
            ("timestamp-millis", Kind::Long) => Self::Timestamp(Millis),
            ("timestamp-micros", Kind::Long) => Self::Timestamp(Micros),
            ("timestamp-nanos", Kind::Long) => Self::Timestamp(Nanos),
            ("local-timestamp-millis", Kind::Long) => Self::LocalTimestamp(Millis),
            ("local-timestamp-micros", Kind::Long) => Self::LocalTimestamp(Micros),
            ("local-timestamp-nanos", Kind::Long) => Self::LocalTimestamp(Nanos),
            ("duration", Kind::Fixed { size: 12, .. }) => Self::Duration,
            _ => return None,
        })
    }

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

    /// Whether a stored value means the same under both. Milliseconds read as microseconds do not.
    pub(super) fn agree(a: Option<Self>, b: Option<Self>) -> bool {
        match (a, b) {
            (
                Some(Self::Timestamp(a) | Self::LocalTimestamp(a)),
                Some(Self::Timestamp(b) | Self::LocalTimestamp(b)),
            ) => a == b,
            (Some(a), Some(b)) => a == b,
            _ => true,
        }
    }

    /// Whether `wanted` says all that `written` says and nothing else, so that nobody need have chosen it.
    pub(super) fn covers(wanted: Option<Self>, written: Option<Self>) -> bool {
        match (wanted, written) {
            (Some(Self::Decimal { precision, scale }), Some(Self::Decimal { precision: digits, scale: same })) => {
                scale == same && precision >= digits
            }
            (Some(Self::Uuid) | None, Some(Self::Uuid) | None) => true,
            _ => wanted == written,
        }
    }
}

fn decimal(attributes: &Map<String, Value>, max_precision: u32) -> Option<Logical> {
    let whole = |value: &Value| u32::try_from(i32::try_from(value.as_i64()?).ok()?).ok();
    let precision = whole(attributes.get("precision")?)?;
    let scale = attributes.get("scale").map_or(Some(0), whole)?;
    ((1..=max_precision).contains(&precision) && scale <= precision).then_some(Logical::Decimal { precision, scale })
}

impl fmt::Display for Logical {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Decimal { precision, scale } => write!(f, "decimal with precision {precision} and scale {scale}"),
            other => f.write_str(other.name()),
        }
    }
}
