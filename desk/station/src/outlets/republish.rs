//! Publishes each version of a merged incident on the gateways' broker.

use anyhow::Result;
use jiff::tz::TimeZone;
use rumqttc::QoS;
use spillwatch_daemon::Mqtt;
use spillwatch_fleet::Broker;

use super::Outlet;
use crate::NO_SITE;
use crate::ledger::Letter;

pub struct Republisher {
    mqtt: Mqtt,
    broker: Option<Broker>,
}

impl Republisher {
    pub fn new(mqtt: Mqtt) -> Self {
        Self { mqtt, broker: None }
    }
}

impl Outlet for Republisher {
    fn batch(&self) -> u32 {
        200
    }

    fn deliver(&mut self, letters: &[Letter], _: &TimeZone) -> Result<()> {
        let mut messages = Vec::new();
        for report in letters.iter().map(|letter| &letter.notice.incident) {
            let site = report.incident.site.as_deref().unwrap_or(NO_SITE);
            messages.push((
                format!("{}/{site}/merged", self.mqtt.topic_prefix),
                serde_json::to_vec(report)?,
            ));
        }
        let messages =
            Vec::from_iter(messages.iter().map(|(topic, json)| (topic.clone(), &json[..])));
        let send = |mut broker: Broker| {
            broker.publish(&messages, QoS::AtLeastOnce, false).map(|()| broker)
        };
        // The connection may have ended while it was idle.
        let again = self.broker.take().and_then(|broker| send(broker).ok());
        self.broker = Some(again.map_or_else(|| send(Broker::connect(&self.mqtt)?), Ok)?);
        Ok(())
    }
}
