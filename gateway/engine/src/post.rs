//! Gives messages their ids, and holds them until the commit that stores their cause.

use std::collections::HashMap;
use std::time::Duration;

use spillwatch_messages::{Id, Notice, timestamp};

use crate::store::{Lane, Parcel, Revision, Store};
use crate::{Now, Shared, Uplink};

/// A loose cable must not flood the uplink. Health always has the present state and the full counts.
const SAME_NOTICE_EVERY: Duration = Duration::from_hours(1);

/// These tell of a state that can last for weeks.
const LASTING_NOTICES: [&str; 3] = ["store_full", "budget_spent", "modem_power_cycled"];
const LASTING_NOTICE_EVERY: Duration = Duration::from_hours(7 * 24);

const GOOD_NEWS: [&str; 4] = ["push_applied", "selftest_passed", "battery_recovered", "swapped"];

pub(crate) struct Post {
    last_id: Id,
    pub has_uplink: bool,
    pub all_samples: bool,
    held: Vec<(Id, Parcel)>,
    /// By node and code.
    quiet_until: HashMap<(Option<String>, String), Duration>,
}

/// A node, a code, and for how much longer that notice is not repeated.
pub(crate) type QuietNotice = (Option<String>, String, Duration);

impl Post {
    pub fn new(last_id: Id) -> Self {
        let (held, quiet_until) = Default::default();
        Self { last_id, has_uplink: false, all_samples: false, held, quiet_until }
    }

    pub fn set_uplink(&mut self, uplink: Option<&Uplink>) {
        self.has_uplink = uplink.is_some();
        self.all_samples = uplink.is_some_and(|uplink| uplink.all_samples);
    }

    /// A gateway that sleeps would otherwise say the same at every wake.
    pub fn quiet_notices(&self, now: Now) -> Vec<QuietNotice> {
        let left = |((node, code), until): (&(Option<String>, String), &Duration)| {
            Some((node.clone(), code.clone(), until.checked_sub(now.uptime)?))
        };
        self.quiet_until.iter().filter_map(left).collect()
    }

    pub fn keep_quiet(&mut self, notices: Vec<QuietNotice>, slept_ms: u64, now: Now) {
        let until =
            |left: Duration| now.uptime + left.saturating_sub(Duration::from_millis(slept_ms));
        self.quiet_until
            .extend(notices.into_iter().map(|(node, code, left)| ((node, code), until(left))));
    }

    pub fn epoch(&self) -> u32 {
        self.last_id.epoch
    }

    pub fn next_id(&mut self) -> Id {
        self.last_id.counter += 1;
        self.last_id
    }

    pub fn send(&mut self, parcel: Parcel) {
        let id = self.next_id();
        self.held.push((id, parcel));
    }

    pub fn is_empty(&self) -> bool {
        self.held.is_empty()
    }

    pub fn held_incidents(&self) -> Vec<(Id, Revision)> {
        self.held
            .iter()
            .filter_map(|(id, parcel)| Some((*id, parcel.revision()?.clone())))
            .collect()
    }

    /// Says whether an alert was among what it handed over.
    pub fn hand_over(&mut self, store: &mut Store) -> bool {
        let alert = self
            .held
            .iter()
            .any(|(_, parcel)| parcel.lane() == Lane::Incidents && parcel.is_pressing());
        for (id, parcel) in self.held.drain(..) {
            if let Parcel::Incident(revision) = &parcel {
                store.keep_incident(revision);
            }
            if self.has_uplink || parcel.lane() == Lane::Incidents {
                store.enqueue(id, &parcel);
            }
            store.keep_counter(self.last_id.counter);
        }
        alert
    }
}

impl Shared {
    /// Posts the store's notices, and says whether anything is held that should not wait for a routine commit.
    pub fn post_news(&mut self) -> bool {
        for (code, text) in std::mem::take(&mut self.store.news) {
            self.notice(None, code, text);
        }
        self.post.held.iter().any(|(_, parcel)| parcel.is_pressing())
    }

    /// Logs a notice and sends it upstream, unless the same one went lately.
    pub fn notice(&mut self, node: Option<&str>, code: &'static str, text: String) {
        let every =
            if LASTING_NOTICES.contains(&code) { LASTING_NOTICE_EVERY } else { SAME_NOTICE_EVERY };
        let kind = (node.map(String::from), code.to_owned());
        if self.post.quiet_until.get(&kind).is_none_or(|&until| until <= self.now.uptime) {
            self.post.quiet_until.insert(kind, self.now.uptime + every);
            self.announce(node, code, text);
        }
    }

    /// Like [`Self::notice`], for what cannot flood.
    pub fn announce(&mut self, node: Option<&str>, code: &str, text: String) {
        // A cause that is quoted at the end may be a question.
        let text = text.strip_suffix("?.").map_or(text.clone(), |start| format!("{start}?"));
        match node {
            Some(node) => tracing::warn!("{node}: {text}"),
            None if GOOD_NEWS.contains(&code) => tracing::info!("{text}"),
            None => tracing::warn!("{text}"),
        }
        let (time, time_quality) = (timestamp(self.now.wall_ms), self.now.quality());
        let notice =
            Notice { time, time_quality, node: node.map(String::from), code: code.into(), text };
        self.post.send(Parcel::Notice { notice, uptime_ms: self.now.uptime_ms() });
    }
}
