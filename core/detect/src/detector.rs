//! One node's whole pipeline: samples in, findings out.

use serde::{Deserialize, Serialize};
use spillwatch_watch::{Event, Mark, Sample, Watcher};

use crate::faults::Faults;
use crate::fouling::Fouling;
use crate::limits::{Limits, Range};
use crate::published::{self, Call};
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
    /// With one of the papers' methods it takes the place of `spills`, and the watcher only serves the rest.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    published: Option<published::Incidents>,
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
            published: None,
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
            || (state.published.is_none() && state.watcher.excursions().len() != state.spills.len())
        {
            state = DetectorState::new(channels.len(), state.last_number);
        }
        Detector {
            channels: channels.to_vec(),
            settings: settings.clone(),
            ranges: Range::of_each(channels, &settings.limits),
            namer,
            state,
        }
    }

    pub fn state(&self) -> DetectorState {
        self.state.clone()
    }

    /// Adds to `findings` what this sample shows.
    pub fn observe(&mut self, sample: Sample<'_>, findings: &mut Vec<Finding>) {
        let published = self.namer.as_ref().filter(|namer| namer.published().is_some());
        let model = published.map(|namer| namer.model().checksum());
        if model != self.state.published.as_ref().map(|incidents| incidents.model) {
            // Another way of finding spills cannot carry on with what this one has open.
            self.close_all(findings);
            self.state.published = model.map(published::Incidents::new);
        }
        let Detector { channels, settings, state, .. } = self;
        (state.last_sample, state.maintenance) = (sample.mark(), sample.maintenance);
        let last_number = &mut state.last_number;
        let report = &mut Report { now: sample.mark(), channels, last_number, findings };
        let watcher = &mut state.watcher;
        watcher.observe(sample, settings.tuning(), |event| {
            if model.is_none() || matches!(event, Event::Gap { .. }) {
                state.spills.handle(event, settings, report);
            }
        });
        if let Some((incidents, namer)) = state.published.as_mut().zip(self.namer.as_ref())
            && let Some(method) = namer.published()
        {
            incidents.observe(namer, method, sample, settings, report);
        }
        if sample.maintenance {
            return state.fouling.serviced();
        }
        if let Some(namer) = &self.namer {
            state.spills.name(namer, watcher, settings, report);
        }
        if !settings.limits.is_empty() || !state.limits.is_empty() {
            state.limits.observe(&self.ranges, watcher, report);
        }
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
    }

    /// The open incidents as they stand now, oldest first.
    pub fn open_incidents(&self) -> Vec<Incident> {
        let Detector { channels, settings, state, .. } = self;
        let mut open: Vec<Incident> = (state.spills.incidents(&state.watcher, settings, channels))
            .chain(state.published.iter().filter_map(|it| it.incident(settings, channels)))
            .chain(state.limits.incidents(channels))
            .chain(state.faults.incidents(channels))
            .collect();
        open.sort_by_key(|incident| incident.number);
        open
    }

    pub fn condition(&self) -> Condition {
        if self.state.maintenance {
            Condition::Maintenance
        } else if let Some(incidents) = &self.state.published {
            incidents.condition()
        } else if !self.state.watcher.excursions().is_empty() {
            Condition::Spill
        } else if self.state.watcher.is_learning() {
            Condition::Learning
        } else {
            Condition::Watching
        }
    }

    /// Of the last sample. The papers' methods judge each by itself. The default says what it reports of the open spill.
    pub fn call(&self) -> Call {
        let place = |name| self.namer.as_ref()?.model().substances().position(|it| it == name);
        match (&self.state.published, self.state.spills.substance()) {
            (Some(incidents), _) => incidents.call,
            (None, None) => Call::Background,
            (None, Some(name)) => {
                name.and_then(place).map_or(Call::Unknown, |place| Call::Substance(place as u8))
            }
        }
    }

    /// Each channel's level in clean water: frozen during a spill, and NaN while it is not known.
    pub fn baseline(&self) -> Vec<f32> {
        let mut baseline = Vec::from_iter(self.state.watcher.baseline());
        if let Some((incidents, namer)) = self.state.published.as_ref().zip(self.namer.as_ref()) {
            for (&column, &level) in namer.columns().iter().zip(incidents.levels()) {
                baseline[column] = level as f32;
            }
        }
        baseline
    }
}
