//! What the page keeps of one node's replay. Its size has a bound, whatever the length of the log.

use std::collections::{BTreeMap, VecDeque};

use spillwatch_detect::{Cause, Finding, Incident, Notice, Phase};
use spillwatch_drawing::columns::Columns;
use spillwatch_drawing::scale::Zero;
use spillwatch_recordings::Row;

const COLUMNS: u64 = 1500;
const MOST_INCIDENTS: usize = 300;
const MOST_NOTICES: usize = 50;
const MOST_CLOSE_UPS: usize = 8;
const CLOSE_UP_COLUMNS: u64 = 400;
/// A close-up has this many rows before the onset and after the end.
const MARGIN_ROWS: usize = 40;
/// It reaches back no further than this from the alarm.
const RECENT_ROWS: usize = 500;

pub struct Trace {
    pub(super) title: String,
    pub(super) channels: Vec<String>,
    pub(super) simulated: bool,
    pub(super) rows: usize,
    pub(super) whole: Columns,
    /// By the latest wall time in the log.
    pub(super) zero: Zero,
    pub(super) spills: usize,
    pub(super) others: usize,
    /// The strongest, by their numbers.
    pub(super) entries: BTreeMap<u64, Entry>,
    pub(super) close_ups: BTreeMap<u64, CloseUp>,
    pub(super) notices: Vec<Notice>,
    pub(super) more_notices: usize,
    recent: VecDeque<Recent>,
}

pub(super) struct Entry {
    pub incident: Incident,
    /// As it stood when the incident ended, since a log's wall time may step.
    pub zero: Zero,
}

pub(super) struct CloseUp {
    pub columns: Columns,
    /// Once the spill has ended: its strength, and how many more rows to take.
    ended: Option<(f32, usize)>,
}

#[derive(Default)]
struct Recent {
    clock_ms: u64,
    readings: Vec<f32>,
    baseline: Vec<f32>,
}

impl Trace {
    /// `first` is the node's first row, which is still to be observed. `simulated` is of the model.
    pub fn new(file: &str, first: &Row<'_>, channels: &[String], simulated: bool) -> Self {
        Trace {
            title: first.node.map_or(file.to_owned(), |node| format!("{file}, node {node}")),
            channels: channels.to_vec(),
            simulated,
            rows: 0,
            whole: Columns::new(COLUMNS),
            zero: Zero::Start(first.clock_ms),
            spills: 0,
            others: 0,
            entries: BTreeMap::new(),
            close_ups: BTreeMap::new(),
            notices: Vec::new(),
            more_notices: 0,
            recent: VecDeque::new(),
        }
    }

    /// Takes in a row, and what the detector made of it.
    pub fn observe(&mut self, row: &Row<'_>, baseline: &[f32], findings: &[Finding]) {
        self.rows += 1;
        self.simulated |= row.simulated;
        self.zero = row.time.map_or(self.zero, |time| Zero::Wall(time, row.clock_ms));
        self.whole.push(row.clock_ms, row.readings, baseline);
        for close_up in self.close_ups.values_mut() {
            match &mut close_up.ended {
                Some((_, 0)) => continue,
                Some((_, rows_left)) => *rows_left -= 1,
                None => {}
            }
            close_up.columns.push(row.clock_ms, row.readings, baseline);
        }
        self.remember(row, baseline);
        for finding in findings {
            match finding {
                Finding::Incident(Phase::Raised, spill) if spill.cause == Cause::Spill => {
                    self.begin_close_up(spill);
                }
                Finding::Incident(Phase::Closed, incident) => self.enter(incident.clone()),
                Finding::Incident(..) => {}
                Finding::Notice(_) if self.notices.len() == MOST_NOTICES => self.more_notices += 1,
                Finding::Notice(notice) => self.notices.push(notice.clone()),
            }
        }
    }

    /// The log has ended with these incidents still open.
    pub fn finish(mut self, open: Vec<Incident>) -> Self {
        open.into_iter().for_each(|incident| self.enter(incident));
        self.recent = VecDeque::new();
        self
    }

    pub(super) fn has_times(&self) -> bool {
        matches!(self.zero, Zero::Wall(..))
    }

    fn remember(&mut self, row: &Row<'_>, baseline: &[f32]) {
        let is_full = self.recent.len() == RECENT_ROWS;
        let mut slot = self.recent.pop_front_if(|_| is_full).unwrap_or_default();
        slot.clock_ms = row.clock_ms;
        row.readings.clone_into(&mut slot.readings);
        baseline.clone_into(&mut slot.baseline);
        self.recent.push_back(slot);
    }

    fn begin_close_up(&mut self, spill: &Incident) {
        let onset = self.recent.partition_point(|row| row.clock_ms < spill.onset.clock_ms);
        let mut columns = Columns::new(CLOSE_UP_COLUMNS);
        for row in self.recent.range(onset.saturating_sub(MARGIN_ROWS)..) {
            columns.push(row.clock_ms, &row.readings, &row.baseline);
        }
        self.close_ups.insert(spill.number, CloseUp { columns, ended: None });
    }

    fn enter(&mut self, incident: Incident) {
        *(if incident.cause == Cause::Spill { &mut self.spills } else { &mut self.others }) += 1;
        if let Some(close_up) = self.close_ups.get_mut(&incident.number) {
            close_up.ended = Some((incident.peak_strength, MARGIN_ROWS));
        }
        self.entries.insert(incident.number, Entry { incident, zero: self.zero });
        keep_strongest(&mut self.close_ups, MOST_CLOSE_UPS, |close_up| Some(close_up.ended?.0));
        // Spills come first: the strength of a limit is in another unit, and a fault has none.
        keep_strongest(&mut self.entries, MOST_INCIDENTS, |Entry { incident, .. }| {
            Some(if incident.cause == Cause::Spill { incident.peak_strength } else { 0.0 })
        });
    }
}

/// Drops the weakest item, or the latest of the weakest, if too many have a strength.
fn keep_strongest<T>(items: &mut BTreeMap<u64, T>, most: usize, strength: fn(&T) -> Option<f32>) {
    let ranked = || items.iter().rev().filter_map(|(&key, item)| Some((key, strength(item)?)));
    if ranked().count() > most
        && let Some((weakest, _)) = ranked().min_by(|a, b| a.1.total_cmp(&b.1))
    {
        items.remove(&weakest);
    }
}
