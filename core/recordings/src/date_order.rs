//! Tells from a log's own dates whether `1-02-13` is in January, February or 2001.

use crate::DateOrder;
use crate::stamp::{DAY_MS, Stamp};

const HOUR_MS: i64 = DAY_MS / 24;

/// The log's times as they would be in one order.
struct Candidate {
    order: DateOrder,
    last_ms: Option<i64>,
    step_ms: i64,
    days_ran_back: bool,
}

#[derive(Default)]
pub struct Candidates {
    /// Empty until the first date.
    left: Vec<Candidate>,
    /// Whether two of those left have read some date differently.
    disagree: bool,
}

impl Candidates {
    /// `time_of_day_ms` is what a separate time column adds to the stamp.
    pub fn see(&mut self, stamp: &Stamp, time_of_day_ms: i64) {
        let read = |order| stamp.local_ms(order).map(|ms| ms + time_of_day_ms);
        if self.left.is_empty() {
            let mut orders = stamp.customary_orders();
            if orders.iter().all(|&order| read(order).is_none()) {
                orders = &[DateOrder::Mdy];
            }
            let possible = orders.iter().filter(|&&order| read(order).is_some());
            self.left.extend(possible.map(|&order| Candidate {
                order,
                last_ms: None,
                step_ms: 0,
                days_ran_back: false,
            }));
        }
        // A date that fits no order is for the reader to report.
        if self.left.iter().all(|candidate| read(candidate.order).is_none()) {
            return;
        }
        let mut through_midnight = Vec::new();
        self.left.retain_mut(|candidate| {
            let Some(now) = read(candidate.order) else { return false };
            let last = candidate.last_ms.replace(now).unwrap_or(now);
            match now.div_euclid(DAY_MS) - last.div_euclid(DAY_MS) {
                0 => candidate.step_ms = now - last,
                1 if now - last <= HOUR_MS.max(2 * candidate.step_ms) => {
                    through_midnight.push(candidate.order);
                }
                days => candidate.days_ran_back |= days < 0,
            }
            true
        });
        // In any other order, that ordinary step would be a month or a year.
        if !through_midnight.is_empty() {
            self.left.retain(|candidate| through_midnight.contains(&candidate.order));
        }
        self.disagree |= self.left.windows(2).any(|pair| pair[0].last_ms != pair[1].last_ms);
    }

    pub fn settled(&self) -> bool {
        self.left.len() == 1
    }

    /// The order to read in once every date has been seen, or `None` if it matters and is open.
    pub fn conclude(&self, more_may_follow: bool) -> Option<DateOrder> {
        let mut steady = self.left.iter().filter(|candidate| !candidate.days_ran_back);
        match (&self.left[..], steady.next(), steady.next()) {
            ([], ..) => Some(DateOrder::Ymd),
            ([only], ..) | (_, Some(only), None) => Some(only.order),
            ([any, ..], ..) => (!self.disagree && !more_may_follow).then_some(any.order),
        }
    }
}
