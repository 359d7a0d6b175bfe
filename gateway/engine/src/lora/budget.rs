//! What has been spent in the last day, and when more may be. Times are on the link's own clock, in milliseconds.

use serde::{Deserialize, Serialize};

pub(super) const HOUR: u64 = 3_600_000;
pub(super) const DAY: u64 = 24 * HOUR;
const FAIR_USE_US: u32 = 30_000_000;
const FAIR_USE_DOWNLINKS: u32 = 10;
/// One percent. Europe and Asia ask for it, and it is kept everywhere.
const DUTY_CYCLE_US: u32 = 36_000_000;
/// What the specification allows a device that has been trying to join for long. It is kept from the first try.
const JOINING_US: u32 = 8_700_000;
/// Spending this close together is one entry, which bounds the ledger.
const MERGE_MS: u64 = 5 * 60_000;
/// A frame ends this long after it is entered, at the latest.
const SLACK_MS: u64 = 10_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Purpose {
    /// The quick tries of an incident's first alert. They alone may spend everything.
    Alarm,
    Join,
    /// Updates, and the later tries of a first alert.
    FollowUp,
    /// Heartbeats and link checks.
    Routine,
}

impl Purpose {
    /// Of the day's airtime. What the others cannot take, 40%, is held back for alarms.
    pub fn share_us(self) -> u32 {
        match self {
            Purpose::Alarm => FAIR_USE_US,
            Purpose::Join | Purpose::FollowUp => FAIR_USE_US / 100 * 35,
            Purpose::Routine => FAIR_USE_US / 100 * 25,
        }
    }
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Budget(Vec<Entry>);

/// From when, until when, the airtime by purpose, and the downlinks.
#[derive(Clone, Default, Serialize, Deserialize)]
struct Entry(u64, u64, [u32; 4], u32);

impl Budget {
    pub fn spend(&mut self, now: u64, purpose: Purpose, airtime_us: u32, downlinks: u32) {
        self.0.retain(|entry| entry.1 + DAY > now);
        let entry = match self.0.last_mut() {
            Some(last) if now < last.0 + MERGE_MS => last,
            _ => self.0.push_mut(Entry(now, 0, [0; 4], 0)),
        };
        entry.1 = entry.1.max(now + SLACK_MS);
        entry.2[purpose as usize] += airtime_us;
        entry.3 += downlinks;
    }

    /// When a frame may leave and still leave `held_back_us`. `u64::MAX` if it never could.
    pub fn airtime_at(
        &self,
        purpose: Purpose,
        airtime_us: u32,
        held_back_us: u32,
        fair_use: bool,
    ) -> u64 {
        let all = |entry: &Entry| entry.2.iter().sum();
        let spent_on = |purposes: &'static [Purpose]| {
            move |entry: &Entry| purposes.iter().map(|&it| entry.2[it as usize]).sum()
        };
        let hourly_us = if purpose == Purpose::Alarm { DUTY_CYCLE_US } else { DUTY_CYCLE_US / 2 };
        let mut at = self.room_at(HOUR, hourly_us - held_back_us, airtime_us, all);
        if purpose == Purpose::Join {
            at = at.max(self.room_at(DAY, JOINING_US, airtime_us, spent_on(&[Purpose::Join])));
        }
        if fair_use {
            let sharing = spent_on(match purpose {
                Purpose::Alarm | Purpose::Join => &[],
                Purpose::FollowUp => &[Purpose::Join, Purpose::FollowUp],
                Purpose::Routine => &[Purpose::Routine],
            });
            at = at.max(self.room_at(DAY, FAIR_USE_US - held_back_us, airtime_us, all));
            at = at.max(self.room_at(DAY, purpose.share_us(), airtime_us, sharing));
        }
        at
    }

    /// When a frame may ask for an answer and still leave `spare` of the day's allowance.
    pub fn downlink_at(&self, spare: u32, fair_use: bool) -> u64 {
        if fair_use { self.room_at(DAY, FAIR_USE_DOWNLINKS - spare, 1, |entry| entry.3) } else { 0 }
    }

    /// The airtime and the downlinks of the last day.
    pub fn spent(&self, now: u64) -> (u32, u32) {
        let recent = self.0.iter().filter(|entry| entry.1 + DAY > now);
        recent.fold((0, 0), |(airtime, downlinks), entry| {
            (airtime + entry.2.iter().sum::<u32>(), downlinks + entry.3)
        })
    }

    fn room_at(&self, window: u64, limit: u32, wanted: u32, amount: impl Fn(&Entry) -> u32) -> u64 {
        let Some(mut room) = limit.checked_sub(wanted) else { return u64::MAX };
        let does_not_fit =
            |entry: &&Entry| room.checked_sub(amount(entry)).map(|left| room = left).is_none();
        self.0.iter().rev().find(does_not_fit).map_or(0, |entry| entry.1 + window)
    }
}
