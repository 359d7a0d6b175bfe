//! The ports and folders that samples come from, by the engine's numbers, which a new configuration can change.

use std::task::Poll;

use spillwatch_engine::{Event, LogPosition};
use tokio::sync::mpsc;

use crate::config::Source;
use crate::serial::{Order, Port};

/// A source waits when this many of its events do, so memory stays flat however fast the input comes.
const WAITING_EVENTS: usize = 4;

/// Dropping it stops the source, and takes its unread events with it.
pub struct Input {
    port: Option<Port>,
    events: mpsc::Receiver<Event>,
}

#[derive(Default)]
pub struct Inputs {
    pub all: Vec<Option<Input>>,
    /// Sources take turns, so that one with a backlog holds up no other.
    turn: usize,
}

impl Inputs {
    pub fn open(&mut self, index: usize, source: &Source, position: LogPosition) {
        let (sender, events) = mpsc::channel(WAITING_EVENTS);
        let port = match source {
            Source::Port { path, baud } => Some(Port::open(index, path.clone(), *baud, sender)),
            Source::Folder(folder) => {
                if let Err(error) =
                    crate::follow::start(index, folder.clone(), position, sender.clone())
                {
                    let reason = format!("The folder cannot be followed: {error}.");
                    let _ = sender.try_send(Event::LogTrouble { node: index, reason });
                }
                None
            }
        };
        self.all[index] = Some(Input { port, events });
    }

    pub fn order(&self, index: usize, order: Order) {
        if let Some(port) = self.all[index].as_ref().and_then(|input| input.port.as_ref()) {
            port.order(order);
        }
    }

    pub async fn next_event(&mut self) -> Event {
        std::future::poll_fn(|context| {
            for _ in 0..self.all.len() {
                self.turn = (self.turn + 1) % self.all.len();
                let Some(input) = &mut self.all[self.turn] else { continue };
                if let Poll::Ready(Some(event)) = input.events.poll_recv(context) {
                    return Poll::Ready(numbered(event, self.turn));
                }
            }
            Poll::Pending
        })
        .await
    }
}

fn numbered(mut event: Event, index: usize) -> Event {
    if let Event::PortOpened { port: number }
    | Event::PortClosed { port: number, .. }
    | Event::Bytes { port: number, .. }
    | Event::Log { node: number, .. }
    | Event::LogTrouble { node: number, .. } = &mut event
    {
        *number = index;
    }
    event
}
