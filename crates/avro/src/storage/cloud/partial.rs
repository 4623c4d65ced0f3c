//! Brings the answer to a ranged request into the one form that `object_store` takes.

use http::header::{CONTENT_LENGTH, CONTENT_RANGE, ETAG, LAST_MODIFIED};
use http::{HeaderMap, HeaderValue, StatusCode};
use jiff::Timestamp;
use jiff::fmt::rfc2822::DateTimePrinter;
use object_store::client::HttpResponse;

use super::fault::Cause;
use super::version::seconds_of;

/// Marks a response that holds only the front of the range that was asked for, up to this offset.
#[derive(Clone, Copy)]
pub(super) struct EndsAt(pub(super) u64);

pub(super) fn as_partial(mut response: HttpResponse, range: &HeaderValue) -> Result<HttpResponse, Cause> {
    // It fails on headers that do not matter here, such as a file name that is not ASCII.
    let mut headers = HeaderMap::new();
    for name in [CONTENT_LENGTH, CONTENT_RANGE, ETAG] {
        headers.extend(response.headers().get(&name).map(|value| (name, value.clone())));
    }
    headers.extend(usual_date(response.headers().get(LAST_MODIFIED)).map(|value| (LAST_MODIFIED, value)));
    if response.status() != StatusCode::PARTIAL_CONTENT {
        let length = headers.get(CONTENT_LENGTH).and_then(|value| value.to_str().ok()?.parse::<u64>().ok());
        let length = length.ok_or(Cause::IgnoresRange)?;
        let last = length.checked_sub(1).ok_or(Cause::Empty)?;
        // Some servers send a plain 200 for a range that is the whole file.
        if *range != format!("bytes=0-{last}") {
            return Err(Cause::IgnoresRange);
        }
        headers.extend(format!("bytes 0-{last}/{length}").parse().ok().map(|value| (CONTENT_RANGE, value)));
    } else if let Some((end, as_asked)) = headers.get(CONTENT_RANGE).and_then(|stated| front_only(range, stated)) {
        headers.insert(CONTENT_RANGE, as_asked);
        response.extensions_mut().insert(end);
    }
    // It wants a length even for a chunked body, and then goes by the range.
    headers.entry(CONTENT_LENGTH).or_insert(HeaderValue::from(0));
    (*response.status_mut(), *response.headers_mut()) = (StatusCode::PARTIAL_CONTENT, headers);
    Ok(response)
}

/// A date that is missing or unreadable becomes 0, which is no version.
fn usual_date(date: Option<&HeaderValue>) -> Option<HeaderValue> {
    let seconds = date.and_then(|date| seconds_of(date.to_str().ok()?)).unwrap_or(0);
    DateTimePrinter::new().timestamp_to_rfc9110_string(&Timestamp::from_second(seconds).ok()?).ok()?.parse().ok()
}

/// Where a response that stops early ends, and the `Content-Range` that the whole answer would have.
fn front_only(asked: &HeaderValue, stated: &HeaderValue) -> Option<(EndsAt, HeaderValue)> {
    let bounds = |text: &str| {
        let (first, last) = text.split_once('-')?;
        Some((first.parse::<u64>().ok()?, last.parse::<u64>().ok()?))
    };
    let (first, last) = bounds(asked.to_str().ok()?.strip_prefix("bytes=")?)?;
    let (sent, size) = stated.to_str().ok()?.trim().strip_prefix("bytes ")?.split_once('/')?;
    let (sent, last) = (bounds(sent)?, last.min(size.parse::<u64>().ok()?.checked_sub(1)?));
    let as_asked = format!("bytes {first}-{last}/{size}").parse().ok()?;
    (sent.0 == first && (first..last).contains(&sent.1)).then(|| (EndsAt(sent.1 + 1), as_asked))
}
