//! Stores that come back from the card damaged, or from a later release.

use std::fs;
use std::path::{Path, PathBuf};

use crate::support::*;

fn contents(folder: &Path) -> Vec<(PathBuf, Option<Vec<u8>>)> {
    let entries = walkdir::WalkDir::new(folder).sort_by_file_name().into_iter().map(Result::unwrap);
    entries.map(|entry| (entry.path().into(), fs::read(entry.path()).ok())).collect()
}

fn survives(damage: fn(&mut Vec<u8>)) {
    let bench = Bench::new(NODE);
    let broker = Broker::start(&bench, usize::MAX);
    broker.set_down(true);
    let _node = bench.plug_in([20, 200], 1500.0);
    let gateway = bench.start_gateway();
    bench.wait_until("a spill has closed", |health| health.backlog.incidents == 2);
    gateway.stop();
    let mut db = fs::read(bench.path("data/index-1/db")).unwrap();
    damage(&mut db);
    fs::write(bench.path("data/index-1/db"), db).unwrap();

    broker.set_down(false);
    let gateway = bench.start_gateway();
    assert!(broker.wait_for_notice("store_damaged").contains("damaged-1"));
    assert_eq!(broker.wait_for_closed(2).len(), 2);
    assert!(bench.path("data/damaged-1/db").exists());
    gateway.stop();
    assert_unbroken(&bench.export(""));
    bench.start_gateway().stop();
    assert_eq!(bench.read("gateway.log").matches("The store was damaged").count(), 1);
}

fn used(db: &[u8]) -> usize {
    db.iter().rposition(|&byte| byte != 0).unwrap()
}

#[test]
fn a_zeroed_index_is_set_aside_and_its_undelivered_incident_still_arrives() {
    survives(|db| db.fill(0));
}

#[test]
fn so_is_one_that_is_cut_short() {
    survives(|db| db.truncate(used(db) / 2));
}

#[test]
fn so_is_one_with_a_flipped_byte() {
    survives(|db| {
        let middle = used(db) / 2;
        db[middle] ^= 0x10;
    });
}

#[test]
fn a_store_from_a_later_release_is_refused_untouched() {
    let bench = Bench::new(NODE);
    bench.start_gateway().stop();
    fs::write(bench.path("data/format"), "2\n").unwrap();
    let before = contents(&bench.path("data"));
    for command in ["run", "export", "export --incident 1-1"] {
        assert!(
            refusal(&mut bench.gateway(command))
                .contains("has format 2, and this release reads up to 1")
        );
    }
    assert!(contents(&bench.path("data")) == before);
}
