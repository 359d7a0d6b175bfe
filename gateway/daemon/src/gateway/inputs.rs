//! The ports and folders that samples come from, by the engine's numbers, which a new configuration can change.

use std::task::{Context, Poll, ready};

use spillwatch_engine::{Event, LogPosition};
use tokio::sync::mpsc;

use crate::config::Source;
use crate::serial::Port;

/// A folder waits when this many of its events do, so memory stays flat however long its logs are.
const WAITING_EVENTS: usize = 4;

/// Dropping it stops the source, and takes its unread events with it.
pub enum Input {
    Port(Port),
    Folder(mpsc::Receiver<Event>),
}

#[derive(Default)]
pub struct Inputs {
    pub all: Vec<Option<Input>>,
    /// Sources take turns, so that one with a backlog holds up no other.
    turn: usize,
}

impl Inputs {
    pub fn open(&mut self, index: usize, source: &Source, position: LogPosition) {
        // A port is opened for one user alone.
        self.all[index] = None;
        self.all[index] = Some(match source {
            Source::Port { path, baud } => Input::Port(Port::open(path.clone(), *baud)),
            Source::Folder(folder) => {
                let (sender, events) = mpsc::channel(WAITING_EVENTS);
                if let Err(error) =
                    crate::follow::start(index, folder.clone(), position, sender.clone())
                {
                    let reason = format!("The folder cannot be followed: {error}.");
                    let _ = sender.try_send(Event::LogTrouble { node: index, reason });
                }
                Input::Folder(events)
            }
        });
    }

    pub fn port(&self, index: usize) -> Option<&Port> {
        if let Some(Input::Port(port)) = &self.all[index] { Some(port) } else { None }
    }

    pub async fn next_event(&mut self) -> Event {
        std::future::poll_fn(|context| {
            for _ in 0..self.all.len() {
                self.turn = (self.turn + 1) % self.all.len();
                let Some(input) = &mut self.all[self.turn] else { continue };
                if let Poll::Ready(event) = input.poll_event(self.turn, context) {
                    return Poll::Ready(event);
                }
            }
            Poll::Pending
        })
        .await
    }
}

impl Input {
    fn poll_event(&mut self, index: usize, context: &mut Context<'_>) -> Poll<Event> {
        match self {
            Input::Port(port) => port.poll_event(index, context),
            Input::Folder(events) => {
                let Some(mut event) = ready!(events.poll_recv(context)) else {
                    return Poll::Pending;
                };
                if let Event::Log { node, .. } | Event::LogTrouble { node, .. } = &mut event {
                    *node = index;
                }
                Poll::Ready(event)
            }
        }
    }
}
