//! A simulated probe in simulated water, wired to a detector.

use std::f32::consts::TAU;
use std::ops::Range;

use rand::SeedableRng;
use rand::rngs::StdRng;
use rand_distr::{Distribution, StandardNormal};

use crate::{
    Cause, Detector, DetectorState, Finding, Incident, Namer, Notice, Phase, Sample, Settings,
};

pub const SECOND: u64 = 1000;
pub const MINUTE: u64 = 60 * SECOND;
pub const HOUR: u64 = 60 * MINUTE;
pub const DAY: u64 = 24 * HOUR;
pub const PERIODS: [u64; 5] = [SECOND, 1600, MINUTE, 5 * MINUTE, 20 * MINUTE];

pub type Readings = [f32; 4];
pub const LEVELS: Readings = [900.0, 12_000.0, -6000.0, 2500.0];
pub const NOISE: Readings = [3.0, 30.0, 15.0, 6.0];
/// Two substances, at their usual dose.
pub const SALT: Readings = [900.0, 6000.0, -2500.0, 0.0];
pub const ACID: Readings = [300.0, -1000.0, -4000.0, 2000.0];

pub fn channels() -> Vec<String> {
    ["a", "b", "c", "d"].map(String::from).into()
}

pub fn add(readings: &mut Readings, substance: Readings, dose: f32) {
    readings.iter_mut().zip(substance).for_each(|(reading, effect)| *reading += dose * effect);
}

/// The detector as it would be after a power cut.
pub fn stored(detector: &Detector) -> (DetectorState, usize) {
    let mut bytes = Vec::new();
    ciborium::into_writer(&detector.state(), &mut bytes).unwrap();
    (ciborium::from_reader(&bytes[..]).unwrap(), bytes.len())
}

pub struct Rig {
    pub detector: Detector,
    pub settings: Settings,
    pub namer: Option<Namer>,
    pub findings: Vec<Finding>,
    pub period_ms: u64,
    /// The height of the daily cycle, in noises.
    pub cycle: f32,
    pub maintenance: bool,
    pub row: u64,
    pub clock_ms: u64,
    random: StdRng,
}

impl Rig {
    pub fn new(period_ms: u64) -> Self {
        Rig::with(period_ms, Settings::default(), None)
    }

    pub fn with(period_ms: u64, settings: Settings, namer: Option<Namer>) -> Self {
        Rig {
            detector: Detector::new(&channels(), &settings, namer.clone()),
            settings,
            namer,
            findings: Vec::new(),
            period_ms,
            cycle: 0.0,
            maintenance: false,
            row: 0,
            clock_ms: 0,
            random: StdRng::seed_from_u64(period_ms),
        }
    }

    /// At the usual period, after an hour of clean water.
    pub fn warm() -> Self {
        let mut rig = Rig::new(1600);
        rig.water(HOUR);
        rig
    }

    /// In water with a daily cycle, after a day of it.
    pub fn in_a_sewer(period_ms: u64) -> Self {
        let mut rig = Rig { cycle: 20.0, ..Rig::new(period_ms) };
        rig.water(DAY);
        rig
    }

    /// Plays water for a time, and gives its rows. `change` gets the share of that time gone by.
    pub fn play(&mut self, ms: u64, mut change: impl FnMut(f32, &mut Readings)) -> Range<u64> {
        let (first, count) = (self.row, ms.div_ceil(self.period_ms));
        for done in 1..=count {
            let cycle = self.cycle * (TAU * (self.clock_ms % DAY) as f32 / DAY as f32).sin();
            let mut readings: Readings = std::array::from_fn(|place| {
                let noise: f32 = StandardNormal.sample(&mut self.random);
                LEVELS[place] + NOISE[place] * (cycle + noise)
            });
            change(done as f32 / count as f32, &mut readings);
            let Rig { row, clock_ms, maintenance, .. } = *self;
            let sample = Sample { row, clock_ms, readings: &readings, maintenance };
            self.detector.observe(sample, &mut self.findings);
            self.row += 1;
            self.clock_ms += self.period_ms;
        }
        first..self.row
    }

    pub fn water(&mut self, ms: u64) -> Range<u64> {
        self.play(ms, |_, _| {})
    }

    pub fn hold(&mut self, ms: u64, substance: Readings) -> Range<u64> {
        self.play(ms, |_, readings| add(readings, substance, 1.0))
    }

    pub fn rise(&mut self, ms: u64, substance: Readings) -> Range<u64> {
        self.play(ms, |share, readings| add(readings, substance, share))
    }

    pub fn wash_out(&mut self, ms: u64, substance: Readings) -> Range<u64> {
        self.play(ms, |share, readings| add(readings, substance, (-8.0 * share).exp()))
    }

    pub fn restart(&mut self) {
        let (state, _) = stored(&self.detector);
        self.detector = Detector::resume(&channels(), &self.settings, self.namer.clone(), state);
    }

    pub fn reported(&self, wanted: Phase) -> Vec<Incident> {
        let incident = |finding: &Finding| match finding {
            Finding::Incident(phase, incident) if *phase == wanted => Some(incident.clone()),
            _ => None,
        };
        self.findings.iter().filter_map(incident).collect()
    }

    /// Every incident so far as it stands now, oldest first.
    pub fn incidents(&self) -> Vec<Incident> {
        let mut all = [self.reported(Phase::Closed), self.detector.open_incidents()].concat();
        all.sort_by_key(|incident| incident.number);
        assert_eq!(all.len(), self.reported(Phase::Raised).len());
        all
    }

    /// The incidents so far, which must have exactly these causes.
    #[track_caller]
    pub fn expect<const N: usize>(&self, causes: [Cause; N]) -> [Incident; N] {
        let all = self.incidents();
        let found: Vec<Cause> = all.iter().map(|incident| incident.cause).collect();
        assert_eq!(found, causes, "every {} ms: {all:#?}", self.period_ms);
        all.try_into().unwrap()
    }

    pub fn notices(&self) -> Vec<&Notice> {
        let notices = self.findings.iter().filter_map(|finding| match finding {
            Finding::Notice(notice) => Some(notice),
            Finding::Incident(..) => None,
        });
        notices.collect()
    }

    pub fn notice_codes(&self) -> Vec<&str> {
        self.notices().into_iter().map(Notice::code).collect()
    }
}

#[track_caller]
pub fn assert_ends_in(incident: &Incident, rows: Range<u64>) {
    assert!(incident.end.is_some_and(|end| rows.contains(&end.row)), "{rows:?}: {incident:#?}");
}
