//! Follows a folder of growing logs, on a thread of its own.

mod follower;
mod ledger;
mod listing;
mod survey;
#[cfg(test)]
mod tests;

use std::io;
use std::os::fd::AsFd;
use std::path::PathBuf;

use nix::poll::{PollFd, PollFlags, poll};
use nix::sys::inotify::{AddWatchFlags, InitFlags, Inotify};
use spillwatch_engine::{Event, LogPosition};
use spillwatch_recordings::Options;
use tokio::sync::mpsc;

use follower::Follower;

/// A network share tells of no change, and a folder that is missing cannot be watched.
const LOOK_AGAIN_MS: u16 = 30_000;

#[derive(Clone, PartialEq)]
pub struct Folder {
    pub path: PathBuf,
    /// Which file names are logs, with `*` and `?`.
    pub files: String,
    pub options: Options,
}

pub fn start(
    node: usize,
    folder: Folder,
    position: LogPosition,
    events: mpsc::Sender<Event>,
) -> io::Result<()> {
    let inotify = Inotify::init(InitFlags::IN_CLOEXEC | InitFlags::IN_NONBLOCK)?;
    let changes = AddWatchFlags::IN_MODIFY
        | AddWatchFlags::IN_ATTRIB
        | AddWatchFlags::IN_CREATE
        | AddWatchFlags::IN_MOVED_TO;
    let follow = move || {
        let path = folder.path.clone();
        let mut follower =
            Follower::new(node, folder, position, |event| drop(events.blocking_send(event)));
        let mut changed = Vec::new();
        while !events.is_closed() {
            let _ = inotify.add_watch(&path, changes);
            follower.catch_up(&changed);
            let _ = poll(&mut [PollFd::new(inotify.as_fd(), PollFlags::POLLIN)], LOOK_AGAIN_MS);
            changed =
                Vec::from_iter(inotify.read_events().into_iter().flatten().map(|event| event.name));
        }
    };
    std::thread::Builder::new().name("follow".into()).spawn(follow).map(drop)
}
