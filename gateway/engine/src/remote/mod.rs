//! Pushes from an operator: which are taken, one at a time, and what is said of them.

mod admit;
mod search;
mod trial;

use std::collections::BTreeMap;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use spillwatch_messages::push::{self, Key, Kind, Receipt, State};
use spillwatch_messages::{ConfigHealth, Id};

use crate::clock::backed_off;
use crate::delivery::Delivery;
use crate::node::Node;
use crate::{Change, Now, Shared, store};
use search::Search;

/// A message too large to take breaks the connection, so the gateway stops listening for this long.
const DEAF_FOR_MS: (u64, u64) = (10_000, 3_600_000);
const MOST_ANSWERED: usize = 16;

#[derive(Clone, Debug, Default)]
pub struct RemoteSettings {
    /// With none, nothing can be pushed.
    pub keys: Vec<Key>,
    /// How long a new configuration has to reach the broker.
    pub trial: Duration,
}

pub(crate) struct Remote {
    pub settings: RemoteSettings,
    pub route: u32,
    memory: Memory,
    inbox: BTreeMap<Kind, Vec<u8>>,
    work: Option<Work>,
    deaf_until: Option<Duration>,
    oversized: u32,
    refused_at: Vec<Duration>,
    pub needs_commit: bool,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Memory {
    /// The digest of the last push of each kind on each route. A broker sends it again at every connection.
    answered: Vec<(Kind, u32, String)>,
    in_force: BTreeMap<Kind, Receipt>,
    /// By key, so that taking a stolen key off the list also undoes any number that the thief has used.
    serials: BTreeMap<Kind, BTreeMap<String, u64>>,
    /// Stored before a trial begins, so the next start knows of one that was cut short.
    on_trial: Option<Receipt>,
    owed: BTreeMap<Kind, (Id, Receipt)>,
}

struct Work {
    receipt: Receipt,
    key: String,
    /// Where it came from, which a trial can change.
    route: u32,
    stage: Stage,
}

enum Stage {
    Fetching { node: Option<String>, sha256: String, by: Duration },
    Searching(Search),
    Trial(trial::Step),
}

impl Memory {
    fn note_answered(&mut self, kind: Kind, route: u32, digest: &str) {
        self.answered.retain(|&(its_kind, its_route, _)| (its_kind, its_route) != (kind, route));
        self.answered.truncate(MOST_ANSWERED - 1);
        self.answered.insert(0, (kind, route, digest.into()));
    }
}

impl Remote {
    pub fn restore(settings: RemoteSettings, config: &ConfigHealth, shared: &mut Shared) -> Self {
        let mut remote = Self {
            settings,
            route: 0,
            memory: shared.store.state(store::State::Remote).unwrap_or_default(),
            inbox: BTreeMap::new(),
            work: None,
            deaf_until: None,
            oversized: 0,
            refused_at: Vec::new(),
            needs_commit: false,
        };
        remote.settle_interrupted_trial(config, shared);
        remote
    }

    pub fn is_busy(&self) -> bool {
        self.work.is_some() || !self.inbox.is_empty()
    }

    pub fn topics(&self, prefix: &str, site: &str) -> Vec<String> {
        if self.settings.keys.is_empty() || self.deaf_until.is_some() {
            return Vec::new();
        }
        let model_file = self.is_fetching().then(|| push::model_file_topic(prefix, site));
        Kind::ALL.iter().map(|kind| kind.topic(prefix, site)).chain(model_file).collect()
    }

    /// An empty message only says that the topic has been cleared.
    pub fn received(&mut self, prefix: &str, topic: &str, payload: Vec<u8>, shared: &mut Shared) {
        let kind = Kind::ALL.into_iter().find(|kind| kind.topic(prefix, &shared.site) == topic);
        match (kind, self.work.as_mut().map(|work| &mut work.stage)) {
            _ if payload.is_empty() || self.settings.keys.is_empty() => {}
            (Some(kind), _) => drop(self.inbox.insert(kind, payload)),
            (None, Some(Stage::Fetching { node, sha256, .. }))
                if topic == push::model_file_topic(prefix, &shared.site) =>
            {
                if push::sha256(&payload) == *sha256 {
                    let node = node.take();
                    self.vet(Change::Model { node, bytes: payload }, shared);
                } else {
                    self.refuse("the model file is not the one that was signed", shared);
                }
            }
            _ => {}
        }
    }

