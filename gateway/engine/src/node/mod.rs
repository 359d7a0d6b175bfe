//! One probe's samples, from whichever kind of source: numbered, timed, watched and shelved.

mod board;
mod health;
mod incidents;
mod log;
mod orders;
mod parcels;
mod restore;
mod timeline;
mod wake;

use std::collections::BTreeMap;
use std::ops::Range;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use spillwatch_detect::{Detector, DetectorState, Model, Namer, Sample};
use spillwatch_messages::BoardHealth;
use spillwatch_messages::block::{Block, Origin, Row};

use crate::store::Layout;
use crate::{Kind, NodeSettings, Shared};
pub use board::Sighting;
use incidents::Ticket;
pub use log::LogPosition;
use parcels::Parcels;
pub(crate) use parcels::{Cut, send_samples};
use timeline::Timeline;

const MOST_UNSAVED_ROWS: u64 = 4096;

pub(crate) struct Node {
    settings: NodeSettings,
    saved: Saved,
    detector: Option<Detector>,
    misfit: Option<String>,
    /// The samples that are not yet on the shelf.
    block: Option<Block>,
    latest: Vec<f32>,
    /// Something other than its samples.
    unsaved: bool,
    unsaved_rows: u64,
    most_unsaved_rows: u64,
    /// Which board this is must be on disk before a restart can shuffle the ports.
    has_new_board: bool,
    stored_before: u32,
    /// The port on which this node's board is talking.
    pub port: Option<usize>,
    heard_at: Duration,
    problem: Option<String>,
    /// When its status last said so.
    tripped_at: Option<Duration>,
    /// It has pulled the wake line since the gateway last heard from it.
    pub has_called: bool,
}

/// What survives a restart.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Saved {
    layout: Option<Layout>,
    layout_from: u64,
    rows: u64,
    lost: u64,
    board: Option<u32>,
    firmware: Option<String>,
    board_health: Option<BoardHealth>,
    /// The capacity and the period in its last hello.
    backlog: Option<(u32, u32)>,
    problem_at_sleep: Option<String>,
    booted: bool,
    next_sequence: u32,
    period_ms: u64,
    timeline: Timeline,
    maintenance: Range<u64>,
    /// The sensitivity that a command set, and the configured one that it stands in for.
    sensitivity: Option<(f32, f32)>,
    detector: Option<DetectorState>,
    /// By the detector's number for the incident.
    tickets: BTreeMap<u64, Ticket>,
    parcels: Parcels,
    bookmark: Option<ciborium::Value>,
}

impl Node {
    pub fn name(&self) -> &str {
        &self.settings.name
    }

    pub fn kind(&self) -> &Kind {
        &self.settings.kind
    }

    pub fn boot(&self) -> Option<u32> {
        self.saved.booted.then_some(self.saved.timeline.origin.boot)
    }

    pub fn next_sequence(&self) -> u32 {
        self.saved.next_sequence
    }

    /// The model that names this node's spills.
    fn model(&self) -> Option<&Model> {
        self.settings.model.as_ref()?.as_deref().ok().filter(|_| self.misfit.is_none())
    }

    fn sensitivity(&self) -> f32 {
        let configured = self.settings.detection.sensitivity;
        let commanded = self.saved.sensitivity.filter(|&(_, stands_for)| stands_for == configured);
        commanded.map_or(configured, |(commanded, _)| commanded)
    }

    fn is_simulated(&self) -> bool {
        self.saved.layout.as_ref().is_some_and(|layout| layout.simulated)
    }

    /// Says what the coming readings are. Other channels mean another probe, which starts from nothing.
    pub fn set_layout(&mut self, layout: Layout, shared: &mut Shared) {
        if self.saved.layout.as_ref() == Some(&layout) {
            return;
        }
        if self.saved.layout.is_some() {
            let text = format!(
                "The channels are now {}. The baseline is learned again.",
                layout.names().join(", ")
            );
            shared.notice(Some(self.name()), "channels_changed", text);
        }
        self.shelve(shared);
        self.forget_probe(shared);
        self.saved.parcels.finish(&self.settings.name, self.saved.rows, &mut shared.post);
        (self.saved.layout, self.saved.layout_from) = (Some(layout), self.saved.rows);
        self.start_detector(None, shared);
    }

    pub fn start_boot(
        &mut self,
        boot: u32,
        zero_wall_ms: i64,
        first_ticks: u64,
        shared: &mut Shared,
    ) {
        self.shelve(shared);
        self.saved.timeline.start_boot(
            shared.now,
            boot,
            zero_wall_ms,
            first_ticks,
            self.saved.rows,
        );
        (self.saved.booted, self.saved.next_sequence, self.stored_before, self.unsaved) =
            (true, 0, 0, true);
    }

    pub fn align(&mut self, zero_wall_ms: i64, may_run_fast: bool, shared: &mut Shared) {
        if let Some(correction) =
            self.saved.timeline.align(shared.now, zero_wall_ms, self.saved.rows, may_run_fast)
        {
            shared.store.shelf.corrections.add(&self.settings.name, correction);
            self.unsaved = true;
        }
    }

