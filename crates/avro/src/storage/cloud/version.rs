//! An object's version, in the one form that listings and responses are both brought into.

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::fmt::rfc2822::DateTimeParser;
use jiff::tz::Offset;

pub(super) const MODIFIED: &str = "modified:";

/// The ETag, or else the modification time.
pub(super) fn version(tag: Option<&str>, seconds: Option<i64>) -> Option<String> {
    tag.and_then(by_tag).or_else(|| by_time(seconds?))
}

/// Without its quotes, which listings and responses do not agree on.
pub(super) fn by_tag(tag: &str) -> Option<String> {
    Some(tag.trim().replace('"', "")).filter(|tag| !tag.is_empty())
}

/// In whole seconds, as a response states it. 0 stands for an unknown time.
pub(super) fn by_time(seconds: i64) -> Option<String> {
    (seconds != 0).then(|| format!("{MODIFIED}{seconds}"))
}

/// Of a date in any of HTTP's three forms, or in ISO 8601.
pub(super) fn seconds_of(date: &str) -> Option<i64> {
    let date = date.split_whitespace().collect::<Vec<_>>().join(" ").replace(" UTC", " GMT");
    let in_old_form = || {
        let (_weekday, rest) = date.split_once(' ')?;
        let forms = ["%d-%b-%y %H:%M:%S GMT", "%d-%b-%Y %H:%M:%S GMT", "%b %d %H:%M:%S %Y"];
        Offset::UTC.to_timestamp(forms.iter().find_map(|form| DateTime::strptime(form, rest).ok())?).ok()
    };
    let usual = DateTimeParser::new().relaxed_weekday(true).parse_timestamp(&date);
    usual.or_else(|_| date.parse::<Timestamp>()).ok().or_else(in_old_form).map(|time| time.as_second())
}
