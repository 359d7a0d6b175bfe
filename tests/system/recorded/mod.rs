//! Checks on real recordings, which are not part of the project. `SPILLWATCH_DATA` names their folder.

mod logs;
mod whole_path;

use std::path::PathBuf;

fn data(name: &str) -> PathBuf {
    let folder = std::env::var_os("SPILLWATCH_DATA")
        .expect("SPILLWATCH_DATA names the folder of real recordings");
    std::path::absolute(folder).unwrap().join(name)
}
