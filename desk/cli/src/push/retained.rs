//! What the broker holds about some sites: their pushes, receipts and health. None of it is verified.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use rumqttc::Publish;
use spillwatch_daemon::Mqtt;
use spillwatch_fleet::Broker;
use spillwatch_messages::push::{Kind, Push, Receipt, sha256};
use spillwatch_messages::{Body, Health, Message, health_topic};

/// Some brokers look up retained messages beside their other work, and send them late.
const STRAGGLERS_WITHIN: Duration = Duration::from_millis(200);

pub struct Retained<'a> {
    pub mqtt: &'a Mqtt,
    broker: Broker,
    by_topic: HashMap<String, Publish>,
}

/// A push as it lies on the broker.
pub struct Held {
    /// What a receipt knows it by.
    pub digest: String,
    /// `None` if it cannot be read.
    pub push: Option<Push>,
}

impl<'a> Retained<'a> {
    pub fn fetch(mqtt: &'a Mqtt, sites: &[&str], kinds: &[Kind]) -> anyhow::Result<Self> {
        let mut retained = Self { mqtt, broker: Broker::connect(mqtt)?, by_topic: HashMap::new() };
        let mut topics = Vec::new();
        for site in sites {
            topics.push(retained.health_topic(site));
            for &kind in kinds {
                topics
                    .extend([retained.push_topic(site, kind), retained.receipt_topic(site, kind)]);
            }
        }
        retained.broker.subscribe(&topics)?;
        let by = Instant::now() + STRAGGLERS_WITHIN;
        while retained.next_change(by)?.is_some() {}
        Ok(retained)
    }

    /// Takes in one more message, and gives its topic. `None` if none comes in time.
    pub fn next_change(&mut self, by: Instant) -> anyhow::Result<Option<String>> {
        let Some(message) = self.broker.next_message(by)? else { return Ok(None) };
        let topic = message.topic.clone();
        self.by_topic.insert(topic.clone(), message);
        Ok(Some(topic))
    }

    pub fn push(&self, site: &str, kind: Kind) -> Option<Held> {
        self.payload(&self.push_topic(site, kind)).map(Held::of)
    }

    pub fn receipt(&self, site: &str, kind: Kind) -> Option<Receipt> {
        let body = self.body(&self.receipt_topic(site, kind))?;
        if let Body::Receipt(receipt) = body { Some(receipt) } else { None }
    }

    pub fn health(&self, site: &str) -> Option<Health> {
        let body = self.body(&self.health_topic(site))?;
        if let Body::Health(health) = body { Some(health) } else { None }
    }

    pub fn push_topic(&self, site: &str, kind: Kind) -> String {
        kind.topic(&self.mqtt.topic_prefix, site)
    }

    pub fn receipt_topic(&self, site: &str, kind: Kind) -> String {
        kind.receipt_topic(&self.mqtt.topic_prefix, site)
    }

    pub fn health_topic(&self, site: &str) -> String {
        health_topic(&self.mqtt.topic_prefix, site)
    }

    fn body(&self, topic: &str) -> Option<Body> {
        serde_json::from_slice(self.payload(topic)?).ok().map(|message: Message| message.body)
    }

    /// An empty message only says that the topic has been cleared.
    fn payload(&self, topic: &str) -> Option<&[u8]> {
        self.by_topic.get(topic).map(|message| &*message.payload).filter(|it| !it.is_empty())
    }
}

impl Held {
    pub fn of(payload: &[u8]) -> Self {
        let json = payload.trim_ascii_end().rsplit(|&byte| byte == b'\n').next();
        Self { digest: sha256(payload), push: json.and_then(|it| serde_json::from_slice(it).ok()) }
    }

    pub fn serial(&self) -> Option<u64> {
        self.push.as_ref().map(|push| push.serial)
    }
}
