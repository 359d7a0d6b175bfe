//! Turns the faults of single channels into few incidents.

use serde::{Deserialize, Serialize};
use spillwatch_watch::{Fault, Mark, Watcher};

use crate::report::Report;
use crate::{Cause, Incident, Phase};

/// An incident closes when its channels have been sound for this long. Each relapse within
/// `LONGEST_HOLD_MS` makes the wait four times longer, so a flapping sensor is one long incident.
const FIRST_HOLD_MS: u64 = 5 * 60_000;
const LONGEST_HOLD_MS: u64 = 24 * 3_600_000;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Faults {
    open: Vec<OpenFault>,
    hold_ms: u64,
    last_closed: Option<Mark>,
}

/// Channels that failed in the same way at the same sample.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct OpenFault {
    number: u64,
    fault: Fault,
    /// One bit for each channel.
    channels: u16,
    onset: Mark,
    alarm: Mark,
    last_seen: Mark,
}

impl Faults {
    pub fn observe(&mut self, watcher: &Watcher, report: &mut Report<'_>) {
        let now = report.now;
        let known = self.open.len();
        // A strong spill clips some channels. That is no fault while others still show it.
        let clipping =
            !watcher.excursions().is_empty() && watcher.readings().iter().any(|r| !r.is_nan());
        for (place, found) in watcher.faults().enumerate() {
            let Some((fault, onset)) = found else { continue };
            let bit = 1 << place;
            let fits = |open: &&mut OpenFault| {
                open.channels & bit != 0 || (open.alarm == now && open.fault == fault)
            };
            match self.open.iter_mut().find(fits) {
                Some(open) => (open.channels, open.last_seen) = (open.channels | bit, now),
                None if clipping && fault == Fault::Saturated => {}
                None => {
                    let number = report.next_number();
                    self.open.push(OpenFault {
                        number,
                        fault,
                        channels: bit,
                        onset,
                        alarm: now,
                        last_seen: now,
                    });
                }
            }
        }
        if self.open.len() > known {
            let relapse =
                self.last_closed.take().is_some_and(|at| now.ms_since(at) < LONGEST_HOLD_MS);
            if relapse {
                self.hold_ms = self.hold_ms.saturating_mul(4).min(LONGEST_HOLD_MS);
            } else if known == 0 {
                self.hold_ms = FIRST_HOLD_MS;
            }
        }
        for open in &self.open[known..] {
            report.incident(Phase::Raised, open.incident(report.channels));
        }
        for open in self.open.extract_if(.., |open| now.ms_since(open.last_seen) > self.hold_ms) {
            report.incident(Phase::Closed, open.incident(report.channels));
            self.last_closed = Some(now);
        }
    }

    pub fn incidents(&self, channels: &[String]) -> impl Iterator<Item = Incident> {
        self.open.iter().map(|open| open.incident(channels))
    }
}

impl OpenFault {
    fn incident(&self, channels: &[String]) -> Incident {
        let faulty =
            channels.iter().enumerate().filter(|(place, _)| self.channels >> place & 1 == 1);
        Incident {
            channels: faulty.map(|(_, name)| name.clone()).collect(),
            ..Incident::new(self.number, Cause::ProbeFault(self.fault), self.onset, self.alarm)
        }
    }
}
