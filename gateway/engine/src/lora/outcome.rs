//! What the link makes of an exchange: acknowledgements, the rate, and whether the session still stands.

use spillwatch_lorawan::{Answer, Outcome};
use spillwatch_messages::lorawan::{COMMAND_PORT, Command, Downlink};

use super::budget::HOUR;
use super::schedule::{CHECK_AFTER_MS, Job};
use super::{Flight, Link};
use crate::{Shared, Via, clock};

/// The rate goes faster by as many steps as leave this margin. Each step costs 2.5 dB.
const WANTED_MARGIN_DB: f32 = 10.0;
/// The waits between link checks, and after a radio fault double from the first to the second.
const CHECK_WAITS_MS: (u64, u64) = (HOUR / 12, 8 * HOUR);
const FAULT_WAITS_MS: (u64, u64) = (5_000, HOUR / 12);

impl Link {
    /// Gives the command that came, if one did and it is to be obeyed.
    pub fn exchanged(&mut self, outcome: Outcome, shared: &mut Shared) -> Option<Command> {
        let (flight, now) = (self.flight.take()?, self.clock.ms(shared.now));
        self.changed();
        let answer = match outcome {
            Outcome::Failed { reason, sent } => {
                self.paused_until_ms = now + self.backed_off(FAULT_WAITS_MS, self.radio_faults);
                self.radio_faults += 1;
                self.radio_failed(reason, shared);
                if !sent {
                    (self.ledger.budget, self.ledger.join_ms) = (flight.before, 0);
                    self.ledger.joins =
                        self.ledger.joins.saturating_sub((flight.job == Job::Join).into());
                }
                return None;
            }
            Outcome::Silence => None,
            Outcome::Answer(answer) => Some(*answer),
        };
        (self.radio_faults, self.problem) = (0, None);
        self.settle_alerts(
            &flight,
            answer.as_ref().is_some_and(|answer| answer.acknowledged),
            now,
            shared,
        );
        if flight.job == Job::Heartbeat {
            self.memory.heartbeat_ms = Some(now);
        }
        match answer {
            Some(answer) => return self.heard(&flight, answer, now, shared),
            None if flight.wants_answer => self.missed(now),
            None => {}
        }
        None
    }

    fn settle_alerts(
        &mut self,
        flight: &Flight,
        acknowledged: bool,
        now: u64,
        shared: &mut Shared,
    ) {
        let seems_dead = self.seems_dead();
        for &(incident, revision, was_due) in &flight.alerts {
            if acknowledged {
                self.memory.queue.delivered(incident, revision);
                shared.heard.push((incident, Via::Lorawan));
            } else if was_due {
                self.memory.queue.tried(incident, revision, now, seems_dead);
            }
            let is_done = self.memory.queue.waiting.iter().all(|it| it.incident != incident);
            // With no MQTT link to carry the full record, it would wait for ever.
            if is_done && !shared.post.has_uplink {
                shared.store.dequeue_incident(incident);
            }
        }
    }

    fn missed(&mut self, now: u64) {
        self.memory.misses += 1;
        self.memory.check_ms = now + self.backed_off(CHECK_WAITS_MS, self.memory.misses - 1);
    }

    fn heard(
        &mut self,
        flight: &Flight,
        answer: Answer,
        now: u64,
        shared: &mut Shared,
    ) -> Option<Command> {
        if self.seems_dead() {
            self.memory.queue.hurry(now);
        }
        (self.was_answered, self.has_replied) = (true, false);
        self.memory.usual_misses +=
            (self.memory.misses.min(4) as f32 - self.memory.usual_misses) / 4.0;
        (self.memory.misses, self.ledger.joins, self.memory.check_ms) =
            (0, 0, now + CHECK_AFTER_MS);
        self.memory.last_answer = Some(spillwatch_messages::timestamp(shared.now.wall_ms));
        self.margin_db = Some(answer.margin_db.round() as i16);
        let steps = ((answer.margin_db - WANTED_MARGIN_DB) / 2.5) as u8;
        self.memory.spreading_factor = flight.spreading_factor.saturating_sub(steps).max(7);
        if flight.job == Job::Join {
            tracing::info!("Joined the LoRaWAN network as {:08x}.", answer.session.address);
            self.ledger.begin_session(answer.session);
            self.memory.heartbeat_ms = None;
        } else {
            self.ledger.session = Some(answer.session);
        }
        self.ledger.budget.spend(now, flight.job.purpose(), 0, (!flight.wants_answer).into());
        self.ledger.clock_ms = now;
        let payload = answer.data.filter(|(port, _)| *port == COMMAND_PORT);
        let command = payload.map(|(_, payload)| self.admit(&payload));
        // With no command, the next frame finds out if this fails.
        let saved = self
            .ledger
            .save(shared.store.files())
            .map_err(|error| format!("it cannot be recorded ({error})"));
        let refuse = |why| {
            shared.announce(
                None,
                "command_refused",
                format!("A LoRaWAN command was refused: {why}."),
            )
        };
        command?.and_then(|command| saved.map(|()| command)).map_err(refuse).ok()
    }

    /// The serial number stops a replay even where the frame counter has started again.
    fn admit(&mut self, payload: &[u8]) -> Result<Command, String> {
        if !self.settings.downlinks {
            return Err("`lorawan.downlinks` is off".into());
        }
        let Downlink { serial, command } =
            Downlink::decode(payload).map_err(|error| error.to_string())?;
        if let Some(last) = self.ledger.counters.command.filter(|&last| serial <= last) {
            return Err(format!("its serial number, {serial}, is not above {last}"));
        }
        self.ledger.counters.command = Some(serial);
        Ok(command)
    }

    /// With a random part, so that gateways which lost the network together do not return together.
    pub(super) fn backed_off(&mut self, waits: (u64, u64), failures: u32) -> u64 {
        let wait = clock::backed_off(waits, failures);
        wait + self.chance.u64(..=wait / 4)
    }
}