    pub fn oversized(&mut self, bytes: usize, shared: &mut Shared) {
        if self.is_fetching() {
            return self
                .refuse(&format!("the model file has {bytes} bytes, which is too many"), shared);
        }
        let deaf_for = Duration::from_millis(backed_off(DEAF_FOR_MS, self.oversized));
        (self.deaf_until, self.oversized) =
            (Some(shared.now.uptime + deaf_for), self.oversized + 1);
        let text = format!(
            "A message of {bytes} bytes on a push topic is too large to take. Push again, or clear it."
        );
        shared.notice(None, "push_oversized", text);
    }

    /// The broker sends again whatever has not been answered.
    pub fn link_lost(&mut self) {
        self.inbox.clear();
        self.work.take_if(|work| matches!(work.stage, Stage::Fetching { .. }));
    }

    pub fn next_receipt(&self) -> Option<(Id, Receipt)> {
        self.memory.owed.values().next().cloned()
    }

    pub fn receipt_delivered(&mut self, id: Id) {
        self.memory.owed.retain(|_, (owed, _)| *owed != id);
        self.needs_commit = true;
    }

    pub fn deadline(&self, now: Now) -> Option<Duration> {
        let work = self.work.as_ref().and_then(|work| match &work.stage {
            Stage::Fetching { by, .. } => Some(*by),
            Stage::Searching(search) => Some(search.next_at),
            Stage::Trial(step) => step.deadline(now),
        });
        work.into_iter().chain(self.deaf_until).min()
    }

    pub fn tick(
        &mut self,
        nodes: &[Node],
        link: &Delivery,
        is_past_budget: bool,
        shared: &mut Shared,
    ) {
        let uptime = shared.now.uptime;
        self.deaf_until.take_if(|until| *until <= uptime);
        match self.work.as_mut().map(|work| &mut work.stage) {
            Some(Stage::Fetching { by, .. }) if *by <= uptime => {
                self.refuse("the model file did not arrive", shared)
            }
            Some(Stage::Searching(search)) => {
                if let Some(result) = search.step(shared) {
                    self.finish(State::Applied, Some(result), shared);
                }
            }
            Some(Stage::Trial(_)) => self.tend_trial(link, is_past_budget, shared),
            _ => {}
        }
        // A receipt would take the place of one that has not left.
        while self.work.is_none()
            && self.memory.owed.is_empty()
            && let Some((kind, payload)) = self.inbox.pop_first()
        {
            self.admit(kind, &payload, nodes, shared);
        }
    }

    pub fn save(&mut self, shared: &mut Shared) {
        if std::mem::take(&mut self.needs_commit) {
            shared.store.keep_state(store::State::Remote, &self.memory);
        }
    }

    fn is_fetching(&self) -> bool {
        matches!(self.work, Some(Work { stage: Stage::Fetching { .. }, .. }))
    }

    fn enter(&mut self, stage: Stage) {
        if let Some(work) = &mut self.work {
            work.stage = stage;
        }
    }

    fn refuse(&mut self, reason: &str, shared: &mut Shared) {
        self.finish(State::Refused, Some(reason.into()), shared);
    }

    fn finish(&mut self, state: State, reason: Option<String>, shared: &mut Shared) {
        self.use_serial();
        self.memory.on_trial = None;
        if let Some(work) = self.work.take() {
            self.answer(Receipt { state, reason, ..work.receipt }, shared);
        }
    }

    /// From now on the push in hand is never taken again, whatever becomes of it.
    fn use_serial(&mut self) {
        if let Some(Work {
            receipt: Receipt { kind, push, serial: Some(serial), .. },
            key,
            route,
            ..
        }) = &self.work
        {
            self.memory.serials.entry(*kind).or_default().insert(key.clone(), *serial);
            self.memory.note_answered(*kind, *route, push);
        }
        self.needs_commit = true;
    }

    /// The broker keeps only the last receipt, so each outcome is a notice as well.
    fn answer(&mut self, mut receipt: Receipt, shared: &mut Shared) {
        let code = match receipt.state {
            State::OnTrial => None,
            State::Applied => Some("push_applied"),
            State::Refused => Some("push_refused"),
            State::RolledBack => Some("push_rolled_back"),
        };
        if let Some(code) = code {
            shared.announce(None, code, format!("A {} push was {receipt}.", receipt.kind));
        }
        receipt.last_serial = self.last_serial(receipt.kind, shared);
        if receipt.state == State::Applied && receipt.kind != Kind::Samples {
            self.memory.in_force.insert(receipt.kind, receipt.clone());
        }
        self.memory.owed.insert(receipt.kind, (shared.post.next_id(), receipt));
        self.needs_commit = true;
    }
}
