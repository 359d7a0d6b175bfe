//! What is said of an incident to those outside: as data, and in words.

use std::fmt::Write;

use jiff::Timestamp;
use jiff::tz::TimeZone;
use serde::{Deserialize, Serialize};
use spillwatch_daemon::printable;
use spillwatch_drawing::words::duration;

use crate::incident::Incident;
use crate::site::{Site, place};

/// An incident with all that a reader needs to act on it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Report {
    #[serde(flatten)]
    pub incident: Incident,
    pub what: String,
    pub needs_attention: bool,
    pub address: Option<String>,
    pub latitude: Option<f64>,
    pub longitude: Option<f64>,
    pub url: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Notice {
    /// The same at every try.
    pub id: String,
    pub event: Event,
    pub incident: Report,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Event {
    New,
    Changed,
    Closed,
    Acknowledged,
    Reminder,
}

impl Report {
    /// `station` is the address of the station's first page.
    pub fn of(incident: Incident, site: Option<&Site>, station: &str) -> Self {
        Self {
            what: incident.facts.what(),
            needs_attention: incident.needs_attention(),
            address: site.and_then(|site| site.address.clone()),
            latitude: site.and_then(|site| site.latitude),
            longitude: site.and_then(|site| site.longitude),
            url: format!("{station}/incidents/{}", incident.number),
            incident,
        }
    }
}

impl Notice {
    pub fn subject(&self) -> String {
        let lead = match self.event {
            Event::New => "",
            Event::Changed => "Update: ",
            Event::Closed => "Over: ",
            Event::Acknowledged => "Acknowledged: ",
            Event::Reminder => "Reminder: ",
        };
        printable(&format!("{lead}{}", self.incident.incident.title()))
    }

    /// Made at each try, so that "ago" is true when it leaves.
    pub fn text(&self, now: Timestamp, zone: &TimeZone) -> String {
        let Report { incident, address, latitude, longitude, url, .. } = &self.incident;
        let mut first = self.subject();
        if let Some(node) = &incident.facts.node {
            let _ = write!(first, ", node {node}");
        }
        if let Some(place) = place(address.as_deref(), latitude.zip(*longitude)) {
            let _ = write!(first, ": {place}");
        }
        let began = format!(
            "It began {} ({}), and {}.",
            began_ago(incident, now),
            incident.began.to_zoned_datetime(zone.clone()).strftime("%Y-%m-%d %H:%M %Z"),
            if incident.facts.is_open() { "goes on" } else { "is over" }
        );
        let answer = match (incident.acknowledged, &incident.acknowledged_by) {
            (Some(_), Some(name)) => Some(format!("{name} has acknowledged it.")),
            (Some(_), None) => Some("It has been acknowledged.".into()),
            _ => incident.needs_attention().then(|| "Nobody has acknowledged it yet.".into()),
        };
        let lines =
            [Some(first), incident.facts.detail.clone(), Some(began), answer, Some(url.clone())];
        Vec::from_iter(lines.iter().flatten().map(|line| printable(line))).join("\n")
    }
}

pub fn began_ago(incident: &Incident, now: Timestamp) -> String {
    let ago = ago(incident.began, now);
    if incident.began_is_sure { ago } else { format!("{ago} or earlier") }
}

pub fn ago(time: Timestamp, now: Timestamp) -> String {
    match now.duration_since(time).as_secs() {
        ..60 => "under a minute ago".into(),
        seconds => format!("{} ago", duration((seconds / 60 * 60) as f64)),
    }
}
