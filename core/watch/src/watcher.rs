//! Decides, sample by sample, when the water leaves its baseline and when it is back.

use serde::{Deserialize, Serialize};

use crate::channel::Channel;
use crate::excursion::Excursion;
use crate::health::{Fault, Health, Normal, is_dry};
use crate::pace::{HORIZONS, Pace, Rates};
use crate::sample::{Mark, Sample, Streak};
use crate::strength::strength;
use crate::{MAX_CHANNELS, PerChannel};

/// Spills that can be open at once, each on top of the last.
const MAX_OPEN: usize = 3;
/// Each sample adds its strength above 1 to the evidence, but no more than 1, and the alarm takes
/// this much. A spike of two samples is therefore never enough, however high.
const EVIDENCE: f32 = 2.5;
/// Below this strength a horizon is calm.
const CALM: f32 = 0.15;
const LEARN: f32 = 1.0;
/// The play in a spill's own plateau, as a share of its height.
const SLACK: f32 = 0.05;
const GROWING: f32 = 0.15;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Tuning {
    /// 1 is normal, and 2 raises the alarm at half the deviation.
    pub sensitivity: f32,
    /// A change that lasts this long becomes the baseline.
    pub rebaseline_after_ms: u64,
}

#[derive(Clone, Copy, Debug)]
pub enum Event<'a> {
    /// The last of [`Watcher::excursions`] is new.
    Began(&'a Excursion),
    /// The last one is over.
    Ended(&'a Excursion),
    /// The first one has lasted so long that it is the baseline now.
    Rebaselined(&'a Excursion),
    /// Readings are back after too long to trust the baseline, which is learned again.
    Gap { ms: u64 },
}

/// The whole state of the watch on one probe. Its size is fixed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Watcher {
    channels: PerChannel<Channel>,
    health: PerChannel<Health>,
    /// The last sample, with NaN for what was not believed.
    readings: PerChannel<f32>,
    pace: Pace,
    last_ms: Option<u64>,
    last_reading_ms: Option<u64>,
    /// How long each horizon has not been calm.
    stirred: [Streak; HORIZONS],
    evidence: f32,
    open: heapless::Vec<Excursion, MAX_OPEN>,
    /// Until when the tail of the last spill is forgiven.
    tail_until_ms: u64,
}

impl Watcher {
    /// # Panics
    /// If there are more than [`MAX_CHANNELS`].
    pub fn new(channels: usize) -> Self {
        assert!(channels <= MAX_CHANNELS, "a watcher has at most {MAX_CHANNELS} channels");
        Watcher {
            channels: (0..channels).map(|_| Channel::new()).collect(),
            health: (0..channels).map(|_| Health::default()).collect(),
            readings: (0..channels).map(|_| f32::NAN).collect(),
            pace: Pace::default(),
            last_ms: None,
            last_reading_ms: None,
            stirred: Default::default(),
            evidence: 0.0,
            open: heapless::Vec::new(),
            tail_until_ms: 0,
        }
    }

    pub fn observe(&mut self, sample: Sample<'_>, tuning: Tuning, mut tell: impl FnMut(Event<'_>)) {
        let now = sample.mark();
        let Some(last_ms) = self.last_ms.replace(now.clock_ms) else { return };
        let elapsed_ms = now.clock_ms.saturating_sub(last_ms) as f32;
        let rates = self.pace.step(elapsed_ms);
        if sample.maintenance {
            self.readings.fill(f32::NAN);
            self.channels.iter_mut().for_each(Channel::lose_level);
            (self.evidence, self.last_reading_ms) = (0.0, None);
            return;
        }
        self.screen(sample);
        for (channel, &reading) in self.channels.iter_mut().zip(&self.readings) {
            channel.take(reading, elapsed_ms, &rates);
        }
        if self.readings.iter().all(|reading| reading.is_nan()) {
            return;
        }
        let ms = now.clock_ms.saturating_sub(self.last_reading_ms.unwrap_or(now.clock_ms));
        self.last_reading_ms = Some(now.clock_ms);
        if ms as f32 > rates.trusted_gap_ms {
            self.evidence = 0.0;
            tell(Event::Gap { ms });
        }
        self.judge(&rates, tuning.sensitivity, now, &mut tell);
        self.look_for_end(&rates, tuning, now, &mut tell);
    }

    /// The spills that are open, oldest first.
    pub fn excursions(&self) -> &[Excursion] {
        &self.open
    }

    /// Whether no channel can be judged yet.
    pub fn is_learning(&self) -> bool {
        !self.channels.iter().any(Channel::is_ready)
    }

    /// The last sample, with NaN for gaps and for readings that are not believed.
    pub fn readings(&self) -> &[f32] {
        &self.readings
    }

    /// Each channel's level in clean water, or NaN while it is not known.
    pub fn baseline(&self) -> impl Iterator<Item = f32> {
        (0..self.channels.len()).map(|index| self.normal(index).map_or(f32::NAN, |n| n.level))
    }

    /// Each channel's standard deviation in clean water.
    pub fn noise(&self) -> impl Iterator<Item = f32> {
        self.channels.iter().map(Channel::noise)
    }

    /// Each channel's fault, and where it began.
    pub fn faults(&self) -> impl Iterator<Item = Option<(Fault, Mark)>> {
        self.health.iter().map(Health::fault)
    }

    fn normal(&self, index: usize) -> Option<Normal> {
        let channel = &self.channels[index];
        let origin = self.open.first().map(|first| first.origin()[index]);
        let level = origin.filter(|o| !o.is_nan()).unwrap_or(channel.baselines[0].level);
        channel.is_ready().then(|| Normal { level, scale: channel.scale(0) })
    }

    fn screen(&mut self, sample: Sample<'_>) {
        // Beyond this, squares would overflow. No sensor means such a number.
        let reading = |index| match sample.readings.get(index) {
            Some(&reading) if f32::abs(reading) < 1e15 => reading,
            _ => f32::NAN,
        };
        let indices = 0..self.channels.len();
        let dry = is_dry(indices.clone().map(|index| (reading(index), self.normal(index))));
        for index in indices {
            let normal = self.normal(index);
            self.readings[index] =
                self.health[index].screen(reading(index), normal, dry, sample.mark());
        }
    }

    fn judge(
        &mut self,
        rates: &Rates,
        sensitivity: f32,
        now: Mark,
        tell: &mut impl FnMut(Event<'_>),
    ) {
        let origin = |index: usize| self.open.first().map(|first| first.origin()[index]);
        let strengths: [f32; HORIZONS] = core::array::from_fn(|horizon| {
            let deviations = live(&self.channels, &self.readings)
                .map(|(index, channel)| channel.deviation(horizon, rates, origin(index), SLACK));
            sensitivity * strength(deviations)
        });
        let horizon =
            (0..HORIZONS).fold(0, |best, h| if strengths[h] > strengths[best] { h } else { best });
        let strongest = strengths[horizon];
        for (stirred, strength) in self.stirred.iter_mut().zip(strengths) {
            stirred.note(strength > CALM, now);
        }
        let rising = self.open.last().is_some_and(|last| !last.is_settled());
        let tail = now.clock_ms < self.tail_until_ms;
        for (index, channel) in self.channels.iter_mut().enumerate() {
            if self.readings[index].is_nan() {
                continue;
            }
            if !tail {
                channel.home = None;
            }
            if self.open.is_empty() && !tail && strongest < LEARN {
                channel.learn(rates);
            }
            channel.follow(rates, origin(index), SLACK);
            for (baseline, stirred) in channel.baselines.iter_mut().zip(&self.stirred) {
                if stirred.samples() == 0 {
                    baseline.anchor = baseline.level;
                }
            }
            if rising && strongest > GROWING {
                channel.catch_up();
            }
        }
        if rising {
            self.open
                .last_mut()
                .into_iter()
                .for_each(|last| last.note_growth(strongest > GROWING, now));
            return;
        }
        self.evidence = (self.evidence + (strongest - 1.0).min(1.0)).max(0.0);
        if self.evidence >= EVIDENCE {
            self.begin(horizon, now, tell);
        }
    }

    fn begin(&mut self, horizon: usize, now: Mark, tell: &mut impl FnMut(Event<'_>)) {
        let anchor =
            |c: &Channel| if c.is_ready() { c.baselines[horizon].anchor } else { f32::NAN };
        let origin = self.channels.iter().map(anchor).collect();
        let excursion = Excursion::new(self.stirred[horizon].start().unwrap_or(now), now, origin);
        if self.open.is_full()
            && let Some(last) = self.open.pop()
        {
            tell(Event::Ended(&last));
        }
        tell(Event::Began(&excursion));
        self.open.extend([excursion]);
        self.evidence = 0.0;
    }

    fn look_for_end(
        &mut self,
        rates: &Rates,
        tuning: Tuning,
        now: Mark,
        tell: &mut impl FnMut(Event<'_>),
    ) {
        let Some((last, beneath)) = self.open.split_last_mut() else { return };
        let clean = beneath.first().map(Excursion::origin);
        let live = live(&self.channels, &self.readings);
        if last.measure(live, clean, rates, tuning.sensitivity, now) {
            tell(Event::Ended(last));
            self.tail_until_ms = now.clock_ms.saturating_add(now.ms_since(last.onset()));
            for (channel, &origin) in self.channels.iter_mut().zip(last.origin()) {
                channel.catch_up();
                channel.home = Some(origin);
            }
            self.open.pop();
            self.evidence = 0.0;
        } else if now.ms_since(self.open[0].alarm()) >= tuning.rebaseline_after_ms {
            tell(Event::Rebaselined(&self.open.remove(0)));
            if self.open.is_empty() {
                self.channels.fill(Channel::new());
            }
        }
    }
}

/// The channels that have a reading, with their places.
fn live<'a>(
    channels: &'a [Channel],
    readings: &'a [f32],
) -> impl Iterator<Item = (usize, &'a Channel)> {
    channels.iter().enumerate().filter(|(index, _)| !readings[*index].is_nan())
}
