//! The watch on one probe: screens its readings, and hands the sound ones to the judge.

use serde::{Deserialize, Serialize};

use crate::alarm::Alarm;
use crate::channel::Channel;
use crate::excursion::Excursion;
use crate::health::{Fault, Health, Normal, is_dry};
use crate::judge::{Event, Judge, Moment, Tuning};
use crate::pace::{HORIZONS, Pace, SHORT};
use crate::sample::{Mark, Sample};
use crate::{MAX_CHANNELS, PerChannel};

/// No sensor means a number beyond this, and its square would overflow.
const LARGEST_READING: f32 = 1e15;

/// The whole state of the watch on one probe. Its size is fixed.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Watcher {
    last_ms: Option<u64>,
    pace: Pace,
    health: PerChannel<Health>,
    readings: PerChannel<f32>,
    judge: Judge,
}

impl Watcher {
    /// # Panics
    /// If there are more than [`MAX_CHANNELS`].
    pub fn new(channels: usize) -> Self {
        assert!(channels <= MAX_CHANNELS, "a watcher has at most {MAX_CHANNELS} channels");
        Watcher {
            last_ms: None,
            pace: Pace::default(),
            health: (0..channels).map(|_| Health::default()).collect(),
            readings: (0..channels).map(|_| f32::NAN).collect(),
            judge: Judge::new(channels),
        }
    }

    /// Takes in one sample, and tells what it has changed.
    pub fn observe(&mut self, sample: Sample<'_>, tuning: Tuning, mut tell: impl FnMut(Event<'_>)) {
        self.take_in(sample, tuning, &mut tell);
    }

    /// Not generic, so that it is compiled here, in one piece with all that it calls.
    fn take_in(&mut self, sample: Sample<'_>, tuning: Tuning, tell: &mut dyn FnMut(Event<'_>)) {
        // The first sample only starts the clock.
        let Some(last_ms) = self.last_ms.replace(sample.clock_ms) else { return };
        let elapsed_ms = sample.clock_ms.saturating_sub(last_ms);
        let rates = self.pace.step(elapsed_ms as f32);
        if rates.slowed {
            self.judge.channels.iter_mut().for_each(Channel::forget_spreads);
        }
        if sample.maintenance {
            // A cleaned probe comes back at another level.
            self.judge.channels.iter_mut().for_each(|channel| channel.lose_levels(HORIZONS));
            self.judge.alarm = Alarm::default();
            return self.readings.fill(f32::NAN);
        }
        if rates.outdated(elapsed_ms as f32) == HORIZONS {
            self.judge.alarm = Alarm::default();
            tell(Event::Gap { ms: elapsed_ms });
        }
        self.screen(sample);
        for (channel, &reading) in self.judge.channels.iter_mut().zip(&self.readings) {
            channel.take(reading, elapsed_ms as f32, &rates);
        }
        if self.readings.iter().any(|reading| !reading.is_nan()) {
            let moment =
                Moment { now: sample.mark(), readings: &self.readings, rates: &rates, tuning };
            self.judge.observe(&moment, tell);
        }
    }

    /// The spills that are open, oldest first.
    pub fn excursions(&self) -> &[Excursion] {
        &self.judge.open
    }

    /// Says whether the newest spill is harmless, in which case less on top of it is another.
    pub fn set_harmless(&mut self, harmless: bool) {
        if let Some(newest) = self.judge.open.last_mut() {
            newest.harmless = harmless;
        }
    }

    /// Whether no channel can be judged yet.
    pub fn is_learning(&self) -> bool {
        !self.judge.channels.iter().any(Channel::is_ready)
    }

    /// The last sample, with NaN for gaps and for readings that are not believed.
    pub fn readings(&self) -> &[f32] {
        &self.readings
    }

    /// The same with saturated channels left in, since the truth is at least that far out.
    pub fn readings_and_rails(&self) -> impl Iterator<Item = f32> {
        self.health
            .iter()
            .zip(&self.readings)
            .map(|(health, &reading)| health.rail().unwrap_or(reading))
    }

    /// Each channel's level in clean water, or NaN while it is not known.
    pub fn baseline(&self) -> impl Iterator<Item = f32> {
        let channels = self.judge.channels.iter().enumerate();
        channels
            .map(|(place, c)| if c.is_ready() { self.judge.clean_level(place) } else { f32::NAN })
    }

    /// Each channel's standard deviation in clean water.
    pub fn noise(&self) -> impl Iterator<Item = f32> {
        self.judge.channels.iter().map(Channel::noise)
    }

    /// Each channel's fault, and where it began.
    pub fn faults(&self) -> impl Iterator<Item = Option<(Fault, Mark)>> {
        self.health.iter().map(Health::fault)
    }

    fn screen(&mut self, sample: Sample<'_>) {
        let Watcher { health, readings, judge, .. } = self;
        for (place, kept) in readings.iter_mut().enumerate() {
            let reading = sample.readings.get(place).filter(|r| r.abs() < LARGEST_READING);
            *kept = reading.copied().unwrap_or(f32::NAN);
        }
        let normal = |place: usize| {
            let channel = &judge.channels[place];
            channel
                .knows_spreads()
                .then(|| Normal { level: judge.clean_level(place), scale: channel.scales()[SHORT] })
        };
        let dry =
            is_dry(readings.iter().enumerate().map(|(place, &reading)| (reading, normal(place))));
        for (place, (reading, health)) in readings.iter_mut().zip(health).enumerate() {
            *reading = health.screen(*reading, normal(place), dry, sample.mark());
        }
    }
}
