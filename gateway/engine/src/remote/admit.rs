//! Decides whether a push is to be trusted, and starts the work that it asks for.

use std::time::Duration;

use spillwatch_messages::push::{self, Kind, Order, Push, Receipt, State};

use super::search::Search;
use super::{Remote, Stage, Work, trial};
use crate::node::Node;
use crate::{Change, Shared};

/// Anyone who can write to the broker can cause a refusal, and each costs a commit.
const MOST_REFUSALS_AN_HOUR: usize = 30;
const MODEL_FILE_WITHIN: Duration = Duration::from_mins(5);

impl Remote {
    pub(super) fn admit(
        &mut self,
        kind: Kind,
        payload: &[u8],
        nodes: &[Node],
        shared: &mut Shared,
    ) {
        let digest = push::sha256(payload);
        if self.memory.answered.iter().any(|(its_kind, _, it)| (*its_kind, it) == (kind, &digest)) {
            return;
        }
        let mut receipt = Receipt {
            kind,
            push: digest,
            serial: None,
            last_serial: None,
            state: State::Refused,
            reason: None,
        };
        let (Push { serial, order, .. }, key) = match self.check(kind, payload, shared) {
            Ok(opened) => opened,
            Err(reason) => {
                self.refused_at.retain(|&at| at + Duration::from_hours(1) > shared.now.uptime);
                if self.refused_at.len() < MOST_REFUSALS_AN_HOUR {
                    self.refused_at.push(shared.now.uptime);
                    self.memory.note_answered(kind, self.route, &receipt.push);
                    self.answer(Receipt { reason: Some(reason), ..receipt }, shared);
                }
                return;
            }
        };
        (receipt.serial, self.oversized) = (Some(serial), 0);
        self.work = Some(Work {
            receipt,
            key,
            route: self.route,
            stage: Stage::Trial(trial::Step::Waiting),
        });
        match order {
            Order::Config { toml } => self.vet(Change::Config { toml }, shared),
            Order::Model { node, sha256 } => self.enter(Stage::Fetching {
                node,
                sha256,
                by: shared.now.uptime + MODEL_FILE_WITHIN,
            }),
            Order::Samples { node, from, to } => match Search::new(node, from..to, nodes, shared) {
                Ok(search) => {
                    self.enter(Stage::Searching(search));
                    // So that the latest samples are on the shelf.
                    self.needs_commit = true;
                }
                Err(reason) => self.refuse(&reason, shared),
            },
        }
    }

    fn check(&self, kind: Kind, payload: &[u8], shared: &Shared) -> Result<(Push, String), String> {
        let keys = &self.settings.keys;
        let (push, key) =
            Push::open(payload, keys, &shared.site, kind).map_err(|refusal| refusal.to_string())?;
        match self.last_serial(kind, shared) {
            Some(last) if push.serial <= last => Err(format!(
                "it is not newer than the last one: its serial number is {}, after {last}",
                push.serial
            )),
            _ => Ok((push, key.text.clone())),
        }
    }

    /// What is in force is kept apart from the store, and so outlives its loss.
    pub(super) fn last_serial(&self, kind: Kind, shared: &Shared) -> Option<u64> {
        let used = |key: &push::Key| self.memory.serials.get(&kind)?.get(&key.text).copied();
        self.settings.keys.iter().filter_map(used).chain(shared.config.serial_of(kind)).max()
    }
}
