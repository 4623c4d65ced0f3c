//! The C API as a static library.

use rangeio as _;
