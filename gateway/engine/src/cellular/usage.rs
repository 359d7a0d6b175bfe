//! The time and bytes that the modem has used, day by day. Any 31 days hold every calendar and billing month.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{Allowance, DAY_MS};

const DAYS: u64 = 31;

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Usage {
    days: Vec<(u64, Spent)>,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(super) struct Spent {
    pub ms: u64,
    pub bytes: u64,
}

impl Spent {
    pub fn add(&mut self, more: Spent) {
        self.ms += more.ms;
        self.bytes += more.bytes;
    }

    /// Of time or of bytes, whichever is further gone.
    pub fn share_of(&self, allowance: Allowance) -> f64 {
        let time = Duration::from_millis(self.ms).div_duration_f64(allowance.time);
        time.max(self.bytes as f64 / allowance.bytes as f64)
    }
}

impl Usage {
    pub fn add(&mut self, now: u64, spent: Spent) {
        let today = now / DAY_MS;
        self.days.retain(|(day, _)| day + DAYS >= today);
        match self.days.last_mut() {
            Some((day, total)) if *day == today => total.add(spent),
            _ => self.days.push((today, spent)),
        }
    }

    pub fn month(&self, now: u64) -> Spent {
        let mut total = Spent::default();
        let recent = self.days.iter().filter(|(day, _)| day + DAYS >= now / DAY_MS);
        recent.for_each(|(_, spent)| total.add(*spent));
        total
    }
}
