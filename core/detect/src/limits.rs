//! Plain limits on single channels.

use serde::{Deserialize, Serialize};
use spillwatch_watch::{LIMIT_CROSSED, LIMIT_LEFT, Mark, Streak, Watcher};

use crate::report::Report;
use crate::{Cause, Incident, Limit, Phase};

/// For an incident to close, the reading must be inside by this many times its noise.
const HYSTERESIS: f32 = 2.0;

/// The range that all the limits on one channel leave it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Range {
    least: f32,
    most: f32,
}

impl Range {
    pub fn of_each(channels: &[String], limits: &[Limit]) -> Vec<Range> {
        let mut ranges = vec![Range { least: f32::MIN, most: f32::MAX }; channels.len()];
        for limit in limits {
            if let Some(range) = limit.place(channels).map(|place| &mut ranges[place]) {
                range.least = range.least.max(limit.below.unwrap_or(f32::MIN));
                range.most = range.most.min(limit.above.unwrap_or(f32::MAX));
            }
        }
        ranges
    }

    /// How far outside a reading is. Negative inside.
    fn excess(self, reading: f32) -> f32 {
        (self.least - reading).max(reading - self.most)
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Limits {
    breaches: Vec<Breach>,
}

/// A channel that is, or has just been, outside its range.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
struct Breach {
    place: usize,
    outside: Streak,
    inside: Streak,
    farthest: f32,
    /// The incident's number, onset and alarm.
    raised: Option<(u64, Mark, Mark)>,
}

impl Limits {
    pub fn is_empty(&self) -> bool {
        self.breaches.is_empty()
    }

    pub fn observe(&mut self, ranges: &[Range], watcher: &Watcher, report: &mut Report<'_>) {
        let channels = ranges.iter().zip(watcher.readings_and_rails()).zip(watcher.noise());
        for (place, ((range, reading), noise)) in channels.enumerate() {
            let excess = range.excess(reading);
            if excess > 0.0 && !self.breaches.iter().any(|breach| breach.place == place) {
                self.breaches.push(Breach { place, ..Breach::default() });
            }
            if !self.breaches.is_empty() && !reading.is_nan() {
                self.breaches.retain_mut(|b| b.place != place || b.observe(excess, noise, report));
            }
        }
    }

    pub fn incidents(&self, channels: &[String]) -> impl Iterator<Item = Incident> {
        self.breaches.iter().filter_map(|breach| breach.incident(channels))
    }
}

impl Breach {
    /// Says whether the breach goes on.
    fn observe(&mut self, excess: f32, noise: f32, report: &mut Report<'_>) -> bool {
        let now = report.now;
        self.farthest = self.farthest.max(excess);
        self.outside.note(excess > 0.0, now);
        self.inside.note(excess < -HYSTERESIS * noise, now);
        let phase = if self.raised.is_some() && self.inside.has_lasted(LIMIT_LEFT, now) {
            Phase::Closed
        } else if self.raised.is_none() && self.outside.has_lasted(LIMIT_CROSSED, now) {
            self.raised = self.outside.start().map(|onset| (report.next_number(), onset, now));
            Phase::Raised
        } else {
            return self.raised.is_some() || excess > 0.0;
        };
        if let Some(incident) = self.incident(report.channels) {
            report.incident(phase, incident);
        }
        phase == Phase::Raised
    }

    fn incident(&self, channels: &[String]) -> Option<Incident> {
        let (number, onset, alarm) = self.raised?;
        Some(Incident {
            peak_strength: self.farthest,
            channels: channels.get(self.place).into_iter().cloned().collect(),
            ..Incident::new(number, Cause::Limit, onset, alarm)
        })
    }
}
