//! Gives messages their ids, and holds them until the commit that stores their cause.

use std::collections::HashMap;
use std::time::Duration;

use spillwatch_messages::{Id, Notice, timestamp};

use crate::store::{Lane, Parcel, Revision, Store};
use crate::{Shared, Uplink};

/// A loose cable must not flood the uplink. Health always has the present state and the full counts.
const SAME_NOTICE_EVERY: Duration = Duration::from_hours(1);

/// These tell of a state that can last for weeks.
const LASTING_NOTICES: [&str; 3] = ["store_full", "budget_spent", "modem_power_cycled"];
const LASTING_NOTICE_EVERY: Duration = Duration::from_hours(7 * 24);

pub(crate) struct Post {
    last_id: Id,
    pub has_uplink: bool,
    pub all_samples: bool,
    held: Vec<(Id, Parcel)>,
    noticed_at: HashMap<(Option<String>, &'static str), Duration>,
}

impl Post {
    pub fn new(last_id: Id) -> Self {
        let (held, noticed_at) = Default::default();
        Self { last_id, has_uplink: false, all_samples: false, held, noticed_at }
    }

    pub fn set_uplink(&mut self, uplink: Option<&Uplink>) {
        self.has_uplink = uplink.is_some();
        self.all_samples = uplink.is_some_and(|uplink| uplink.all_samples);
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
        let kind = (node.map(String::from), code);
        if self.post.noticed_at.get(&kind).is_none_or(|&at| at + every <= self.now.uptime) {
            self.post.noticed_at.insert(kind, self.now.uptime);
            self.announce(node, code, text);
        }
    }

    /// Like [`Self::notice`], for what cannot flood.
    pub fn announce(&mut self, node: Option<&str>, code: &str, text: String) {
        // A cause that is quoted at the end may be a question.
        let text = text.strip_suffix("?.").map_or(text.clone(), |start| format!("{start}?"));
        match node {
            Some(node) => tracing::warn!("{node}: {text}"),
            None if code == "push_applied" => tracing::info!("{text}"),
            None => tracing::warn!("{text}"),
        }
        let (time, time_quality) = (timestamp(self.now.wall_ms), self.now.quality());
        let notice =
            Notice { time, time_quality, node: node.map(String::from), code: code.into(), text };
        self.post.send(Parcel::Notice { notice, uptime_ms: self.now.uptime_ms() });
    }
}
