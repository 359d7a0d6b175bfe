//! `run`: the daemon.

use std::path::Path;
use std::time::Duration;

use spillwatch_messages::Health;
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::oneshot;

use crate::config::Config;
use crate::control::{Request, call};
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

/// At the bench no daemon need be running: one is then started for as long as the work takes. It never
/// powers the machine off.
pub fn with_gateway<T>(
    config: &Config,
    work: impl FnOnce() -> anyhow::Result<T>,
) -> anyhow::Result<T> {
    let is_running =
        || call::<Health>(&config.data_dir, &Request::Health).map(|health| health.is_some());
    if is_running()? {
        return work();
    }
    std::thread::scope(|scope| {
        let (running, stopped) = oneshot::channel::<()>();
        let gateway = scope.spawn(|| {
            let mut plan = Plan::at_start(&config.path)?;
            plan.settings.power.sleep = None;
            crate::gateway::run(plan, async { drop(stopped.await) })
        });
        while !gateway.is_finished() && !is_running().unwrap_or(false) {
            std::thread::sleep(Duration::from_millis(200));
        }
        let result = work();
        drop(running);
        gateway.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)).and(result)
    })
}
