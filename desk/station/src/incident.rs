//! An incident as the station knows it: one for all its copies, or one of the station's own alerts.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use spillwatch_drawing::words::percent;
use spillwatch_messages::{Id, Phase, TimeQuality};

/// Causes are text, so that one which a later gateway adds still reaches people.
pub mod cause {
    pub const SPILL: &str = "spill";
    pub const LIMIT: &str = "limit";
    pub const PROBE_FAULT: &str = "probe_fault";
    pub const TEST: &str = "test";
    pub const SILENT: &str = "silent";
    pub const NEVER_HEARD: &str = "never_heard";
    pub const BATTERY: &str = "battery";
    pub const GATEWAY_FAULT: &str = "gateway_fault";
    pub const BROKER_DOWN: &str = "broker_down";
    pub const MANY_UNKNOWN: &str = "many_unknown";
    pub const MANY_SILENT: &str = "many_silent";
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Incident {
    pub number: i64,
    /// Counts its changes at the station.
    pub version: u32,
    pub site: Option<String>,
    #[serde(flatten)]
    pub facts: Facts,
    /// The onset on the station's clock. If that is not sure, it began no later.
    pub began: Timestamp,
    pub began_is_sure: bool,
    pub arrived: Timestamp,
    /// In the order in which they first brought it.
    pub links: Vec<Link>,
    pub acknowledged: Option<Timestamp>,
    pub acknowledged_by: Option<String>,
    pub lab_result: Option<String>,
    /// The incident that stands for this one and its like at other sites.
    pub group: Option<i64>,
}

/// What one copy says, or all of them together. Its times are on the gateway's clock.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Facts {
    pub gateway_id: Option<Id>,
    pub revision: u32,
    pub phase: Phase,
    pub node: Option<String>,
    pub cause: String,
    pub fault: Option<String>,
    pub substance: Option<String>,
    /// 0 for `unknown`, and where there is no substance.
    pub substance_code: u16,
    pub confidence: Option<f32>,
    pub runner_up: Option<String>,
    pub after_acid: bool,
    pub urgent: bool,
    pub simulated: bool,
    pub onset: Option<Timestamp>,
    pub alarm: Option<Timestamp>,
    pub named: Option<Timestamp>,
    pub end: Option<Timestamp>,
    pub time_quality: TimeQuality,
    pub peak_strength: Option<f32>,
    pub channels: Vec<String>,
    pub model: Option<String>,
    pub detail: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Link {
    Mqtt,
    Lorawan,
}

impl Link {
    pub fn name(self) -> &'static str {
        match self {
            Link::Mqtt => "MQTT",
            Link::Lorawan => "LoRaWAN",
        }
    }
}

impl Facts {
    /// Raised and urgent, with nothing more known.
    pub fn of(cause: &str) -> Self {
        Self {
            gateway_id: None,
            revision: 1,
            phase: Phase::Raised,
            node: None,
            cause: cause.into(),
            fault: None,
            substance: None,
            substance_code: 0,
            confidence: None,
            runner_up: None,
            after_acid: false,
            urgent: true,
            simulated: false,
            onset: None,
            alarm: None,
            named: None,
            end: None,
            time_quality: TimeQuality::Unsure,
            peak_strength: None,
            channels: Vec::new(),
            model: None,
            detail: None,
        }
    }

    /// What counts as a change to someone who is notified.
    pub fn gist(&self) -> (Phase, u16, bool) {
        (self.phase, self.substance_code, self.urgent)
    }

    pub fn is_open(&self) -> bool {
        self.phase != Phase::Closed
    }

    pub fn is_spill(&self) -> bool {
        self.cause == cause::SPILL
    }

    pub fn is_unknown_spill(&self) -> bool {
        self.is_spill() && self.substance_code == 0
    }

    /// As opposed to the equipment.
    pub fn is_of_the_water(&self) -> bool {
        [cause::SPILL, cause::LIMIT, cause::MANY_UNKNOWN].contains(&&*self.cause)
    }

    /// The cause of the group that it can be part of.
    pub fn crowd(&self) -> Option<&'static str> {
        match &*self.cause {
            cause::SILENT | cause::NEVER_HEARD => Some(cause::MANY_SILENT),
            _ => self.is_unknown_spill().then_some(cause::MANY_UNKNOWN),
        }
    }

    /// In a few words.
    pub fn what(&self) -> String {
        self.finding() + &self.remarks()
    }

    fn remarks(&self) -> String {
        let harmless = (self.is_spill() && !self.urgent).then_some(", harmless");
        harmless.into_iter().chain(self.simulated.then_some(", simulated")).collect()
    }

    fn finding(&self) -> String {
        match (&*self.cause, self.confidence) {
            (cause::SPILL, _) if self.substance_code == 0 && self.phase == Phase::Raised => {
                "Spill, not yet named".into()
            }
            (cause::SPILL, _) if self.substance_code == 0 => "Unknown spill".into(),
            (cause::SPILL, None) => self.substance.clone().unwrap_or_default(),
            (cause::SPILL, Some(confidence)) => {
                let substance = self.substance.as_deref().unwrap_or_default();
                format!("{substance} ({} sure)", percent(confidence.into()))
            }
            (cause::LIMIT, _) => {
                format!("{} past its limit", self.channels.first().map_or("A reading", |it| it))
            }
            (cause::PROBE_FAULT, _) => {
                format!("Probe {}", self.fault.as_deref().unwrap_or("fault"))
            }
            (cause::TEST, _) => "Test alert".into(),
            (cause::SILENT, _) => "Gateway silent".into(),
            (cause::NEVER_HEARD, _) => "Gateway never heard".into(),
            (cause::BATTERY, _) => "Battery low".into(),
            (cause::GATEWAY_FAULT, _) => "Gateway in trouble".into(),
            (cause::BROKER_DOWN, _) => "The station cannot hear its gateways".into(),
            (cause::MANY_UNKNOWN, _) => "Unknown spills at many sites".into(),
            (cause::MANY_SILENT, _) => "Many gateways silent".into(),
            (other, _) => other.into(),
        }
    }
}

impl Incident {
    /// What was in the water needs it even when it is over. A fault that has cleared does not.
    pub fn needs_attention(&self) -> bool {
        self.facts.urgent
            && self.acknowledged.is_none()
            && self.group.is_none()
            && (self.facts.is_open() || self.facts.is_of_the_water())
    }

    /// What and where.
    pub fn title(&self) -> String {
        let place = self.site.as_ref().map(|site| format!(" at {site}")).unwrap_or_default();
        self.facts.finding() + &place + &self.facts.remarks()
    }
}
