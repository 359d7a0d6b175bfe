//! A physical model of the Smart Cable Water in a sewer.

mod dose;
mod electrode;
mod readout;
mod substance;

use std::f64::consts::TAU;
use std::time::Duration;

use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use spillwatch_node::probe::scw;
use spillwatch_wire::Channels;

pub use dose::Dose;
pub use substance::{SUBSTANCES, Substance};

use crate::Source;
use dose::Plume;
use electrode::Electrode;
use readout::{CHANNELS, levels};

pub(crate) const PERIOD: Duration = Duration::from_millis(1600);
const DAY_SECONDS: f64 = 86_400.0;
/// Of household sewage, in mS/m.
const CONDUCTIVITY: f64 = 80.0;
/// How far warmth and load swing the conductivity each way in a day.
const DAILY_SWING: f64 = 0.06;
/// The standard deviation of each capacitance's wandering, and the seconds for which it remembers.
const DRIFT: f64 = 0.01;
const DRIFT_MEMORY: f64 = DAY_SECONDS / 2.0;
/// The standard deviation of a reading: a share of its level, and the converter's own counts.
const NOISE_SHARE: f64 = 0.001;
const NOISE_COUNTS: f64 = 1.5;

/// An endless source. The same seed and doses give the same samples.
pub struct Probe {
    chance: StdRng,
    electrodes: [Electrode; 4],
    drifts: [f64; 4],
    conductivity: f64,
    /// Where in the daily cycle the first sample falls, in radians.
    phase: f64,
    plumes: Vec<Plume>,
    now: Duration,
    counts: [i16; CHANNELS],
}

impl Probe {
    /// The seed picks the probe, its water and the time of day, as well as the noise.
    pub fn new(seed: u64, doses: Vec<Dose>) -> Self {
        let mut chance = StdRng::seed_from_u64(seed);
        let mut spread = |deviation: f64| (deviation * normal(&mut chance)).exp();
        let electrodes = Electrode::NOMINAL.map(|mut electrode| {
            electrode.cell_constant *= spread(0.03);
            electrode.capacitance *= spread(0.06);
            electrode.transfer *= spread(0.12);
            electrode
        });
        Self {
            electrodes,
            drifts: [0.0; 4],
            conductivity: CONDUCTIVITY * spread(0.05),
            phase: chance.random_range(0.0..TAU),
            chance,
            plumes: doses.into_iter().map(Plume::new).collect(),
            now: Duration::ZERO,
            counts: [0; CHANNELS],
        }
    }

    /// What a nominal probe reads on this channel in plain water, if it has such a channel.
    pub(crate) fn resting_level(channel: &str) -> Option<f32> {
        let place = scw::channels().iter().position(|it| it.name.eq_ignore_ascii_case(channel))?;
        Some(levels(&Electrode::NOMINAL, CONDUCTIVITY).nth(place)?.round() as f32)
    }

    pub(crate) fn sample(&mut self) -> [i16; CHANNELS] {
        let (electrodes, conductivity) = (self.electrodes_now(), self.conductivity_now());
        self.advance();
        let mut levels = levels(&electrodes, conductivity);
        std::array::from_fn(|_| {
            let level = levels.next().expect("the plan has ten channels");
            let noise = (NOISE_SHARE * level).hypot(NOISE_COUNTS) * normal(&mut self.chance);
            // The converter saturates one short of the count that means a gap.
            ((level + noise).round() as i16).max(-i16::MAX)
        })
    }

    fn advance(&mut self) {
        let forgetting = PERIOD.as_secs_f64() / DRIFT_MEMORY;
        for drift in &mut self.drifts {
            let kick = DRIFT * (2.0 * forgetting).sqrt() * normal(&mut self.chance);
            *drift += kick - forgetting * *drift;
        }
        for plume in &mut self.plumes {
            plume.advance(self.now, PERIOD);
        }
        self.now += PERIOD;
    }

    fn conductivity_now(&self) -> f64 {
        let cycle = (self.phase + TAU * self.now.as_secs_f64() / DAY_SECONDS).sin();
        let added = self.plumes.iter().map(|p| p.in_water * p.dose.substance.conductivity);
        // However much solvent there is, some ions remain.
        (self.conductivity * (1.0 + DAILY_SWING * cycle) + added.sum::<f64>()).max(1.0)
    }

    fn electrodes_now(&self) -> [Electrode; 4] {
        let mut electrodes = self.electrodes;
        for (electrode, drift) in electrodes.iter_mut().zip(self.drifts) {
            electrode.capacitance *= 1.0 + drift;
            for plume in &self.plumes {
                for &(action, amount) in plume.dose.substance.actions {
                    electrode.expose(action, amount * plume.on_surface);
                }
            }
        }
        electrodes
    }
}

impl Source for Probe {
    fn channels(&self) -> Channels<'_> {
        scw::channels()
    }

    fn period_ms(&self) -> u32 {
        PERIOD.as_millis() as u32
    }

    fn next_counts(&mut self) -> Option<&[i16]> {
        self.counts = self.sample();
        Some(&self.counts)
    }
}

fn normal(chance: &mut StdRng) -> f64 {
    chance.sample(StandardNormal)
}
