//! The input makes the choices of the tests' comparison of the kernels with the walker.

#![no_main]

use rangeio_fuzz::model::{Dice, lanes};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    lanes::compare(&mut Dice::Scripted(input.iter()));
});
