//! Makes an incident of each stop of the baseline. The papers name only samples, so an incident takes their majority.

use serde::{Deserialize, Serialize};
use spillwatch_classify::first_greatest;
use spillwatch_watch::{Mark, Sample};

use super::{Baseline, Call, Published, State, Tracker};
use crate::report::Report;
use crate::spills::{Extent, Spill};
use crate::{Condition, Incident, Namer, NoticeKind, Phase, Settings, Verdict};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Incidents {
    /// The checksum of the model that all this belongs to.
    pub model: u32,
    /// Of the last sample.
    pub call: Call,
    tracker: Tracker,
    /// The first sample that was past the threshold.
    onset: Mark,
    open: Option<Open>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Open {
    spill: Spill,
    alarm: Mark,
    /// For each substance, and last for unknown.
    votes: Vec<u32>,
    /// In thresholds.
    peak: f32,
    /// How far each of the node's channels has moved.
    rise: Vec<f32>,
}

impl Incidents {
    pub fn new(model: u32) -> Self {
        Self { model, ..Self::default() }
    }

    /// A sample with a gap is passed over.
    pub fn observe(
        &mut self,
        namer: &Namer,
        method: &Published,
        sample: Sample<'_>,
        settings: &Settings,
        report: &mut Report<'_>,
    ) {
        let age_ms = self.open.as_ref().map(|open| report.now.ms_since(open.alarm));
        // As published, nothing would end a stop if the water has changed for good.
        let lasting_ms = age_ms.filter(|ms| *ms >= settings.tuning().rebaseline_after_ms);
        if sample.maintenance || lasting_ms.is_some() {
            if let Some((incident, after_ms)) = self.close(settings, report).zip(lasting_ms) {
                report.notice(NoticeKind::Rebaselined { incident, after_ms });
            }
            *self = Self::new(self.model);
            return;
        }
        let readings =
            Vec::from_iter(namer.columns().iter().map(|&column| sample.readings[column]));
        if !readings.iter().all(|reading| reading.is_finite()) {
            return;
        }
        let (baseline, threshold) = match method.baseline {
            Baseline::Machine { window, threshold } => (
                Baseline::Machine { window, threshold: threshold / settings.sensitivity },
                threshold,
            ),
            fixed @ Baseline::Fixed { .. } => (fixed, f32::INFINITY),
        };
        let (parts, was_tracking) = (
            namer.model().parts(),
            self.tracker.state() != State::Suspended && self.open.is_none(),
        );
        let classify = |features: &[f32]| {
            Call::of(method.classifier.classify(features), parts.substances.len())
        };
        let reading = self.tracker.observe(baseline, parts.normalisation, &readings, classify);
        self.call = reading.call;
        if was_tracking {
            self.onset = report.now;
        }
        if self.tracker.state() != State::Stopped {
            self.close(settings, report);
            return;
        }

        let is_new = self.open.is_none();
        let open = self.open.get_or_insert_with(|| Open {
            spill: Spill::numbered(report.next_number()),
            alarm: report.now,
            votes: vec![0; parts.substances.len() + 1],
            peak: 0.0,
            rise: vec![0.0; sample.readings.len()],
        });
        open.peak = open.peak.max(reading.distance / threshold).min(f32::MAX);
        for (&column, feature) in namer.columns().iter().zip(reading.features) {
            open.rise[column] = open.rise[column].max(feature.abs());
        }
        if is_new {
            report.incident(Phase::Raised, open.incident(self.onset, settings, report.channels));
        }
        if let Some(verdict) = open.vote(reading.call, &parts.substances)
            && open.spill.consider(verdict, || namer.model().id(), settings, report.now)
        {
            report.incident(Phase::Named, open.incident(self.onset, settings, report.channels));
        }
    }

    pub fn incident(&self, settings: &Settings, channels: &[String]) -> Option<Incident> {
        self.open.as_ref().map(|open| open.incident(self.onset, settings, channels))
    }

    pub fn condition(&self) -> Condition {
        match self.tracker.state() {
            State::Wait | State::Acquisition => Condition::Learning,
            State::Tracking | State::Suspended => Condition::Watching,
            State::Stopped => Condition::Spill,
        }
    }

    /// Of the model's channels.
    pub fn levels(&self) -> &[f64] {
        self.tracker.levels()
    }

    /// Gives the number of the incident that was open.
    fn close(&mut self, settings: &Settings, report: &mut Report<'_>) -> Option<u64> {
        let incident = self.open.take()?.incident(self.onset, settings, report.channels);
        let number = incident.number;
        report.incident(Phase::Closed, incident);
        Some(number)
    }
}

impl Open {
    /// Its confidence is the winner's share of the votes. Background has none.
    fn vote(&mut self, call: Call, substances: &[String]) -> Option<Verdict> {
        let votes = self.votes.get_mut(match call {
            Call::Background => return None,
            Call::Unknown => substances.len(),
            Call::Substance(place) => place.into(),
        })?;
        *votes = votes.saturating_add(1);
        let shares = || self.votes.iter().map(|&votes| votes as f32);
        let first = first_greatest(shares());
        let others = shares()
            .take(substances.len())
            .enumerate()
            .map(|(place, it)| if place == first { 0.0 } else { it });
        let second = Some(first_greatest(others))
            .filter(|&second| second != first && self.votes[second] > 0);
        Some(Verdict {
            substance: substances.get(first).cloned(),
            confidence: self.votes[first] as f32 / shares().sum::<f32>(),
            runner_up: second.map(|second| substances[second].clone()),
        })
    }

    fn incident(&self, onset: Mark, settings: &Settings, channels: &[String]) -> Incident {
        self.spill.incident(
            Extent { onset, alarm: self.alarm, peak: self.peak, rise: &self.rise },
            settings,
            channels,
        )
    }
}
