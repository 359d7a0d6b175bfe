//! The incidents whose latest state is still to be sent. A newer state takes the place of an older one.

use serde::{Deserialize, Serialize};
use spillwatch_messages::lorawan::{Alert, State};
use spillwatch_messages::{Id, Phase};

use super::budget::{HOUR, Purpose};
use crate::store::Revision;

/// The pauses between the quick tries of a first alert. They grow, to outlast a burst of loss within five minutes.
const ALARM_PAUSES_S: [u64; 5] = [20, 35, 50, 65, 75];
const QUICK_TRIES: u32 = ALARM_PAUSES_S.len() as u32 + 1;
/// After those, the pause doubles from the first of these to the second.
const LATER_PAUSES_MS: (u64, u64) = (HOUR / 6, 3 * HOUR);
/// An update is never acknowledged, so it is repeated after each of these pauses.
const UPDATE_PAUSES_S: [u64; 2] = [100, 900];
/// How long a name, and a closing, wait for something newer or for company.
const NAME_WAIT_MS: u64 = 20_000;
const CLOSING_WAIT_MS: u64 = 300_000;
/// Longer than a node's backlog can have held a spill back.
const OLD_NEWS_MS: i64 = 3 * HOUR as i64;
const MOST_WAITING: usize = 200;

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Waiting {
    pub incident: Id,
    pub revision: u32,
    alert: Alert,
    onset_ms: i64,
    /// Its age was reckoned since the gateway started, and so already takes in the time that it was off.
    #[serde(skip)]
    is_of_this_run: bool,
    /// Nobody is known to have heard of this incident.
    pub is_first: bool,
    pub tries: u32,
    pub due_ms: u64,
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Queue {
    pub waiting: Vec<Waiting>,
    /// Of the incident that changed last.
    pub latest: Option<State>,
}

impl Waiting {
    /// On a link that seems dead, two quick tries are enough, or the budget would be gone when it returns.
    pub fn purpose(&self, link_seems_dead: bool) -> Purpose {
        let quick_tries = if link_seems_dead { 2 } else { QUICK_TRIES };
        if self.is_first && self.tries < quick_tries { Purpose::Alarm } else { Purpose::FollowUp }
    }

    pub fn is_young(&self, now: u64) -> bool {
        now.cast_signed() - self.onset_ms < HOUR.cast_signed()
    }

    pub fn encode(&self, now: u64) -> [u8; Alert::BYTES] {
        let age_s = (now.cast_signed() - self.onset_ms).max(0).cast_unsigned() / 1000;
        Alert { age_s, ..self.alert }.encode()
    }

    /// What has been tried least goes first.
    pub fn rank(&self) -> impl Ord + use<> {
        (self.tries, !self.is_first, self.due_ms)
    }
}

impl Queue {
    /// Says whether an older incident had to make room.
    pub fn offer(&mut self, revision: &Revision, node_code: u8, now: u64) -> bool {
        let message = &revision.message;
        let earlier = self.waiting.extract_if(.., |it| it.incident == message.incident).last();
        let wait_ms = if message.phase == Phase::Closed { CLOSING_WAIT_MS } else { NAME_WAIT_MS };
        let (is_first, tries, due_ms) = match earlier {
            Some(earlier) if earlier.is_first => {
                (true, earlier.tries, earlier.due_ms.min(now + wait_ms))
            }
            // Old news gets no quick tries, or a history of it would starve the next alarm.
            None if message.revision == 1 && revision.age_ms > OLD_NEWS_MS => {
                (true, QUICK_TRIES, now)
            }
            None if message.revision == 1 => (true, 0, now),
            Some(earlier) if earlier.tries == 0 => (false, 0, earlier.due_ms.min(now + wait_ms)),
            _ => (false, 0, now + wait_ms),
        };
        let (alert, onset_ms) =
            (Alert::of(message, node_code), now.cast_signed() - revision.age_ms);
        self.latest = Some(alert.state);
        self.waiting.push(Waiting {
            incident: message.incident,
            revision: message.revision,
            alert,
            onset_ms,
            is_of_this_run: true,
            is_first,
            tries,
            due_ms,
        });
        let is_over = self.waiting.len() > MOST_WAITING;
        if is_over {
            self.waiting.remove(self.waiting.iter().position(|it| !it.is_first).unwrap_or(0));
        }
        is_over
    }

    /// This revision has arrived, by whichever link.
    pub fn delivered(&mut self, incident: Id, revision: u32) {
        self.waiting.retain(|it| it.incident != incident || it.revision > revision);
        for newer in self.waiting.iter_mut().filter(|it| it.incident == incident && it.is_first) {
            (newer.is_first, newer.tries) = (false, 0);
        }
    }

    /// This revision has gone on the air, and nothing is known of its fate.
    pub fn tried(&mut self, incident: Id, revision: u32, now: u64, link_seems_dead: bool) {
        self.waiting.retain_mut(|it| {
            if it.incident != incident || (!it.is_first && it.revision != revision) {
                return true;
            }
            let quick_pauses = if it.is_first { &ALARM_PAUSES_S[..] } else { &UPDATE_PAUSES_S };
            let quick_pause_ms = quick_pauses.get(it.tries as usize).map(|pause_s| pause_s * 1000);
            it.tries += 1;
            let doublings = it.tries.saturating_sub(QUICK_TRIES).min(8);
            let later_pause_ms = (LATER_PAUSES_MS.0 << doublings).min(LATER_PAUSES_MS.1);
            let is_quick = !it.is_first || it.purpose(link_seems_dead) == Purpose::Alarm;
            it.due_ms = now + quick_pause_ms.filter(|_| is_quick).unwrap_or(later_pause_ms);
            it.is_first || quick_pause_ms.is_some()
        });
    }

    /// The link's clock has been moved on, for time that the gateway was off.
    pub fn credit(&mut self, ms: u64) {
        self.waiting
            .iter_mut()
            .filter(|it| it.is_of_this_run)
            .for_each(|it| it.onset_ms += ms.cast_signed());
    }

    /// The link is back, so first alerts need not sit out their long pauses.
    pub fn hurry(&mut self, now: u64) {
        self.waiting
            .iter_mut()
            .filter(|it| it.is_first)
            .for_each(|it| it.due_ms = it.due_ms.min(now));
    }
}
