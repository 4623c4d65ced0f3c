//! The C API, a file per handle. The doc comments of the exported items become `include/rangeio.h`.
//!
//! Pointers arrive as `Option`s of references and boxes, which have the same ABI, so null is handled in safe
//! code. What remains trusted is the header's contract: a pointer that is not null is live.

// The types are public to C only.
#![allow(private_interfaces)]

pub(crate) mod arrow;
mod c_string;
mod call;
mod cancel;
mod context;
mod damage;
mod decoder;
mod error;
mod header;
mod location;
mod log;
mod options;
mod progress;
mod reader;
mod record;
mod reply;
mod scan;
mod source;
mod source_new;
mod storage;
mod text;
mod value;
mod writer;

use std::ffi::{CString, c_char};
use std::sync::LazyLock;

use c_string::c_string;

/// The version of the binary interface that this header describes. It is also the number in the SONAME.
pub const RANGEIO_ABI_VERSION: u32 = 1;

/// The library's release, such as "0.1.0". The text is static.
#[unsafe(no_mangle)]
pub extern "C" fn rangeio_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}

/// The RANGEIO_ABI_VERSION that the library was built with.
#[unsafe(no_mangle)]
pub extern "C" fn rangeio_abi_version() -> u32 {
    RANGEIO_ABI_VERSION
}

/// What this build can read, as comma-separated words. The text is static.
#[unsafe(no_mangle)]
pub extern "C" fn rangeio_features() -> *const c_char {
    static FEATURES: LazyLock<CString> = LazyLock::new(|| {
        let optional = [
            ("cloud", cfg!(feature = "cloud")),
            ("registry", cfg!(feature = "registry")),
            ("kafka", cfg!(feature = "kafka")),
            ("pubsublite", cfg!(feature = "pubsublite")),
        ];
        let built = optional.into_iter().filter_map(|(name, is_built)| is_built.then_some(name));
        c_string(&["deflate,snappy,zstandard,bzip2,xz"].into_iter().chain(built).collect::<Vec<_>>().join(","))
    });
    FEATURES.as_ptr()
}
