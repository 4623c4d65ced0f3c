//! The files beside the embedded log follow its owner and mode.

use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt, chown};
use std::path::Path;

use rangeio::ErrorKind::{Damaged, Io};

use crate::bench::*;
use crate::embedded_recovery::{in_forked_child, is_alone};

const NOBODY: u32 = 65_534;

fn chmod(path: impl AsRef<Path>, mode: u32) {
    fs::set_permissions(path, Permissions::from_mode(mode)).unwrap();
}

/// Gives the folder to another user, if this one may.
fn hand_over(bench: &Bench) -> bool {
    let can = unsafe { libc::geteuid() } == 0 && chown(bench.path(""), Some(NOBODY), Some(NOBODY)).is_ok();
    if !can {
        eprintln!("not run: only root can act as another user");
    }
    can
}

fn as_nobody(work: impl FnOnce()) {
    in_forked_child(|| {
        assert_eq!(unsafe { (libc::setgid(NOBODY), libc::setuid(NOBODY)) }, (0, 0));
        work();
    });
}

fn write_and_crash(bench: &Bench) {
    in_forked_child(|| {
        let publisher = bench.publisher(&[]);
        publisher.publish_all(&Vec::from_iter(numbered(0..2))).and(publisher.flush()).unwrap();
        std::mem::forget(publisher);
    });
}

#[test]
fn they_follow_a_chmod() {
    let bench = Bench::embedded();
    bench.create(1).read(&[]);
    for mode in [0o600, 0o444, 0o664] {
        chmod(&bench.address, mode);
        assert_eq!(bench.heads(), [0]);
        for name in ["rangeio.db-wal", "rangeio.db-shm", "rangeio.db-readers"] {
            assert_eq!(fs::metadata(bench.path(name)).unwrap().mode() & 0o777, mode, "{name}");
        }
    }
    bench.publish(numbered(0..1));
}

#[test]
fn a_new_owner_can_write_or_is_told_which_file_is_in_the_way() {
    if !is_alone("a_new_owner_can_write_or_is_told_which_file_is_in_the_way") {
        return;
    }
    for has_crashed in [false, true] {
        let bench = Bench::embedded();
        if !hand_over(bench.create(1)) {
            return;
        }
        bench.read(&[]);
        if has_crashed {
            write_and_crash(&bench)
        } else {
            bench.publish(numbered(0..2))
        }
        chown(&bench.address, Some(NOBODY), Some(NOBODY)).unwrap();
        if has_crashed {
            as_nobody(|| drop(refused(bench.log.create_topic("new", 1), Io, "rangeio.db-wal: Permission denied")));
            assert_eq!(bench.heads(), [2]);
        }
        as_nobody(|| {
            bench.publish(numbered(2..3));
            assert_eq!(numbers(&bench.read(&[])), [0, 1, 2]);
        });
    }
}

#[test]
fn one_who_may_only_read_is_told_of_a_damaged_journal() {
    if !is_alone("one_who_may_only_read_is_told_of_a_damaged_journal") {
        return;
    }
    let bench = Bench::embedded();
    if hand_over(bench.create(1)) {
        chmod(&bench.address, 0o644);
        write_and_crash(&bench);
        as_nobody(|| assert_eq!(bench.heads(), [2]));
        let mut journal = fs::read(bench.path("rangeio.db-wal")).unwrap();
        journal[1_000] ^= 1;
        fs::write(bench.path("rangeio.db-wal"), journal).unwrap();
        as_nobody(|| drop(refused(bench.log.status(&bench.subscription, None), Damaged, "-wal file is damaged")));
    }
}
