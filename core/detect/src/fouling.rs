//! Fouling is so slow that a baseline follows it. This compares each day with the first.

use serde::{Deserialize, Serialize};
use serde_indexed::{DeserializeIndexed, SerializeIndexed};
use spillwatch_watch::Watcher;

use crate::NoticeKind;
use crate::report::Report;

const DAY_MS: u64 = 24 * 3_600_000;
/// One look at the baseline every so often is plenty, and keeps the sums exact enough.
const LOOK_EVERY_MS: u64 = 5 * 60_000;
/// A level is far once it has moved by this share of itself and by this many times the first
/// day's variation. Noise is far once it has grown or shrunk by this factor.
const LEVEL_SHARE: f32 = 0.3;
const LEVEL_SPREADS: f32 = 4.0;
const NOISE_FACTOR: f32 = 3.0;
/// Far days count up and the others down, to this many, so that a storm does not count.
const FAR_DAYS: u8 = 3;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Fouling {
    channels: Vec<History>,
    day_ends_ms: Option<u64>,
    next_look_ms: u64,
    asked: bool,
}

#[derive(Clone, Debug, Default, SerializeIndexed, DeserializeIndexed)]
#[serde_indexed(auto_index)]
struct History {
    installed: Option<Day>,
    today: Day,
    far_days: u8,
}

/// Means over one day.
#[derive(Clone, Copy, Debug, Default, SerializeIndexed, DeserializeIndexed)]
#[serde_indexed(auto_index)]
struct Day {
    looks: u16,
    level: f32,
    variance: f32,
    noise: f32,
}

impl Fouling {
    pub fn new(channels: usize) -> Self {
        Fouling { channels: vec![History::default(); channels], ..Fouling::default() }
    }

    /// Call this only in clean water.
    pub fn observe(&mut self, watcher: &Watcher, report: &mut Report<'_>) {
        let now_ms = report.now.clock_ms;
        if now_ms < self.next_look_ms {
            return;
        }
        self.next_look_ms = now_ms.saturating_add(LOOK_EVERY_MS);
        if self.day_ends_ms.is_none_or(|end| now_ms >= end) {
            self.day_ends_ms = Some(now_ms.saturating_add(DAY_MS));
            self.end_day(report);
        }
        let looks = watcher.baseline().zip(watcher.noise()).zip(watcher.readings());
        for (history, ((level, noise), reading)) in self.channels.iter_mut().zip(looks) {
            if !level.is_nan() && !reading.is_nan() {
                history.today.add(level, noise);
            }
        }
    }

    /// The probe may have been cleaned. If that has not helped, the notice comes again.
    pub fn serviced(&mut self) {
        self.asked = false;
        self.channels.iter_mut().for_each(|history| history.far_days = 0);
    }

    fn end_day(&mut self, report: &mut Report<'_>) {
        self.channels.iter_mut().for_each(History::end_day);
        let far = self.channels.iter().zip(report.channels).filter(|(h, _)| h.far_days >= FAR_DAYS);
        let channels: Vec<String> = far.map(|(_, name)| name.clone()).collect();
        self.asked &= self.channels.iter().any(|history| history.far_days > 0);
        if !self.asked && !channels.is_empty() {
            self.asked = true;
            report.notice(NoticeKind::NeedsCleaning { channels });
        }
    }
}

impl History {
    fn end_day(&mut self) {
        let today = std::mem::take(&mut self.today);
        if today.looks > 0 {
            let far = today.is_far_from(self.installed.get_or_insert(today));
            self.far_days = if far {
                FAR_DAYS.min(self.far_days.saturating_add(1))
            } else {
                self.far_days.saturating_sub(1)
            };
        }
    }
}

impl Day {
    fn add(&mut self, level: f32, noise: f32) {
        self.looks = self.looks.saturating_add(1);
        let (weight, distance) = (1.0 / f32::from(self.looks), level - self.level);
        self.level += weight * distance;
        self.variance += weight * (distance * (level - self.level) - self.variance);
        self.noise += weight * (noise - self.noise);
    }

    fn is_far_from(&self, first: &Day) -> bool {
        let variation = first.variance.sqrt().max(first.noise);
        let allowed = (LEVEL_SHARE * first.level.abs()).max(LEVEL_SPREADS * variation);
        (self.level - first.level).abs() > allowed
            || self.noise.max(first.noise) > NOISE_FACTOR * self.noise.min(first.noise)
    }
}
