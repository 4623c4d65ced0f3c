//! Stands in for `http` in a build without the feature `registry`.

use serde_json::Value;

use crate::error::{Error, ErrorKind, Result};
use crate::options::ParsedDecoderOptions;

pub(super) enum Http {}

impl Http {
    pub(super) fn new(_: &ParsedDecoderOptions, _: usize) -> Result<Self> {
        let cause = "this build cannot reach a schema registry: it lacks the feature registry";
        Err(Error::new(ErrorKind::Unsupported, cause))
    }

    pub(super) fn name(&self) -> &str {
        match *self {}
    }

    pub(super) fn ask(&mut self, _: &str, _: Option<&Value>, _: &[u64], _: &dyn Fn() -> bool) -> Result<Option<Value>> {
        match *self {}
    }
}
