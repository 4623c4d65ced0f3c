//! What `convert` refuses to write over, and what a run that fails or is killed leaves.

use std::fs;
use std::io::Write;
use std::os::unix::fs::symlink;
use std::process::Child;

use crate::convert::{bulky, lake};
use crate::folder::{Folder, Run, damaged, pairs};

#[test]
fn a_folder_with_data_is_replaced_only_on_request_and_only_by_a_run_that_succeeds() {
    let folder = lake()
        .with("out/day=9/old.parquet", "old")
        .with("out/.keep", "")
        .with("out/_SUCCESS", "")
        .with("bad.avro", damaged().bytes);
    fs::create_dir(folder.path("other")).unwrap();
    let folder = folder.with("other/part-00000.avro", "kept");
    symlink("../other", folder.path("out/day=1")).unwrap();
    let before = folder.files("out");
    folder.run("convert lake -o out/").ends(2, "holds data, such as day=1; give --overwrite");
    folder.run("convert lake bad.avro -o out/ --overwrite").ends(1, "checksum");
    assert_eq!(folder.files("out"), before);
    folder.run("convert lake -o out --overwrite").ends(0, "2 files");
    assert_eq!(folder.files("out"), [".keep", "day=1/part-00000.avro", "day=2/zone=a%2Fb/part-00000.avro"]);
    assert!(!folder.path("out/day=9").exists() && fs::read(folder.path("other/part-00000.avro")).unwrap() == b"kept");
    folder.run("convert absent --empty-match allow -o out/ --overwrite").ends(2, "the folder's data is kept");
    let piped = fs::File::open(folder.path("out/day=1/part-00000.avro")).unwrap();
    Run(folder.command("convert - -o out/ --overwrite").stdin(piped).output().unwrap()).ends(2, "overlaps");
}

#[test]
fn an_output_that_overlaps_the_input_is_always_refused() {
    let folder = lake();
    symlink("lake", folder.path("link")).unwrap();
    let before = folder.files("lake");
    for line in [
        "lake -o lake/",
        "lake -o ./",
        "lake -o lake/new/",
        "lake -o link/day=1/",
        "link -o absent/../lake/new/",
        "lake/day=1/a.avro -o lake/",
        "lake -o lake/all.parquet",
        "lake/**/*.avro -o lake/new/",
        "lake/day=1 lake/**/day=2/*/*.avro -o lake/new/",
    ] {
        folder.run(&format!("convert {line} --overwrite")).ends(2, "overlaps the input");
    }
    assert_eq!((folder.files("lake"), folder.names()), (before, vec!["lake".into(), "link".into()]));
    folder.run("convert lake/day=1/*.avro -o lake/day=1/new/").ends(0, "1 file");
    folder.run("convert lake -o lake2/").ends(0, "2 files");
}

#[test]
fn a_full_disk_leaves_nothing() {
    let folder = Folder::of(&bulky("null", 20, &[]));
    for format in ["avro", "parquet", "arrow", "csv", "json"] {
        for output in ["out/", "out"] {
            folder
                .run_under("-f 64", &format!("convert a.avro -o {output} --format {format}"))
                .ends(1, "File too large");
            assert_eq!(folder.names(), ["a.avro"]);
        }
    }
}

/// A run that has written several files, and waits for more input.
fn stuck(folder: &Folder, flags: &str) -> Child {
    let mut child = folder.command(&format!("convert - --batch-bytes 50kB --threads 1 {flags}")).spawn().unwrap();
    child.stdin.as_mut().unwrap().write_all(&bulky("null", 100, &[]).bytes).unwrap();
    child
}

#[test]
fn after_kill_9_nothing_is_seen_and_the_next_run_clears_up() {
    for (output, is_there) in [("out/ --file-size 99kB", false), ("out/ --file-size 99kB", true), ("out.avro", false)] {
        let folder = Folder::of(&pairs("null", 1));
        is_there.then(|| fs::create_dir(folder.path("out")).unwrap());
        let mut child = stuck(&folder, &format!("-o {output}"));
        if output.contains('/') {
            folder.run(&format!("convert a.avro -o {output}")).ends(1, "another run is writing");
        }
        child.kill().unwrap();
        child.wait().unwrap();
        let left = folder.files("");
        assert!(left.len() > 1 && left.iter().all(|name| name == "a.avro" || name.contains(".rangeio-")), "{left:?}");
        assert!(left.iter().all(|name| name == "a.avro" || !name.ends_with(".avro")), "{left:?}");
        folder.run(&format!("convert a.avro -o {output}")).ends(0, "1 file, 2 rows");
        assert_eq!(folder.files("").len(), 2);
    }
}

#[test]
fn a_stopped_run_removes_its_files() {
    use std::os::unix::process::ExitStatusExt;

    let folder = Folder::empty();
    let mut child = stuck(&folder, "-o out/ --file-size 99kB");
    let _input = child.stdin.take();
    // SAFETY: the process is our own child.
    unsafe { libc::kill(child.id() as i32, libc::SIGTERM) };
    assert_eq!((child.wait().unwrap().signal(), folder.names()), (Some(libc::SIGTERM), vec![]));
}

#[test]
fn a_folder_that_is_left_half_renamed_fails_its_readers_until_the_next_run() {
    // A folder stands where the second file belongs.
    let (folder, obstacle) = (lake(), "out/day=2/zone=a%2Fb/part-00000.avro");
    fs::create_dir_all(folder.path(obstacle)).unwrap();
    folder.run("convert lake -o out/ --threads 1").ends(1, obstacle);
    assert!(folder.path("out/day=1/part-00000.avro").exists());
    for location in ["out", "out/day=1", "out/*/*.avro"] {
        folder.run(&format!("count {location}")).ends(1, "rangeio convert did not finish; run that again");
    }
    fs::remove_dir(folder.path(obstacle)).unwrap();
    fs::create_dir(folder.path("above")).unwrap();
    fs::rename(folder.path("out"), folder.path("above/out")).unwrap();
    folder.run("convert lake -o above/").ends(2, "holds data");
    fs::rename(folder.path("above/out"), folder.path("out")).unwrap();
    let folder = folder.with("out/mine.avro", "added since");
    folder.run("convert lake -o out/").ends(2, "such as mine.avro");
    fs::remove_file(folder.path("out/mine.avro")).unwrap();
    folder.run("convert lake -o out/").ends(0, "2 files");
    assert_eq!(folder.run("count out").ok().lines(), [8]);
}
