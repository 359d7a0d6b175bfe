//! A stretch of time, laid out from left to right.

use jiff::Timestamp;
use maud::{Markup, html};

use crate::words::duration;

const SECOND: i64 = 1000;
const MINUTE: i64 = 60 * SECOND;
const HOUR: i64 = 60 * MINUTE;
const DAY: i64 = 24 * HOUR;
/// As many labels as fit on a phone.
const MOST_TICKS: i64 = 5;

#[derive(Clone, Copy)]
pub struct Scale {
    pub from_ms: u64,
    pub to_ms: u64,
    pub zero: Zero,
}

/// What the labels count from.
#[derive(Clone, Copy)]
pub enum Zero {
    /// The clock at the start.
    Start(u64),
    /// A wall time, and the clock at that time.
    Wall(Timestamp, u64),
}

impl Zero {
    /// Since the start, or since 1970.
    fn ms(self, clock_ms: u64) -> i64 {
        let (ms, at) = match self {
            Zero::Start(at) => (0, at),
            Zero::Wall(time, at) => (time.as_millisecond(), at),
        };
        ms.saturating_add(clock_ms.wrapping_sub(at).cast_signed())
    }

    /// `form` is for a wall time, in UTC.
    fn write(self, ms: i64, form: &str) -> String {
        match (self, Timestamp::from_millisecond(ms)) {
            (Zero::Wall(..), Ok(time)) => time.strftime(form).to_string(),
            _ => duration(ms as f64 / 1000.0),
        }
    }

    pub fn tell(self, clock_ms: u64) -> String {
        self.write(self.ms(clock_ms), "%Y-%m-%d %H:%M:%S")
    }
}

impl Scale {
    /// From 0 at the left to 100 at the right.
    pub fn place(&self, clock_ms: u64) -> f64 {
        let along = clock_ms.clamp(self.from_ms, self.to_ms) - self.from_ms;
        100.0 * along as f64 / (self.to_ms - self.from_ms).max(1) as f64
    }

    /// The place and label of each round time.
    pub fn ticks(&self) -> Vec<(f64, String)> {
        let (from, to) = (self.zero.ms(self.from_ms), self.zero.ms(self.to_ms));
        let span = to.saturating_sub(from).max(1);
        let steps = [1, 2, 5, 10, 15, 30].map(|n| n * SECOND).into_iter();
        let steps = steps.chain([1, 2, 5, 10, 15, 30].map(|n| n * MINUTE));
        let mut steps = steps.chain([1, 2, 3, 6, 12, 24, 48].map(|n| n * HOUR));
        let weeks = (span / MOST_TICKS / (7 * DAY) + 1) * 7 * DAY;
        let step = steps.find(|step| span / step < MOST_TICKS).unwrap_or(weeks);
        let tick = |ms: i64| {
            let form = match step {
                _ if span > 365 * DAY => "%b %Y",
                _ if ms % DAY == 0 => "%-d %b",
                MINUTE.. => "%H:%M",
                _ => "%H:%M:%S",
            };
            (100.0 * (ms - from) as f64 / span as f64, self.zero.write(ms, form))
        };
        let times = (from.div_euclid(step)..=to.div_euclid(step)).map(|n| n.saturating_mul(step));
        times.filter(|&ms| ms >= from).map(tick).collect()
    }
}

/// The labels are HTML, so that they keep their size while a plot stretches.
pub fn axis(ticks: &[(f64, String)]) -> Markup {
    html! {
        .axis {
            @for (place, label) in ticks {
                span.first[*place < 6.0].last[*place > 94.0] style=(left(*place)) { (label) }
            }
        }
    }
}

pub fn left(place: f64) -> String {
    format!("left:{place:.2}%")
}
