//! What the modem says of itself in `status` and in health.

use spillwatch_messages::LinkHealth;

use super::Cellular;
use crate::Now;

impl Cellular {
    pub fn health(&self, now: Now, has_uplink: bool) -> LinkHealth {
        let now = self.clock.ms(now);
        let (month, network) = (self.memory.usage.month(now), self.network.as_ref());
        let mut facts = Vec::from_iter(network.and_then(|network| network.operator.clone()));
        facts.extend(network.filter(|network| network.roaming).map(|_| "roaming".into()));
        let next_ms = self.next_try_ms(now).filter(|_| has_uplink);
        facts.extend(next_ms.map(|at| {
            format!("the next connection within {} min", at.saturating_sub(now).div_ceil(60_000))
        }));
        facts.push(format!(
            "about {:.1} MB and {} min in the last 31 days, {:.0}% of the budget",
            month.bytes as f64 / 1e6,
            month.ms / 60_000,
            self.month_share(now) * 100.0
        ));
        LinkHealth {
            name: "modem".into(),
            up: self.is_online(),
            problem: self.problem.clone(),
            signal_dbm: network.and_then(|network| network.signal_dbm),
            detail: Some(facts.join(", ")),
            ..LinkHealth::default()
        }
    }
}
