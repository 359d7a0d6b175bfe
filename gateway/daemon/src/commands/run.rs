//! `run`: the daemon.

use std::path::Path;

use tokio::signal::unix::{SignalKind, signal};

use crate::plan::Plan;

pub fn run(path: &Path) -> anyhow::Result<()> {
    crate::logging::start(log::LevelFilter::Info);
    crate::gateway::run(Plan::at_start(path)?, async {
        tokio::select! {
            () = wait_for(SignalKind::terminate()) => {}
            () = wait_for(SignalKind::interrupt()) => {}
        }
    })
}

async fn wait_for(kind: SignalKind) {
    signal(kind).expect("the runtime has a signal driver").recv().await;
}