    /// Takes a new sample of the present boot and layout.
    pub fn take(&mut self, sequence: u32, ticks: u64, readings: &[f32], shared: &mut Shared) {
        let clock_ms = self.saved.timeline.stamp(ticks);
        let origin = Origin {
            maintenance: self.saved.maintenance.contains(&clock_ms),
            ..self.saved.timeline.origin
        };
        let row = Row { origin, row: self.saved.rows, sequence, clock_ms, readings };
        if !self.block.as_mut().is_some_and(|block| block.extend(row)) {
            self.shelve(shared);
            self.block = Some(Block::of(row));
        }
        self.unsaved_rows += 1;
        self.heard(shared);
        self.examine(row, shared);
    }

    /// It holds until the configured sensitivity is changed. `None` goes back to that.
    pub fn set_sensitivity(&mut self, sensitivity: Option<f32>, shared: &mut Shared) {
        self.saved.sensitivity = sensitivity.map(|it| (it, self.settings.detection.sensitivity));
        self.unsaved = true;
        self.start_detector(self.detector.as_ref().map(Detector::state), shared);
    }

    pub fn has_unsaved(&self) -> bool {
        self.unsaved || self.unsaved_rows > 0
    }

    pub fn has_only_new_samples(&self) -> bool {
        !self.unsaved && !self.saved.parcels.has_excerpts()
    }

    pub fn needs_commit(&self) -> bool {
        self.has_new_board || self.unsaved_rows >= self.most_unsaved_rows
    }

    /// Hands everything to the store, for the commit that follows.
    pub fn save(&mut self, cut: Cut, shared: &mut Shared) {
        // A node that has fallen silent would otherwise keep its last minutes for ever.
        let has_leftovers = cut == Cut::All && self.saved.parcels.has_uncut(self.saved.rows);
        if self.has_unsaved() || has_leftovers {
            self.shelve(shared);
            (self.unsaved, self.unsaved_rows, self.has_new_board) = (false, 0, false);
            self.saved.parcels.cut(&self.settings.name, self.saved.rows, cut, &mut shared.post);
            if shared.post.has_uplink {
                shared
                    .store
                    .summaries_cut_to
                    .insert(self.name().into(), self.saved.parcels.summaries_cut_to());
            }
            self.saved.detector = self.detector.as_ref().map(Detector::state);
            shared.store.keep_node(&self.settings.name, &self.saved);
            self.saved.detector = None;
        }
    }

    /// The commit has succeeded.
    pub fn stored(&mut self) {
        self.stored_before = self.saved.next_sequence;
    }

    fn examine(&mut self, row: Row<'_>, shared: &mut Shared) {
        self.reach(row);
        self.saved.parcels.note(&self.settings.name, row, &mut shared.post);
        let Row { row, clock_ms, readings, origin: Origin { maintenance, .. }, .. } = row;
        let mut findings = Vec::new();
        if let Some(detector) = &mut self.detector {
            detector.observe(Sample { row, clock_ms, readings, maintenance }, &mut findings);
        }
        findings.into_iter().for_each(|finding| self.report(finding, shared));
    }

    fn reach(&mut self, row: Row<'_>) {
        let saved = &mut self.saved;
        if let (Some(last_ms), true) = (saved.timeline.last_ms, row.sequence > 0) {
            saved.period_ms = row.clock_ms.saturating_sub(last_ms);
        }
        saved.timeline.reach(row);
        (saved.booted, saved.rows, saved.next_sequence) =
            (true, row.row + 1, row.sequence.wrapping_add(1));
        row.readings.clone_into(&mut self.latest);
    }

    pub fn shelve(&mut self, shared: &mut Shared) {
        if let (Some(block), Some(layout)) = (self.block.take(), &self.saved.layout) {
            shared.store.keep_block(&self.settings.name, layout, &block);
        }
    }

    /// Closes what is open and drops the baseline.
    pub fn forget_probe(&mut self, shared: &mut Shared) {
        let mut findings = Vec::new();
        self.detector.iter_mut().for_each(|detector| detector.close_all(&mut findings));
        findings.into_iter().for_each(|finding| self.report(finding, shared));
        self.unsaved = true;
    }

    fn start_detector(&mut self, state: Option<DetectorState>, shared: &mut Shared) {
        let Some(channels) = self.saved.layout.as_ref().map(Layout::names) else { return };
        let NodeSettings { name, detection, model, .. } = &self.settings;
        let sensitivity = self.sensitivity();
        let detection = &spillwatch_detect::Settings { sensitivity, ..detection.clone() };
        let fit = |model| Namer::fit(model, &channels).map_err(|misfit| misfit.to_string());
        let namer = model.clone().map(|model| model.and_then(fit)).transpose();
        self.misfit = namer.as_ref().err().cloned();
        if let Some(misfit) = &self.misfit {
            shared.notice(
                Some(name),
                "model_refused",
                format!("Spills here will not be named: {misfit}."),
            );
        }
        if let Some(limit) = detection.limits.iter().find(|limit| limit.place(&channels).is_none())
        {
            let text = format!(
                "There is a limit on {}, but the channels are {}.",
                limit.channel,
                channels.join(", ")
            );
            shared.notice(Some(name), "limit_unused", text);
        }
        let namer = namer.ok().flatten();
        self.detector = Some(match state {
            Some(state) => Detector::resume(&channels, detection, namer, state),
            None => Detector::new(&channels, detection, namer),
        });
    }
}
