//! Makes one incident of its copies, in whatever order and by whichever link they came.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::incident::{Facts, Incident, Link};

/// A gateway that revises without end cannot make an incident grow without end.
const MOST_ARRIVALS: usize = 100;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Arrival {
    pub link: Link,
    /// It came as part of health or a heartbeat, and not as an alert.
    pub in_passing: bool,
    /// By the network server, or else by the station.
    pub heard: Timestamp,
    pub began: Timestamp,
    pub began_is_sure: bool,
    pub facts: Facts,
}

/// A repeat changes nothing, unless the gateway has corrected its times since.
pub fn add(arrivals: &mut Vec<Arrival>, new: Arrival) {
    let key = |it: &Arrival| (it.link, it.facts.revision, it.facts.gist());
    match arrivals.iter_mut().find(|known| key(known) == key(&new)) {
        Some(known) if known.in_passing && !new.in_passing => {
            *known = Arrival { heard: known.heard.min(new.heard), ..new };
        }
        Some(known) if new.facts.time_quality < known.facts.time_quality => {
            *known = Arrival { heard: known.heard, in_passing: known.in_passing, ..new };
        }
        Some(_) => {}
        None => arrivals.push(new),
    }
    arrivals.sort_by_key(|it| it.heard);
    if arrivals.len() > MOST_ARRIVALS {
        let oldest_state = (1..arrivals.len()).min_by_key(|&index| rank(&arrivals[index]));
        arrivals.remove(oldest_state.unwrap_or(1));
    }
}

/// The phase comes first, since LoRaWAN's revisions stop at 15.
fn rank(arrival: &Arrival) -> impl Ord + use<> {
    (arrival.facts.phase, arrival.facts.revision, arrival.link == Link::Mqtt, arrival.heard)
}

/// `arrivals` are in the order of hearing.
pub fn apply(incident: &mut Incident, arrivals: &[Arrival]) {
    let Some(latest) = arrivals.iter().max_by_key(|it| rank(it)) else { return };
    let in_full = arrivals.iter().filter(|it| it.link == Link::Mqtt).max_by_key(|it| rank(it));
    let with_onset = arrivals.iter().find(|it| it.facts.onset.is_some());
    incident.facts = update(&in_full.or(with_onset).unwrap_or(latest).facts, &latest.facts);

    let surest =
        |it: &&Arrival| (!it.began_is_sure, it.link != Link::Mqtt && it.began_is_sure, it.began);
    let timed = arrivals.iter().min_by_key(surest).unwrap_or(latest);
    (incident.began, incident.began_is_sure) = (timed.began, timed.began_is_sure);
    incident.arrived = arrivals[0].heard;
    let other = arrivals.iter().map(|it| it.link).find(|link| *link != arrivals[0].link);
    incident.links = [arrivals[0].link].into_iter().chain(other).collect();
}

/// Lays the state that LoRaWAN can carry over the fullest account.
fn update(fullest: &Facts, latest: &Facts) -> Facts {
    let mut facts = Facts {
        revision: latest.revision,
        phase: latest.phase,
        urgent: latest.urgent,
        after_acid: latest.after_acid,
        peak_strength: latest.peak_strength.or(fullest.peak_strength),
        ..fullest.clone()
    };
    if latest.substance_code != fullest.substance_code {
        (facts.substance, facts.substance_code) = (latest.substance.clone(), latest.substance_code);
        (facts.confidence, facts.runner_up, facts.named) = (None, None, None);
    }
    facts.confidence = latest.confidence.or(facts.confidence);
    facts
}
