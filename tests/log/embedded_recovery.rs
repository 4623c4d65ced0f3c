//! What the embedded log makes of the journal that a kill or a power cut leaves.

use std::fs;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::process::Command;

use crate::bench::*;

/// Whether this process runs `test` and nothing else. If not, it has one do that.
pub fn is_alone(test: &str) -> bool {
    const ALONE: &str = "RANGEIO_TEST_ALONE";
    if std::env::var_os(ALONE).is_some() {
        return true;
    }
    let run = Command::new(std::env::current_exe().unwrap()).args([test, "--nocapture"]).env(ALONE, "1").output();
    let run = run.unwrap();
    assert!(run.status.success(), "{}", String::from_utf8_lossy(&run.stderr));
    assert!(String::from_utf8_lossy(&run.stdout).contains(" 1 passed"));
    false
}

/// Only for a test that [`is_alone`]: the child would wait for ever for a mutex that another thread held.
pub fn in_forked_child(work: impl FnOnce()) {
    let (child, mut status) = (unsafe { libc::fork() }, -1);
    if child == 0 {
        unsafe { libc::_exit(catch_unwind(AssertUnwindSafe(work)).is_err().into()) };
    }
    assert_eq!((unsafe { libc::waitpid(child, &mut status, 0) }, status), (child, 0));
}

#[test]
fn a_forked_child_does_not_revive_the_journal_of_another() {
    if !is_alone("a_forked_child_does_not_revive_the_journal_of_another") {
        return;
    }
    let bench = Bench::embedded();
    let journal = bench.create(1).path("rangeio.db-wal");
    let write = |count| {
        let publisher = bench.publisher(&[]);
        numbered(0..count).for_each(|message| publisher.publish(&message).and(publisher.flush()).unwrap());
        publisher
    };
    in_forked_child(|| drop(write(40)));
    let mut left = fs::read(&journal).unwrap();
    in_forked_child(|| std::mem::forget(write(1)));
    // As if the second was killed when it had written only the journal's header.
    left[..32].copy_from_slice(&fs::read(&journal).unwrap()[..32]);
    fs::write(&journal, left).unwrap();
    fs::remove_file(bench.path("rangeio.db-shm")).unwrap();
    assert_eq!(bench.heads(), [40]);
    assert!(numbers(&bench.read(&[])).into_iter().eq(0..40));
}

#[test]
fn a_frame_whose_seal_missed_the_disk_is_not_taken_for_damage() {
    const FRAME: usize = 24 + (16 << 10);
    let (bench, crashed) = (Bench::embedded(), Bench::embedded());
    let publisher = bench.create(1).publisher(&[]);
    numbered(0..3).for_each(|message| publisher.publish(&message).and(publisher.flush()).unwrap());
    let journal = fs::read(bench.path("rangeio.db-wal")).unwrap();
    let frames = journal[32..].chunks_exact(FRAME).take_while(|frame| frame[8..16] == journal[16..24]).count();
    assert!(frames > 3);
    let seal = |frame: usize| 32 + (frame + 1) * FRAME - 24..32 + (frame + 1) * FRAME;
    for frame in 0..frames {
        // What was there before: nothing, or another frame's seal.
        for old in [&[0; 24], &journal[seal((frame + 1) % frames)]] {
            let mut torn = journal.clone();
            torn[seal(frame)].copy_from_slice(old);
            fs::write(crashed.path("rangeio.db-wal"), torn).unwrap();
            fs::copy(&bench.address, &crashed.address).unwrap();
            drop(fs::remove_file(crashed.path("rangeio.db-shm")));
            // From the journal, and then from the file.
            for _ in 0..2 {
                let subscriber = crashed.log.subscriber(&bench.subscription, &options(&[])).unwrap();
                assert_eq!(numbers(&rest_of(&subscriber)), [0, 1, 2], "frame {frame}");
            }
        }
    }
}
