//! With the feature `header`, generates the C header into `OUT_DIR`. A test compares it with the committed one.

fn main() {
    println!("cargo::rerun-if-changed=cbindgen.toml");
    #[cfg(feature = "header")]
    generate_header().expect("cannot generate the C header");
}

#[cfg(feature = "header")]
fn generate_header() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=src/ffi");
    let config = cbindgen::Config::from_file("cbindgen.toml")?;
    let mut header = Vec::new();
    cbindgen::Builder::new().with_config(config).with_src("src/ffi/mod.rs").generate()?.write(&mut header);
    // Types renamed to pointers get a space after their star.
    let header =
        String::from_utf8(header)?.replace("char * ", "char *").replace("rangeio_error ** ", "rangeio_error **");
    let header = header.replace("const const char **", "const char *const *");
    std::fs::write(std::path::PathBuf::from(std::env::var("OUT_DIR")?).join("rangeio.h"), header)?;
    Ok(())
}
