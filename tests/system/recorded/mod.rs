//! Checks on real recordings, which are not part of the project. `SPILLWATCH_SHARED` names the folder that has them.

mod grades;
mod logs;
mod scores;
mod whole_path;

use std::path::PathBuf;

fn shared(name: &str) -> PathBuf {
    let folder = std::env::var_os("SPILLWATCH_SHARED")
        .expect("SPILLWATCH_SHARED names the recordings' folder");
    std::path::absolute(folder).unwrap().join(name)
}

fn data(name: &str) -> PathBuf {
    shared("data").join(name)
}
