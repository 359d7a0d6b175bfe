//! Decides, from readings that can be believed, when a spill begins and when it ends.

use core::array::from_fn;

use serde::{Deserialize, Serialize};

use crate::alarm::Alarm;
use crate::baseline::Baselines;
use crate::channel::{Channel, Plateau};
use crate::excursion::Excursion;
use crate::pace::{HORIZONS, LONG, Lanes, MIDDLE, Rates, SHORT};
use crate::sample::Mark;
use crate::strength::{Total, larger};
use crate::{MAX_CHANNELS, PerChannel};

/// Spills that can be open at once, each on top of the last.
const MAX_OPEN: usize = 3;
/// Above this strength against its own plateau, a spill is still growing.
const GROWING: f32 = 0.15;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Tuning {
    /// 1 is normal, and 2 raises the alarm at half the strength.
    pub sensitivity: f32,
    /// A change that lasts this long becomes the baseline.
    pub rebaseline_after_ms: u64,
}

#[derive(Clone, Copy, Debug)]
pub enum Event<'a> {
    /// A new spill, on top of any that are open.
    Began(&'a Excursion),
    /// The newest spill is over, or must make room for another.
    Ended(&'a Excursion),
    /// The oldest spill has lasted so long that it is the baseline now.
    Rebaselined(&'a Excursion),
    /// Samples are back after too long to trust the baseline, which is learned again.
    Gap { ms: u64 },
}

/// One sample, as the judge sees it.
pub(crate) struct Moment<'a> {
    pub now: Mark,
    /// NaN where there is nothing to believe.
    pub readings: &'a [f32],
    pub rates: &'a Rates,
    pub tuning: Tuning,
}

impl Moment<'_> {
    /// Those of `channels` that have a reading, with their places.
    fn live<T>(&self, channels: impl IntoIterator<Item = T>) -> impl Iterator<Item = (usize, T)> {
        channels.into_iter().enumerate().filter(|(place, _)| !self.readings[*place].is_nan())
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Judge {
    pub channels: PerChannel<Channel>,
    pub open: heapless::Vec<Excursion, MAX_OPEN>,
    pub alarm: Alarm,
    /// Until when the tail of the last spill is forgiven, and not learned from.
    tail_ends_ms: Option<u64>,
}

impl Judge {
    pub fn new(channels: usize) -> Self {
        Judge {
            channels: (0..channels).map(|_| Channel::new(channels)).collect(),
            open: heapless::Vec::new(),
            alarm: Alarm::default(),
            tail_ends_ms: None,
        }
    }

    #[inline]
    pub fn clean_level(&self, place: usize) -> f32 {
        let origin = self.open.first().map(|oldest| oldest.origin()[place]);
        origin.filter(|o| !o.is_nan()).unwrap_or(self.channels[place].baselines.levels[SHORT])
    }

    /// Call this once the channels have taken the sample in.
    pub fn observe(&mut self, moment: &Moment<'_>, tell: &mut dyn FnMut(Event<'_>)) {
        let Moment { now, rates, tuning, .. } = *moment;
        if self.tail_ends_ms.take_if(|end| now.clock_ms >= *end).is_some() {
            self.channels.iter_mut().for_each(|channel| channel.home = f32::NAN);
        }
        let mut excesses = [Lanes::default(); MAX_CHANNELS];
        for (place, channel) in moment.live(&self.channels) {
            excesses[place] = channel.excesses(rates, plateau(&self.open, place, moment));
        }
        let raised = self.alarm.weigh(self.strengths(&excesses, tuning.sensitivity), now);
        self.adapt(moment, &excesses);
        self.follow_rise(now);
        if self.open.last().is_some_and(|newest| newest.takes_all(now)) {
            self.alarm = Alarm::default();
        } else if let Some((horizon, onset)) = raised {
            return self.begin(horizon, onset, moment, tell);
        }
        self.look_for_end(moment, tell);
    }

    fn strengths(&self, excesses: &[Lanes], sensitivity: f32) -> [f32; HORIZONS] {
        let mut totals = [Total::default(); HORIZONS];
        for (channel, excesses) in self.channels.iter().zip(excesses) {
            totals
                .iter_mut()
                .zip(excesses)
                .for_each(|(total, excess)| total.add(excess / channel.threshold.spreads));
        }
        totals.map(|total| sensitivity * total.strength())
    }

    /// Lets the baselines follow the sample, and the spreads learn from it if the water is clean.
    fn adapt(&mut self, moment: &Moment<'_>, excesses: &[Lanes]) {
        let clean = self.open.is_empty() && self.tail_ends_ms.is_none();
        let (calm, trust) = (self.alarm.calm(), self.alarm.trust());
        for (place, channel) in moment.live(&mut self.channels) {
            if clean {
                let period_ms = moment.rates.period_ms;
                let greatest = excesses[place][..HORIZONS].iter().copied().fold(0.0, larger);
                channel.threshold.learn(greatest, calm == [true; HORIZONS], period_ms);
                channel.learn(moment.rates, trust);
            }
            channel.follow(moment.rates, plateau(&self.open, place, moment));
            let Baselines { levels, anchors, .. } = channel.baselines;
            channel.baselines.anchors =
                from_fn(|lane| if calm[lane.min(LONG)] { levels[lane] } else { anchors[lane] });
        }
    }

    /// Keeps the baselines level with the newest spill until it has settled.
    fn follow_rise(&mut self, now: Mark) {
        let Some(newest) = self.open.last_mut() else { return };
        let (rising, growing) = (!newest.is_settled(), self.alarm.strength() > GROWING);
        let first = if newest.takes_all(now) { SHORT } else { MIDDLE };
        newest.note_growth(growing, now);
        if rising && (growing || newest.is_settled()) {
            self.channels.iter_mut().for_each(|channel| channel.catch_up(first..HORIZONS));
        }
    }

    fn begin(
        &mut self,
        horizon: usize,
        onset: Mark,
        moment: &Moment<'_>,
        tell: &mut dyn FnMut(Event<'_>),
    ) {
        if self.open.is_full()
            && let Some(newest) = self.open.pop()
        {
            tell(Event::Ended(&newest));
        }
        let anchor =
            |c: &Channel| if c.is_ready() { c.baselines.anchors[horizon] } else { f32::NAN };
        let Moment { now, rates, tuning, .. } = *moment;
        let mut excursion = Excursion::new(onset, now, self.channels.iter().map(anchor).collect());
        excursion.measure(moment.live(&self.channels), None, rates, tuning.sensitivity, now);
        tell(Event::Began(&excursion));
        self.open.extend([excursion]);
        self.channels.iter_mut().for_each(|channel| channel.threshold.forget_disturbance());
        self.alarm = Alarm::default();
    }

    fn look_for_end(&mut self, moment: &Moment<'_>, tell: &mut dyn FnMut(Event<'_>)) {
        let Moment { now, rates, tuning, .. } = *moment;
        let Some((newest, beneath)) = self.open.split_last_mut() else { return };
        let clean = beneath.first().map(Excursion::origin);
        newest.measure(moment.live(&self.channels), clean, rates, tuning.sensitivity, now);
        if newest.is_over(now) {
            tell(Event::Ended(newest));
            self.tail_ends_ms = Some(now.clock_ms.saturating_add(now.ms_since(newest.onset())));
            for (channel, &origin) in self.channels.iter_mut().zip(newest.origin()) {
                channel.catch_up(0..HORIZONS);
                channel.home = origin;
            }
            self.open.pop();
            self.alarm = Alarm::default();
        } else if !newest.seems_over()
            && now.ms_since(self.open[0].alarm()) >= tuning.rebaseline_after_ms
        {
            self.rebaseline(now, tell);
        }
    }

    fn rebaseline(&mut self, now: Mark, tell: &mut dyn FnMut(Event<'_>)) {
        let oldest = self.open.remove(0);
        tell(Event::Rebaselined(&oldest));
        if self.open.is_empty() {
            self.channels.iter_mut().for_each(|channel| channel.catch_up(0..HORIZONS));
            self.alarm = Alarm::default();
            // Water that never came to rest has changed its ways, not only its level.
            if !oldest.is_steady(now) {
                self.channels.iter_mut().for_each(Channel::forget_spreads);
            }
        }
    }
}

#[inline]
fn plateau(open: &[Excursion], place: usize, moment: &Moment<'_>) -> Plateau {
    open.iter().rev().fold(Plateau::NONE, |above, spill| {
        let play = spill.play(place, moment.rates, moment.now);
        let play = from_fn(|lane| play[lane] + above.play[lane]);
        Plateau { origin: spill.origin()[place], play }
    })
}
