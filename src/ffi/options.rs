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
    run(error, || {
        let key = key.required("the key")?;
        required(options, "the options handle")?.0.set(key, value.required(&format!("the value of {key}"))?)
    })
}

/// Frees options.
#[unsafe(no_mangle)]
pub extern "C" fn rangeio_options_free(options: Option<Box<OptionsHandle>>) {
    free(options);
}
