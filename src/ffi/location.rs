//! Locations, for callers who match files themselves.

use std::mem::MaybeUninit;

use super::call::{ErrorOut, produce};
use super::error::Status;
use super::text::Text;
use rangeio_avro::internal::leaves_out;

/// Whether `path`, which another matcher found for `location`, has a hidden name that `location` does not spell out.
///
/// `location` is a file, folder or glob as the user gave it, under any scheme. Either may be relative to the current
/// directory. A local path that has a hidden name and is not below the location's folder is an error. It touches no
/// file. Any thread.
#[unsafe(no_mangle)]
pub extern "C" fn rangeio_location_leaves_out(
    location: Text<'_>,
    path: Text<'_>,
    is_left_out: Option<&mut MaybeUninit<bool>>,
    error: ErrorOut<'_>,
) -> Status {
    produce(is_left_out, error, || leaves_out(location.required("the location")?, path.required("the path")?))
}
