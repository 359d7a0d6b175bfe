//! One node's whole pipeline: samples in, findings out.

use serde::{Deserialize, Serialize};
use spillwatch_watch::{Mark, Sample, Watcher};

use crate::faults::Faults;
use crate::fouling::Fouling;
use crate::limits::{Limits, Range};
use crate::report::Report;
use crate::spills::Spills;
use crate::{Condition, Finding, Incident, Namer, Phase, Settings};

/// Findings depend only on the samples so far, so the daemon and `replay` say the same.
#[derive(Clone, Debug)]
pub struct Detector {
    channels: Vec<String>,
    settings: Settings,
    ranges: Vec<Range>,
    namer: Option<Namer>,
    baseline: Vec<f32>,
    state: DetectorState,
}

/// All that a detector has learned, and its open incidents.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct DetectorState {
    last_number: u64,
    last_sample: Mark,
    maintenance: bool,
    watcher: Watcher,
    spills: Spills,
    faults: Faults,
    limits: Limits,
    fouling: Fouling,
}

impl DetectorState {
    fn new(channels: usize, last_number: u64) -> Self {
        DetectorState {
            last_number,
            last_sample: Mark::default(),
            maintenance: false,
            watcher: Watcher::new(channels),
            spills: Spills::default(),
            faults: Faults::default(),
            limits: Limits::default(),
            fouling: Fouling::new(channels),
        }
    }
}

impl Detector {
    /// # Panics
    /// If there are more than [`MAX_CHANNELS`](crate::MAX_CHANNELS).
    pub fn new(channels: &[String], settings: &Settings, namer: Option<Namer>) -> Self {
        Detector::resume(channels, settings, namer, DetectorState::new(channels.len(), 0))
    }

    /// Goes on from a saved state. Settings and model may have changed since. Of a state that was
    /// saved for another number of channels, only the count of incidents is kept.
    pub fn resume(
        channels: &[String],
        settings: &Settings,
        namer: Option<Namer>,
        mut state: DetectorState,
    ) -> Self {
        if state.watcher.readings().len() != channels.len()
            || state.watcher.excursions().len() != state.spills.len()
        {
            state = DetectorState::new(channels.len(), state.last_number);
        }
        Detector {
            channels: channels.to_vec(),
            settings: settings.clone(),
            ranges: Range::of_each(channels, &settings.limits),
            namer,
            baseline: state.watcher.baseline().collect(),
            state,
        }
    }

    pub fn state(&self) -> DetectorState {
        self.state.clone()
    }

    /// Adds to `findings` what this sample shows.
    pub fn observe(&mut self, sample: Sample<'_>, findings: &mut Vec<Finding>) {
        let Detector { channels, settings, state, .. } = self;
        (state.last_sample, state.maintenance) = (sample.mark(), sample.maintenance);
        let last_number = &mut state.last_number;
        let report = &mut Report { now: sample.mark(), channels, last_number, findings };
        let watcher = &mut state.watcher;
        watcher.observe(sample, settings.tuning(), |e| state.spills.handle(e, settings, report));
        self.baseline.iter_mut().zip(watcher.baseline()).for_each(|(kept, level)| *kept = level);
        if sample.maintenance {
            return state.fouling.serviced();
        }
        if let Some(namer) = &self.namer {
            state.spills.name(namer, watcher, settings, report);
        }
        state.limits.observe(&self.ranges, watcher, report);
        state.faults.observe(watcher, report);
        if watcher.excursions().is_empty() {
            state.fouling.observe(watcher, report);
        }
    }

    /// Closes what is open at the last sample, and starts again: the node's channels have changed.
    pub fn close_all(&mut self, findings: &mut Vec<Finding>) {
        let end = Some(self.state.last_sample);
        let close = |open| Finding::Incident(Phase::Closed, Incident { end, ..open });
        findings.extend(self.open_incidents().into_iter().map(close));
        self.state = DetectorState::new(self.channels.len(), self.state.last_number);
        self.baseline.fill(f32::NAN);
    }

    /// The open incidents as they stand now, oldest first.
    pub fn open_incidents(&self) -> Vec<Incident> {
        let Detector { channels, settings, state, .. } = self;
        let mut open: Vec<Incident> = (state.spills.incidents(&state.watcher, settings, channels))
            .chain(state.limits.incidents(channels))
            .chain(state.faults.incidents(channels))
            .collect();
        open.sort_by_key(|incident| incident.number);
        open
    }

    pub fn condition(&self) -> Condition {
        if self.state.maintenance {
            Condition::Maintenance
        } else if !self.state.watcher.excursions().is_empty() {
            Condition::Spill
        } else if self.state.watcher.is_learning() {
            Condition::Learning
        } else {
            Condition::Watching
        }
    }

    /// Each channel's level in clean water: frozen during a spill, and NaN while it is not known.
    pub fn baseline(&self) -> &[f32] {
        &self.baseline
    }
}
