//! Generates the C header into `OUT_DIR`. A test compares it with the committed one.

use std::error::Error;
use std::path::PathBuf;

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=src/ffi");
    println!("cargo::rerun-if-changed=cbindgen.toml");
    let config = cbindgen::Config::from_file("cbindgen.toml")?;
    let mut header = Vec::new();
    cbindgen::Builder::new().with_config(config).with_src("src/ffi/mod.rs").generate()?.write(&mut header);
    // Types renamed to pointers get a space after their star.
    let header =
        String::from_utf8(header)?.replace("char * ", "char *").replace("rangeio_error ** ", "rangeio_error **");
    let header = header.replace("const const char **", "const char *const *");
    std::fs::write(PathBuf::from(std::env::var("OUT_DIR")?).join("rangeio.h"), header)?;
    Ok(())
}
