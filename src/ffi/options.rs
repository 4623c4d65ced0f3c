//! Options.

use super::call::{ErrorOut, free, required, run};
use super::error::Status;
use super::text::Text;
use rangeio_avro::Options;

/// How a source is read, as string pairs. A source copies them. No other call may use them during a set.
pub struct OptionsHandle(Options);

pub(super) fn or_default(options: Option<&OptionsHandle>) -> Options {
    options.map(|handle| handle.0.clone()).unwrap_or_default()
}

/// New options, each at its default.
#[unsafe(no_mangle)]
pub extern "C" fn rangeio_options_new() -> Box<OptionsHandle> {
    Box::new(OptionsHandle(Options::new()))
}

/// Sets one option. An unknown key or a bad value is an error that names it.
#[unsafe(no_mangle)]
pub extern "C" fn rangeio_options_set(
    options: Option<&mut OptionsHandle>,
    key: Text<'_>,
    value: Text<'_>,
    error: ErrorOut<'_>,
) -> Status {
    set_option(options, key, value, error, |options, key, value| options.0.set(key, value))
}

/// Frees options.
#[unsafe(no_mangle)]
pub extern "C" fn rangeio_options_free(options: Option<Box<OptionsHandle>>) {
    free(options);
}

/// What setting an option does for every kind of handle.
pub(super) fn set_option<H>(
    options: Option<&mut H>,
    key: Text<'_>,
    value: Text<'_>,
    error: ErrorOut<'_>,
    set: fn(&mut H, &str, &str) -> rangeio_avro::Result<()>,
) -> Status {
    run(error, || {
        let key = key.required("the key")?;
        set(required(options, "the options handle")?, key, value.required(&format!("the value of {key}"))?)
    })
}
