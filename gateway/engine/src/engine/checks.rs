//! What the self-test makes of the gateway's health: pass or fail, and what to do.

use spillwatch_messages::{Economy, Health, LinkHealth, TimeQuality};

use super::Engine;
use super::selftest::{Check, Run};
use crate::Via;

impl Engine {
    /// With each, whether a failure is past hope.
    pub(super) fn checks(&self, run: &Run) -> Vec<(Check, bool)> {
        let now = self.shared.now;
        let Health { nodes, store, links, power, config, time_quality, .. } = self.health(now);
        let mut checks = Vec::new();
        let mut add = |name: &str, result: Result<String, String>, is_hopeless| {
            let (passed, Ok(detail) | Err(detail)) = (result.is_ok(), result);
            checks.push((Check { name: name.into(), passed, detail }, is_hopeless));
        };
        for (health, node) in nodes.iter().zip(&self.nodes) {
            let gaps = Vec::from_iter(
                health.channels.iter().filter(|it| it.reading.is_none()).map(|it| &*it.name),
            );
            let result = match (&health.problem, &health.model_refused) {
                (Some(problem), _) => {
                    Err(format!("{problem} Check its cable, its supply and its settings"))
                }
                _ if !node.was_heard_since(run.began) => {
                    Err("no sample came. Check its cable and its supply".into())
                }
                _ if !gaps.is_empty() => {
                    Err(format!("{} cannot be read. Check the probe's cable", gaps.join(", ")))
                }
                _ if node.is_in_trouble() => Err("its probe has a fault. See `status`".into()),
                (_, Some(misfit)) => Err(format!("{misfit}. Give it a model for its channels")),
                _ if health.simulated => Ok("samples are coming, but they are SIMULATED".into()),
                _ => Ok(format!("{} channels are coming", health.channels.len())),
            };
            add(
                &format!("node {}", health.name),
                result,
                health.problem.is_some() || node.is_overdue(run.began, now),
            );
        }
        let mend = |problem: Option<String>, advice, good: &str| {
            problem.map_or(Ok(good.into()), |it| Err(format!("{it}. {advice}")))
        };
        add("config", mend(config.problem, "Mend it, and reload", "the file is in force"), true);
        add(
            "store",
            mend(store.problem, "Free some space, or change the card", "it can be written"),
            true,
        );
        let clock = match time_quality {
            TimeQuality::Synchronised => Ok("it is synchronised".into()),
            _ if self.delivery.is_none() => {
                Ok("it is not synchronised, which only MQTT needs".into())
            }
            _ => {
                Err("it is not synchronised, which TLS needs. Check `timedatectl` and the network"
                    .into())
            }
        };
        add("clock", clock, true);
        if let Some(battery) = power.battery {
            let basis = if battery.estimated {
                " by estimate, so run `swap battery` if it is new"
            } else {
                ""
            };
            let result = match (battery.problem, battery.percent) {
                (None, Some(percent)) if battery.economy == Economy::Normal => {
                    Ok(format!("{percent}%{basis}"))
                }
                (None, Some(percent)) => Err(format!("only {percent}%{basis}. Charge it")),
                (problem, _) => Err(format!(
                    "{}. Check the gauge's wiring",
                    problem.unwrap_or("no reading".into())
                )),
            };
            add("battery", result, true);
        }
        if let Some(slept) = run.slept.clone() {
            let never = slept.err().map(|reason| format!("it stayed on: {reason}"));
            add(
                "sleep",
                mend(
                    never,
                    "Check the timer, and log out",
                    "it powered off, and its timer woke it",
                ),
                true,
            );
        }
        let modem = links.iter().find(|link| link.name == "modem");
        for (name, via, advice) in [
            ("mqtt", Via::Mqtt, "Check the antenna, the APN, the broker's address and the login"),
            ("lorawan", Via::Lorawan, "Check the antenna, the region and the keys"),
        ] {
            let Some(link) = links.iter().find(|link| link.name == name) else { continue };
            let modem = modem.filter(|_| via == Via::Mqtt);
            let problem = modem.and_then(|it| it.problem.clone()).or(link.problem.clone());
            let result = match run.heard_by.contains(&via) {
                true => {
                    Ok(format!("the test alert was acknowledged{}", margin(modem.unwrap_or(link))))
                }
                false => Err(format!(
                    "{}. {advice}",
                    problem.as_deref().unwrap_or("the test alert got no answer")
                )),
            };
            add(name, result, problem.is_some());
        }
        if let Some(untold) = self.cellular.as_ref().and_then(|it| it.untold(run.alert)) {
            let problem = modem.and_then(|it| it.problem.clone());
            let failure = (!untold.is_empty()).then(|| {
                format!(
                    "no text left for {}: {}",
                    untold.join(", "),
                    problem.as_deref().unwrap_or("the limit on texts holds it back")
                )
            });
            add(
                "sms",
                mend(failure, "Check the number and the SIM", "a test was sent to each number"),
                true,
            );
        }
        checks
    }
}

fn margin(link: &LinkHealth) -> String {
    let signal = link.signal_dbm.map(|dbm| format!(", at a signal of {dbm} dBm"));
    signal.or(link.margin_db.map(|db| format!(", with {db} dB to spare"))).unwrap_or_default()
}
