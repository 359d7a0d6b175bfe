//! The real node logic behind a pseudo-terminal, which a gateway opens like any serial port.

mod board;
pub(crate) mod line;

use std::io::{self, PipeWriter};
use std::path::Path;
use std::sync::{Arc, Mutex, mpsc};
use std::thread::{self, JoinHandle};
use std::time::Instant;

use spillwatch_node::{Identity, Node};
use spillwatch_wire::{Address, Channel, Reset, Samples};

use crate::{Error, Source};
use board::Board;
use line::Line;

/// Eight hours of a probe's samples, so that a gateway has time to restart at high speeds.
const BACKLOG: u64 = 18_000;
/// A record keeps 32 bits of its ticks. The backlog may span half of that range, and the clock
/// may run on for the other half once the source has ended.
const HALF_WRAP_MS: u64 = u32::MAX as u64 / 2;
const FIRMWARE: &str = concat!("simulator ", env!("CARGO_PKG_VERSION"));

#[derive(Clone, Copy, Default)]
struct Progress {
    taken: u64,
    held: u32,
    ended: bool,
}

/// A node on a thread of its own. Dropping it stops the node and removes its link.
pub struct PtyNode {
    progress: Arc<Mutex<Progress>>,
    running: Option<(PipeWriter, JoinHandle<()>)>,
}

impl PtyNode {
    /// Makes `link` a symbolic link to the terminal. `speed` is node seconds for each real second.
    pub fn start(
        source: Box<dyn Source>,
        link: &Path,
        board: u32,
        speed: f64,
    ) -> Result<Self, Error> {
        if !(speed.is_finite() && speed > 0.0) {
            return Err(Error::Speed(speed));
        }
        let line = Line::open(link).map_err(|cause| match cause.kind() {
            io::ErrorKind::AlreadyExists => Error::InTheWay(link.into()),
            _ => Error::file(link, cause),
        })?;
        let (power, switch) = io::pipe().map_err(|cause| Error::file(link, cause))?;
        let progress = Arc::<Mutex<Progress>>::default();
        let address = Address { board, boot: rand::random() };
        let report = Arc::clone(&progress);
        let board = Board { source, line, speed, booted: Instant::now(), power, report };
        let (tell, outcome) = mpsc::channel();
        let thread = thread::spawn(move || boot(board, address, &tell));
        let node = Self { progress, running: Some((switch, thread)) };
        outcome.recv().expect("a booting node says how it went").map_err(Error::Hello)?;
        Ok(node)
    }

    /// How many samples the node has taken.
    pub fn taken(&self) -> u64 {
        self.progress().taken
    }

    /// How many of them it holds, waiting for the gateway to acknowledge them.
    pub fn held(&self) -> u32 {
        self.progress().held
    }

    /// Whether the source has ended. The node goes on serving its backlog.
    pub fn ended(&self) -> bool {
        self.progress().ended
    }

    fn progress(&self) -> Progress {
        *self.progress.lock().expect("nothing panics under this lock")
    }
}

impl Drop for PtyNode {
    fn drop(&mut self) {
        if let Some((switch, thread)) = self.running.take() {
            drop(switch);
            // A thread that panicked has already said why.
            let _ = thread.join();
        }
    }
}

/// The node borrows its names and its memory, so they live on its own thread's stack.
fn boot(board: Board, address: Address, tell: &mpsc::Sender<Result<(), spillwatch_wire::Error>>) {
    let owned = |each: &Channel<'_>| (each.name.to_owned(), each.unit.to_owned(), each.scale);
    let channels: Vec<_> = board.source.channels().iter().map(owned).collect();
    let period_ms = board.source.period_ms();
    let capacity = (HALF_WRAP_MS / u64::from(period_ms)).clamp(1, BACKLOG) as usize;
    let mut memory = vec![0; capacity * Samples::record_size(channels.len())];
    let channels =
        channels.iter().map(|(name, unit, scale)| Channel { name, unit, scale: *scale }).collect();
    let identity = Identity {
        address,
        period_ms,
        simulated: true,
        firmware: FIRMWARE,
        reset: Reset::PowerOn,
        channels,
    };
    let node = Node::new(identity, &mut memory[..]);
    tell.send(node.as_ref().map(drop).map_err(|error| *error)).expect("`start` is waiting");
    if let Ok(node) = node {
        board.run(node).expect("a pseudo-terminal with both ends open does not fail");
    }
}
