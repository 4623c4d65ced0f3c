//! The table in `docs/internals/architecture.md` has every module of `rangeio-avro`, each after those that it uses.

use std::fs;
use std::path::Path;

use walkdir::WalkDir;

use crate::manual::ROOT;

#[test]
fn the_table_of_modules_is_true() {
    let page = include_str!("../../docs/internals/architecture.md");
    let rows = page.lines().skip_while(|line| !line.starts_with("| Module")).take_while(|line| line.starts_with('|'));
    let order: Vec<&str> = rows.flat_map(|row| row.split('|').nth(1).unwrap().split('`').skip(1).step_by(2)).collect();
    let place = |module: &str| order.iter().position(|listed| *listed == module);
    assert!(order.iter().all(|module| {
        ["", ".rs"].iter().any(|end| Path::new(&format!("{ROOT}/crates/avro/src/{module}{end}")).exists())
    }));

    let source = Path::new(ROOT).join("crates/avro/src");
    for file in WalkDir::new(&source).into_iter().map(|entry| entry.unwrap().into_path()) {
        if !file.is_file() || file.ends_with("lib.rs") {
            continue;
        }
        let module = file.strip_prefix(&source).unwrap().iter().next().unwrap().to_str().unwrap().replace(".rs", "");
        let own = place(&module).unwrap_or_else(|| panic!("the table lacks {module}"));
        for path in fs::read_to_string(&file).unwrap().replace("$crate", "").split("crate::").skip(1) {
            let used = path.split(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap();
            assert!(place(used) <= Some(own), "{} uses {used}", file.display());
        }
    }
}
