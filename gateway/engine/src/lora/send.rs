//! Makes a job into an exchange, and pays for it before it leaves.

use std::io;

use spillwatch_lorawan::{
    Channel, Exchange, Frame, JOIN_REQUEST_BYTES, OVERHEAD, Uplink, airtime_us,
};
use spillwatch_messages::lorawan::{ALERT_PORT, EMPTY_PORT, HEARTBEAT_PORT, Heartbeat};

use super::budget::{HOUR, Purpose};
use super::schedule::Job;
use super::{Flight, Link};
use crate::Shared;
use crate::node::Node;

/// The pause between joins doubles from the first to the second.
const JOIN_WAITS_MS: (u64, u64) = (45_000, 4 * HOUR);
/// The header's room for MAC commands.
const MOST_OPTION_BYTES: usize = 15;
/// The longest exchange is a frame at SF12, a receive delay of 15 s, and a long downlink in the second window.
const EXCHANGE_WITHIN_MS: u64 = 45_000;

impl Link {
    pub(super) fn prepare(
        &mut self,
        job: Job,
        now: u64,
        nodes: &[Node],
        shared: &mut Shared,
    ) -> io::Result<(Exchange, Flight)> {
        let (plan, spreading_factor, purpose) =
            (self.settings.plan, self.spreading_factor(job), job.purpose());
        let batch =
            if let Job::Alerts(purpose) = job { self.batch(purpose, now) } else { Vec::new() };
        let confirmed = batch.iter().any(|it| it.is_first) && self.may_confirm(purpose, now);
        let link_check = job == Job::Service { link_check: true };
        let (port, payload) = match job {
            Job::Alerts(_) => (ALERT_PORT, batch.iter().flat_map(|it| it.encode(now)).collect()),
            Job::Heartbeat => (HEARTBEAT_PORT, self.heartbeat(nodes, shared).encode()),
            Job::Service { .. } | Job::Join => (EMPTY_PORT, Vec::new()),
        };
        let flight = Flight {
            job,
            spreading_factor,
            alerts: batch.iter().map(|it| (it.incident, it.revision, it.due_ms <= now)).collect(),
            wants_answer: confirmed || link_check || job == Job::Join,
            before: self.ledger.budget.clone(),
            by_ms: now + EXCHANGE_WITHIN_MS,
        };
        // MAC answers get only the room and the airtime that the payload leaves.
        let bytes = OVERHEAD + payload.len() + usize::from(link_check);
        let room =
            (OVERHEAD + self.room(job) - bytes).min(MOST_OPTION_BYTES - usize::from(link_check));
        let room = (0..=room)
            .rfind(|more| self.airtime_at(job, purpose, bytes + more) <= now)
            .unwrap_or(0);
        if job == Job::Join {
            // Before the frame leaves, so that a restart cannot cut the pause short.
            self.ledger.join_ms = now + self.backed_off(JOIN_WAITS_MS, self.ledger.joins);
            self.ledger.joins += 1;
        }
        let (ledger, files) = (&mut self.ledger, shared.store.files());
        let pay = |ledger: &mut super::Ledger, bytes| {
            ledger.clock_ms = now;
            ledger.budget.spend(
                now,
                purpose,
                airtime_us(spreading_factor, bytes),
                flight.wants_answer.into(),
            );
        };
        let prepared = match (self.settings.activation.credentials(), ledger.session.as_mut()) {
            (Some(credentials), _) if job == Job::Join => {
                pay(ledger, JOIN_REQUEST_BYTES);
                ledger
                    .take_nonce(files)
                    .map(|nonce| (Frame::Join { credentials, nonce }, plan.default_frequencies()))
            }
            (_, Some(session)) => {
                let (answers, session) = (session.owed.take(room), session.clone());
                pay(ledger, bytes + answers.bytes());
                let frequencies = session.frequencies(&plan);
                let uplink = |counter| Uplink {
                    session,
                    counter,
                    port,
                    payload,
                    confirmed,
                    answers,
                    link_check,
                };
                let counter = ledger.take_uplink(files, purpose != Purpose::Routine);
                counter.map(|counter| (Frame::Uplink(uplink(counter)), frequencies))
            }
            (_, None) => unreachable!("only a join is scheduled without a session"),
        };
        let (frame, frequencies) =
            prepared.inspect_err(|_| ledger.budget = flight.before.clone())?;
        if purpose == Purpose::Routine {
            self.routine_ms = now;
            self.has_replied |= job != Job::Heartbeat;
            self.owes_report &= job != Job::Heartbeat;
        }
        let frequency_hz = frequencies[self.chance.usize(..frequencies.len())];
        Ok((
            Exchange {
                plan,
                channel: Channel { frequency_hz, spreading_factor, bandwidth_khz: 125 },
                frame,
            },
            flight,
        ))
    }

    fn heartbeat(&self, nodes: &[Node], shared: &Shared) -> Heartbeat {
        let in_trouble = Vec::from_iter(nodes.iter().filter(|node| node.is_in_trouble()));
        let backlog = shared.store.backlog();
        Heartbeat {
            battery_percent: shared.battery_percent,
            nodes: nodes.len() as u8,
            nodes_in_trouble: in_trouble.len() as u8,
            first_in_trouble: in_trouble
                .first()
                .and_then(|node| self.settings.node_codes.get(node.name()))
                .copied(),
            not_storing: shared.store.problem().is_some(),
            maintenance: nodes.iter().any(|node| node.is_in_maintenance(shared.now)),
            backlog: backlog.incidents + backlog.others,
            latest: self.memory.queue.latest,
        }
    }
}
