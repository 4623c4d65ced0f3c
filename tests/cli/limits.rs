//! The command under `ulimit`.

use crate::folder::{Folder, pairs};
use crate::support::{Container, long};

fn nested_lists(depth: usize) -> Container {
    let schema = format!(r#"{}"int"{}"#, r#"{"type":"array","items":"#.repeat(depth), "}".repeat(depth));
    Container::new(&schema, "null").block(1, [long(1).repeat(depth + 1), vec![0; depth]].concat())
}

#[test]
fn a_limit_on_file_size_is_a_failure_that_leaves_no_draft() {
    let folder = Folder::of(&pairs("null", 2000));
    for name in ["o.json", "o.arrow", "o.parquet"] {
        folder.run_under("-f 2", &format!("cat a.avro -o {name}")).ends(1, "File too large");
    }
    assert_eq!(folder.names(), ["a.avro"]);
}

#[test]
fn the_deepest_schema_is_written_from_a_small_stack() {
    let folder = Folder::of(&nested_lists(399));
    for name in ["o.arrow", "o.arrows", "o.parquet"] {
        folder.run_under("-s 1024", &format!("cat a.avro -o {name}")).ok();
    }
}

#[cfg(target_os = "linux")]
#[test]
fn little_address_space_means_fewer_threads() {
    let folder = Folder::of(&pairs("null", 2000));
    assert_eq!(folder.run_under("-v 262144", "count a.avro a.avro --threads 200").ok().lines(), [8000]);
    folder.run_under("-v 262144", "cat a.avro a.avro --threads 200 -o o.parquet").ok();
}

#[cfg(target_os = "linux")]
#[test]
fn a_stack_that_the_system_refuses_is_an_error() {
    let folder = Folder::of(&nested_lists(40_000));
    for command in ["schema", "count", "cat", "cat --format arrow", "cat --schema a.avro"] {
        let run = folder.run_under("-v 262144", &format!("{command} a.avro --max-schema-depth 50000"));
        assert_eq!(run.ends(1, "the system is out of memory").messages().lines().count(), 1);
    }
}
