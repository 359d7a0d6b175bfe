//! What the link says of itself in `status` and in health.

use spillwatch_messages::LinkHealth;

use super::schedule::Job;
use super::{Link, NAME};
use crate::Now;

impl Link {
    pub fn health(&self, now: Now) -> LinkHealth {
        let problem = match &self.ledger.session {
            None => Some("not joined".into()),
            Some(_) => self.seems_dead().then(|| "the network does not answer".into()),
        };
        let (problem, (airtime_us, downlinks)) =
            (self.problem.clone().or(problem), self.ledger.budget.spent(self.clock.ms(now)));
        let detail = format!(
            "SF{}, {} waiting, a heartbeat every {} min, the next frame within {} min; in the last day {:.1} s on air and {downlinks} downlinks",
            self.spreading_factor(Job::Heartbeat),
            self.memory.queue.waiting.len(),
            self.heartbeat_every_ms() / 60_000,
            self.wake_ms.saturating_sub(self.clock.ms(now)).div_ceil(60_000),
            f64::from(airtime_us) / 1e6,
        );
        let last_delivery = self.memory.last_answer;
        LinkHealth {
            name: NAME.into(),
            up: problem.is_none(),
            problem,
            last_delivery,
            signal_dbm: None,
            margin_db: self.margin_db,
            detail: Some(detail),
        }
    }
}
