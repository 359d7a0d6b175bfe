//! The last resort: urgent alerts that no link has delivered go by SMS.

use serde::{Deserialize, Serialize};
use spillwatch_messages::Id;

use super::{DAY_MS, SmsSettings, backed_off};
use crate::store::Revision;

const MOST_UNHEARD: usize = 32;
const PAUSES_MS: (u64, u64) = (60_000, 30 * 60_000);

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Texts {
    unheard: Vec<Unheard>,
    /// Each number that was texted in the last day, and when. It is stored before the text leaves.
    sent: Vec<(String, u64)>,
    /// The numbers that have failed since the last success, the latest last.
    failed: Vec<String>,
    failures: u32,
    paused_until_ms: u64,
    /// The incidents that the text under way stands for.
    #[serde(skip)]
    covered: Vec<Id>,
}

#[derive(Serialize, Deserialize)]
struct Unheard {
    incident: Id,
    is_spill: bool,
    finding: String,
    node: String,
    onset_ms: i64,
    due_ms: u64,
    told: Vec<String>,
}

impl Texts {
    pub fn offer(&mut self, revision: &Revision, settings: &SmsSettings, now: u64) {
        let message = &revision.message;
        let wait_ms = if message.is_test() { 0 } else { settings.after.as_millis() as u64 };
        let known = self.unheard.iter_mut().find(|it| it.incident == message.incident);
        match known {
            _ if !message.urgent && !message.is_test() => self.heard(message.incident),
            Some(known) => known.finding = message.finding(),
            None if message.revision == 1 => {
                self.unheard.retain(|it| it.due_ms + DAY_MS > now);
                if self.unheard.len() == MOST_UNHEARD {
                    self.unheard
                        .remove(self.unheard.iter().position(|it| !it.is_spill).unwrap_or(0));
                }
                self.unheard.push(Unheard {
                    incident: message.incident,
                    is_spill: message.substance.is_some(),
                    finding: message.finding(),
                    node: message.node.clone(),
                    onset_ms: now.cast_signed() - revision.age_ms,
                    due_ms: now + wait_ms,
                    told: Vec::new(),
                });
                (self.failures, self.paused_until_ms) = (0, 0);
            }
            None => {}
        }
    }

    pub fn heard(&mut self, incident: Id) {
        self.unheard.retain(|it| it.incident != incident);
    }

    pub fn has_told(&self, number: &String, incident: Id) -> bool {
        self.unheard.iter().any(|it| it.incident == incident && it.told.contains(number))
    }

    /// Who is next, and when. A number that has failed goes last, so a wrong one holds up no other.
    pub fn next<'s>(&self, settings: &'s SmsSettings, now: u64) -> Option<(u64, &'s String)> {
        let after_ms = settings.after.as_millis() as u64;
        let due = |number: &'s String| {
            let news_ms = self.news(number, now).map(|it| it.due_ms).min()?;
            let mut sent = self.sent.iter().rev().filter(|(to, _)| to == number).map(|(_, at)| at);
            let gap_ms = sent.clone().next().map_or(0, |last| last + after_ms);
            let limit_ms = sent.nth(settings.most_a_day as usize - 1).map_or(0, |at| at + DAY_MS);
            Some((news_ms.max(gap_ms).max(limit_ms).max(self.paused_until_ms).max(now), number))
        };
        let turn = |number| self.failed.iter().position(|failed| failed == number);
        settings.to.iter().filter_map(due).min_by_key(|&(at, number)| (at, turn(number)))
    }

    /// One text stands for all that the number has not been told. What matters most comes first, in case it is cut.
    pub fn compose(&mut self, site: &str, number: &String, now: u64) -> Option<String> {
        self.covered = self.news(number, now).map(|it| it.incident).collect();
        let lead = self.news(number, now).max_by_key(|it| it.is_spill)?;
        let minutes = (now.cast_signed() - lead.onset_ms).max(0) / 60_000;
        let more = match self.covered.len() - 1 {
            0 => String::new(),
            more => format!(", and {more} more"),
        };
        let Unheard { finding, node, incident, .. } = lead;
        let text =
            format!("{site}: {finding}, at {node}, {minutes} min ago{more}. Incident {incident}");
        self.sent.retain(|(_, at)| at + DAY_MS > now);
        self.sent.push((number.clone(), now));
        Some(text)
    }

    pub fn delivered(&mut self, number: &String) {
        let covered = self.unheard.iter_mut().filter(|it| self.covered.contains(&it.incident));
        covered.for_each(|it| it.told.push(number.clone()));
        self.failed.retain(|failed| failed != number);
        self.failures = 0;
    }

    pub fn failed(&mut self, number: &String, may_have_left: bool, now: u64) {
        if !may_have_left {
            self.sent.pop();
        }
        self.failed.retain(|failed| failed != number);
        self.failed.push(number.clone());
        self.paused_until_ms = now + backed_off(PAUSES_MS, self.failures);
        self.failures += 1;
    }

    fn news(&self, number: &String, now: u64) -> impl Iterator<Item = &Unheard> {
        self.unheard.iter().filter(move |it| !it.told.contains(number) && it.due_ms + DAY_MS > now)
    }
}
