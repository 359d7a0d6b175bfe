//! `run`: the daemon.

use tokio::signal::unix::{SignalKind, signal};

use crate::config::Config;

pub fn run(config: &Config) -> anyhow::Result<()> {
    crate::logging::start(log::LevelFilter::Info);
    crate::gateway::run(config, async {
        tokio::select! {
            () = wait_for(SignalKind::terminate()) => {}
            () = wait_for(SignalKind::interrupt()) => {}
        }
    })
}

async fn wait_for(kind: SignalKind) {
    signal(kind).expect("the runtime has a signal driver").recv().await;
}
