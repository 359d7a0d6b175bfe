//! Turns the watcher's excursions into incidents, and keeps their names steady.

use serde::{Deserialize, Serialize};
use spillwatch_watch::{Event, Excursion, MAX_CHANNELS, Mark, Watcher};

use crate::report::Report;
use crate::{Cause, Evidence, Incident, Namer, NoticeKind, Phase, Settings, Verdict};

/// A changed verdict must hold this many samples to be reported, and twice as many each time.
const FIRST_HOLD: u32 = 4;
const LONGEST_HOLD: u32 = 1024;
/// For this long after an acid spill, confidence is cut to this share.
const POISONED_MS: u64 = 6 * 3_600_000;
const POISONED_CONFIDENCE: f32 = 0.7;
/// A channel has moved if it reached this share of the strongest one.
const MOVED: f32 = 0.05;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Spills {
    /// One for each of the watcher's excursions.
    open: Vec<Spill>,
    poisoned_until_ms: u64,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Spill {
    number: u64,
    after_acid: bool,
    evidence: Evidence,
    name: Option<Name>,
    /// Samples in a row that have disagreed with `name`, and how many it takes to change it.
    dissent: u32,
    hold: u32,
}

/// When a spill began, and how far it has gone.
pub(crate) struct Extent<'a> {
    pub onset: Mark,
    pub alarm: Mark,
    pub peak: f32,
    pub rise: &'a [f32],
}

impl<'a> From<&'a Excursion> for Extent<'a> {
    fn from(it: &'a Excursion) -> Self {
        Extent { onset: it.onset(), alarm: it.alarm(), peak: it.peak(), rise: it.rise() }
    }
}

/// The verdict as reported.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct Name {
    verdict: Verdict,
    since: Mark,
    model: String,
}

impl Spills {
    pub fn len(&self) -> usize {
        self.open.len()
    }

    pub fn handle(&mut self, event: Event<'_>, settings: &Settings, report: &mut Report<'_>) {
        match event {
            Event::Began(excursion) => {
                let after_acid = report.now.clock_ms < self.poisoned_until_ms
                    || self.open.iter().any(Spill::is_acid);
                let spill = Spill { number: report.next_number(), after_acid, ..Spill::default() };
                report
                    .incident(Phase::Raised, spill.incident(excursion, settings, report.channels));
                self.open.push(spill);
            }
            Event::Ended(excursion) => {
                self.close(self.open.len() - 1, excursion, settings, report);
            }
            Event::Rebaselined(excursion) => {
                let incident = self.close(0, excursion, settings, report);
                let after_ms = report.now.ms_since(excursion.alarm());
                report.notice(NoticeKind::Rebaselined { incident, after_ms });
            }
            Event::Gap { ms } => report.notice(NoticeKind::Gap { ms }),
        }
    }

    fn close(
        &mut self,
        place: usize,
        excursion: &Excursion,
        settings: &Settings,
        report: &mut Report<'_>,
    ) -> u64 {
        let spill = self.open.remove(place);
        if spill.is_acid() {
            self.poisoned_until_ms = report.now.clock_ms.saturating_add(POISONED_MS);
        }
        report.incident(Phase::Closed, spill.incident(excursion, settings, report.channels));
        spill.number
    }

    /// Weighs the last sample for the newest spill. Those beneath it are masked by it, and wait.
    pub fn name(
        &mut self,
        namer: &Namer,
        watcher: &mut Watcher,
        settings: &Settings,
        report: &mut Report<'_>,
    ) {
        let Some((spill, excursion)) = self.open.last_mut().zip(watcher.excursions().last()) else {
            return;
        };
        let mut noise = [0.0; MAX_CHANNELS];
        noise.iter_mut().zip(watcher.noise()).for_each(|(kept, noise)| *kept = noise);
        let verdict =
            namer.weigh(&mut spill.evidence, watcher.readings(), excursion.origin(), &noise);
        if let Some(verdict) = verdict
            && spill.consider(verdict, || namer.model().id(), settings, report.now)
        {
            report.incident(Phase::Named, spill.incident(excursion, settings, report.channels));
        }
        watcher.set_harmless(spill.is_harmless(settings));
    }

    /// Of the newest spill: `None` if there is none, and `Some(None)` if it has no name.
    pub fn substance(&self) -> Option<Option<&str>> {
        self.open.last().map(|spill| spill.name.as_ref()?.verdict.substance.as_deref())
    }

