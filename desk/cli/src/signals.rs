//! Lets a command that runs nodes tidy up when it is told to stop.

use std::sync::mpsc::{self, Receiver};
use std::thread;

use nix::sys::signal::{SigSet, Signal};

/// A link left behind would come to point at somebody's terminal, so signals end the run in good
/// order. Call this before any other thread starts: each inherits the blocked signals.
pub fn stop_signals() -> nix::Result<Receiver<()>> {
    let signals = SigSet::from_iter([Signal::SIGINT, Signal::SIGTERM, Signal::SIGHUP]);
    signals.thread_block()?;
    let (tell, stop) = mpsc::channel();
    thread::spawn(move || signals.wait().map(|_| tell.send(())));
    Ok(stop)
}
