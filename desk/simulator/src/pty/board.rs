//! What a board gives the node logic: a clock, readings and a serial line.

use std::io::{self, PipeReader};
use std::os::fd::AsFd;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use nix::errno::Errno;
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use spillwatch_node::Node;

use super::line::Line;
use super::{HALF_WRAP_MS, Progress};
use crate::Source;

/// A node that has fallen behind its clock attends to the line after this many samples.
const SAMPLES_A_TURN: usize = 256;
/// At high speeds, samples are taken in bunches this far apart.
const SHORTEST_SLEEP: Duration = Duration::from_millis(5);

pub(super) struct Board {
    pub source: Box<dyn Source>,
    pub line: Line,
    pub speed: f64,
    pub booted: Instant,
    /// Closed at the other end when the node is to stop.
    pub power: PipeReader,
    pub report: Arc<Mutex<Progress>>,
}

impl Board {
    pub fn run(mut self, mut node: Node<'_>) -> io::Result<()> {
        let mut progress = Progress::default();
        let mut buffer = [0; 1024];
        loop {
            let clock = self.clock_ms();
            for _ in 0..SAMPLES_A_TURN {
                if progress.ended || node.next_sample() > clock {
                    break;
                }
                match self.source.next_counts() {
                    Some(counts) => {
                        node.record(node.next_sample(), counts);
                        progress.taken += 1;
                    }
                    None => progress.ended = true,
                }
            }
            node.receive(self.line.receive(&mut buffer)?);
            let due = node.next_sample();
            let ticks = clock.min(if progress.ended { due + HALF_WRAP_MS } else { due });
            self.line.send(std::iter::from_fn(|| node.poll_frame(ticks)))?;
            progress.held = node.held();
            *self.report.lock().expect("nothing panics under this lock") = progress;
            let timeout = if progress.ended { PollTimeout::NONE } else { self.until(due, clock) };
            if !self.sleep(timeout)? {
                return Ok(());
            }
        }
    }

    fn clock_ms(&self) -> u64 {
        (self.booted.elapsed().as_secs_f64() * self.speed * 1000.0) as u64
    }

    fn until(&self, due: u64, clock: u64) -> PollTimeout {
        if due <= clock {
            return PollTimeout::ZERO;
        }
        let real = Duration::from_millis(((due - clock) as f64 / self.speed).ceil() as u64);
        real.max(SHORTEST_SLEEP).try_into().unwrap_or(PollTimeout::MAX)
    }

    /// Returns whether the power is still on.
    fn sleep(&self, timeout: PollTimeout) -> io::Result<bool> {
        let [bytes, visits] = self.line.interests();
        let mut interests = [PollFd::new(self.power.as_fd(), PollFlags::POLLIN), bytes, visits];
        match poll(&mut interests, timeout) {
            Ok(_) | Err(Errno::EINTR) => Ok(interests[0].any() == Some(false)),
            Err(error) => Err(error.into()),
        }
    }
}