    pub fn incidents(
        &self,
        watcher: &Watcher,
        settings: &Settings,
        channels: &[String],
    ) -> impl Iterator<Item = Incident> {
        let pairs = self.open.iter().zip(watcher.excursions());
        pairs.map(|(spill, excursion)| spill.incident(excursion, settings, channels))
    }
}

impl Spill {
    pub fn numbered(number: u64) -> Self {
        Spill { number, ..Spill::default() }
    }

    /// Takes in the namer's latest verdict, and says whether it is to be reported.
    pub fn consider(
        &mut self,
        mut verdict: Verdict,
        model: impl FnOnce() -> String,
        settings: &Settings,
        now: Mark,
    ) -> bool {
        if self.after_acid {
            verdict.confidence *= POISONED_CONFIDENCE;
        }
        if let Some(name) = &mut self.name {
            if name.verdict.substance == verdict.substance {
                (name.verdict, self.dissent) = (verdict, 0);
                return false;
            }
            // Nobody is coming for a harmless spill, so doubt about that must not wait.
            let urgent = is_harmless(&name.verdict, settings) && !is_harmless(&verdict, settings);
            self.dissent += 1;
            if self.dissent < if urgent { FIRST_HOLD } else { self.hold } {
                return false;
            }
        }
        self.name = Some(Name { verdict, since: now, model: model() });
        (self.dissent, self.hold) =
            (0, self.hold.saturating_mul(2).clamp(FIRST_HOLD, LONGEST_HOLD));
        true
    }

    fn is_harmless(&self, settings: &Settings) -> bool {
        self.name.as_ref().is_some_and(|name| is_harmless(&name.verdict, settings))
    }

    fn is_acid(&self) -> bool {
        let substance = self.name.as_ref().and_then(|name| name.verdict.substance.as_ref());
        substance.is_some_and(|label| label.to_lowercase().contains("acid"))
    }

    pub fn incident<'a>(
        &self,
        extent: impl Into<Extent<'a>>,
        settings: &Settings,
        channels: &[String],
    ) -> Incident {
        let Extent { onset, alarm, peak, rise } = extent.into();
        let mut moved: Vec<_> = rise.iter().copied().zip(channels).collect();
        moved.sort_by(|a, b| b.0.total_cmp(&a.0));
        let least = moved.first().map_or(0.0, |strongest| MOVED * strongest.0);
        let name = self.name.as_ref();
        Incident {
            named: name.map(|name| name.since),
            verdict: name.map(|name| name.verdict.clone()),
            model: name.map(|name| name.model.clone()),
            harmless: self.is_harmless(settings),
            after_acid: self.after_acid,
            peak_strength: peak,
            channels: moved.iter().filter(|m| m.0 > least).map(|m| m.1.clone()).collect(),
            ..Incident::new(self.number, Cause::Spill, onset, alarm)
        }
    }
}

fn is_harmless(verdict: &Verdict, settings: &Settings) -> bool {
    verdict.substance.as_ref().is_some_and(|substance| settings.is_harmless(substance))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The samples at which a name is reported, when the namer says these in turn.
    fn reports(verdicts: impl Iterator<Item = &'static str>) -> Vec<u64> {
        let settings = Settings { harmless: vec!["rain".into()], ..Settings::default() };
        let mut spill = Spill::default();
        let reported = (0..).zip(verdicts).filter(|&(row, substance)| {
            let substance = Some(substance.into());
            let verdict = Verdict { substance, confidence: 0.9, runner_up: None };
            spill.consider(verdict, String::new, &settings, Mark { row, clock_ms: 0 })
        });
        reported.map(|(row, _)| row).collect()
    }

    #[test]
    fn a_verdict_that_keeps_changing_is_reported_less_and_less() {
        let flapping = (0..1000).map(|row| ["acetone", "ethanol"][row / 10 % 2]);
        assert_eq!(reports(flapping), [0, 13, 27]);
    }

    #[test]
    fn doubt_that_a_spill_is_harmless_does_not_wait() {
        let turns = ["acetone", "ethanol", "rain", "acetone"];
        assert_eq!(reports((0..400).map(|row| turns[row / 100])), [0, 103, 207, 303]);
    }
}
