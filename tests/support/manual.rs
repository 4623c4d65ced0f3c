//! The examples in the README and `docs/`.

// Each test program uses a part of this.
#![allow(dead_code)]

use std::path::Path;
use std::process::Command;

pub const ROOT: &str = env!("CARGO_MANIFEST_DIR");

/// The page's blocks of code in one language. `N` is their number, so a new one needs a test.
pub fn blocks<const N: usize>(page: &str, language: &str) -> [String; N] {
    let block = |number: &[&str]| {
        let mut command = Command::new(format!("{ROOT}/tests/manual/block"));
        let output = command.args([page, language]).args(number).current_dir(ROOT).output();
        String::from_utf8(output.unwrap().stdout).unwrap()
    };
    assert_eq!(block(&[]).trim(), N.to_string(), "the number of {language} examples in {page}");
    std::array::from_fn(|index| block(&[&(index + 1).to_string()]))
}

/// Puts a test's own servers and secrets in place of the example's.
pub fn replaced(example: &str, pairs: &[(&str, &str)]) -> String {
    pairs.iter().fold(example.to_owned(), |text, (old, new)| {
        assert!(text.contains(old), "the example no longer has {old}");
        text.replace(old, new)
    })
}

/// The output of a script that must succeed. Its environment has only the way to the command.
pub fn shell(script: &str, folder: &Path) -> String {
    let programs = Path::new(env!("CARGO_BIN_EXE_rangeio")).parent().unwrap();
    let path = format!("{}:{}", programs.display(), std::env::var("PATH").unwrap());
    let mut command = Command::new("bash");
    command.args(["-eo", "pipefail", "-c", script]).current_dir(folder).env_clear().env("PATH", path);
    let output = command.output().unwrap();
    assert!(output.status.success(), "{script}\n{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// Has the sample as `examples/trips.avro`, and two copies of it in `trips`.
pub fn folder_with_samples() -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    for name in ["examples/trips.avro", "trips/a.avro", "trips/b.avro"] {
        let copy = folder.path().join(name);
        std::fs::create_dir_all(copy.parent().unwrap()).unwrap();
        std::fs::copy(Path::new(ROOT).join("examples/trips.avro"), copy).unwrap();
    }
    folder
}
