//! When to write to the card, and what.

use super::Engine;
use crate::delivery::Delivery;
use crate::lora;
use crate::node::{Cut, Node};

/// In quiet water, so many saves of samples alone come between two commits.
const MOST_QUIET_SAVES: u8 = 2;

impl Engine {
    pub(super) fn commit_if_due(&mut self) {
        let uptime = self.shared.now.uptime;
        let unsaved = self.shared.store.has_unsaved()
            || self.lora.as_ref().is_some_and(lora::Link::has_unsaved)
            || self.nodes.iter().any(Node::has_unsaved);
        if self.save_at.take_if(|at| *at <= uptime).is_some() && !self.shelve_if_quiet() {
            self.commit_all();
        } else if unsaved && self.save_at.is_none() {
            self.save_at = Some(uptime + self.commit_every);
        }
        // A commit can cause a notice, which takes a second one to reach the outbox.
        loop {
            let has_news = self.shared.post_news();
            if self.is_commit_due() {
                self.commit_all();
            } else if has_news {
                self.commit(Cut::News);
            } else {
                return;
            }
        }
    }

    fn is_commit_due(&self) -> bool {
        self.commit_at.is_some_and(|at| at <= self.shared.now.uptime)
            || self.shared.store.is_full()
            || self.lora.as_ref().is_some_and(lora::Link::needs_commit)
            || self.cellular.as_ref().is_some_and(|cellular| cellular.needs_commit)
            || self.remote.needs_commit
            || self.power.needs_commit
            || self.nodes.iter().any(Node::needs_commit)
    }

    /// Offline, routine parcels wait until they are full.
    fn commit_all(&mut self) {
        (self.save_at, self.quiet_saves) = (None, 0);
        let link_is_up = self.delivery.as_ref().is_some_and(Delivery::is_up);
        self.commit(if link_is_up { Cut::All } else { Cut::Incidents });
    }

    /// Writes only the samples, if nothing else has happened, and says whether it did. The table costs the card three
    /// times as much, and after a power cut the detectors catch up from the shelf.
    fn shelve_if_quiet(&mut self) -> bool {
        let Self { nodes, lora, shared, .. } = self;
        let is_quiet = self.quiet_saves < MOST_QUIET_SAVES
            && shared.post.is_empty()
            && !lora.as_ref().is_some_and(lora::Link::has_unsaved)
            && nodes.iter().all(Node::has_only_new_samples);
        self.quiet_saves += 1;
        is_quiet && {
            nodes.iter_mut().for_each(|node| node.shelve(shared));
            shared.store.write_samples()
        }
    }

    /// Samples, detector states and the messages that they caused go to disk together. Only then do nodes hear of
    /// it, and only then can the messages be sent, so a power cut never gives an incident a second id.
    fn commit(&mut self, cut: Cut) {
        let Self { nodes, ports, delivery, cellular, lora, remote, power, shared, .. } = self;
        nodes.iter_mut().for_each(|node| node.save(cut, shared));
        let incidents = shared.post.held_incidents();
        if let Some(link) = lora {
            incidents.iter().for_each(|(id, revision)| link.offer(*id, revision, shared));
            link.save(nodes, shared);
        }
        if let Some(cellular) = cellular {
            incidents.iter().for_each(|(_, revision)| cellular.offer(revision, shared));
            cellular.save(nodes, shared);
        }
        remote.save(shared);
        incidents.iter().for_each(|(_, revision)| power.offer(revision, shared.now));
        power.save(nodes, shared);
        if shared.post.hand_over(&mut shared.store) {
            delivery.iter_mut().for_each(Delivery::hurry);
        }
        let was_storing = shared.store.problem().is_none();
        self.commit_at = None;
        match shared.store.commit() {
            Ok(()) => {
                nodes.iter_mut().for_each(Node::stored);
                if !was_storing {
                    shared.notice(None, "storing_again", "The store can be written again.".into());
                }
            }
            Err(error) => {
                self.commit_at = Some(shared.now.uptime + self.commit_every);
                if was_storing {
                    let text =
                        format!("Nothing is being stored ({error}). Detection and alerts go on.");
                    shared.notice(None, "not_storing", text);
                }
            }
        }
        ports.iter_mut().for_each(|port| port.committed(nodes, shared));
        power.committed(shared);
    }
}
