//! Puts the three forms in which an incident travels into one.

use jiff::{SignedDuration, Timestamp};
use spillwatch_messages::lorawan::{Alert, Cause, State, substance_code};
use spillwatch_messages::{Incident, TimeQuality, timestamp};

use crate::incident::{Facts, Link, cause};
use crate::merge::Arrival;

/// By how much two good clocks may differ.
const SKEW: SignedDuration = SignedDuration::from_mins(5);

/// Whether a time that a gateway states can stand beside the station's own.
pub fn is_trusted(time: Timestamp, quality: TimeQuality, now: Timestamp) -> bool {
    quality != TimeQuality::Unsure && time.duration_since(now) <= SKEW
}

/// With a clock that cannot be trusted, it is taken as late as it can be: an old spill that seems fresh does less harm
/// than a fresh one that seems old.
pub fn from_message(incident: Incident, in_passing: bool, heard: Timestamp) -> Arrival {
    let began_is_sure = is_trusted(incident.onset, incident.time_quality, heard);
    let began = if began_is_sure { incident.onset } else { before(heard, incident.duration_s) };
    let facts = Facts {
        gateway_id: Some(incident.incident),
        revision: incident.revision,
        phase: incident.phase,
        node: Some(incident.node),
        cause: incident.cause,
        fault: incident.fault,
        substance_code: incident.substance.as_deref().map_or(0, substance_code),
        substance: incident.substance,
        confidence: incident.confidence.filter(|it| it.is_finite()),
        runner_up: incident.runner_up,
        after_acid: incident.after_acid,
        urgent: incident.urgent,
        simulated: incident.simulated,
        onset: Some(incident.onset),
        alarm: Some(incident.alarm),
        named: incident.named,
        end: incident.end,
        time_quality: incident.time_quality,
        peak_strength: Some(incident.peak_strength).filter(|it| it.is_finite()),
        channels: incident.channels,
        model: incident.model,
        detail: None,
    };
    Arrival { link: Link::Mqtt, in_passing, heard, began, began_is_sure, facts }
}

/// `state` is that of the same alert. Its age does not depend on the gateway's clock.
pub fn from_alert(alert: &Alert, state: Arrival) -> Arrival {
    let began = before(state.heard, alert.age_s);
    let facts = Facts {
        revision: alert.revision,
        confidence: alert.confidence_percent.map(|percent| f32::from(percent) / 100.0),
        peak_strength: Some(alert.peak_strength),
        onset: Some(began),
        time_quality: TimeQuality::Synchronised,
        ..state.facts
    };
    Arrival { in_passing: false, began, began_is_sure: true, facts, ..state }
}

/// As a heartbeat has it: with neither revision nor age. `substance` is the name of its code, if that is known.
pub fn from_state(
    state: &State,
    node: String,
    substance: Option<String>,
    heard: Timestamp,
) -> Arrival {
    let (cause, fault) = match state.cause {
        Cause::Spill => (cause::SPILL, None),
        Cause::Limit => (cause::LIMIT, None),
        Cause::Test => (cause::TEST, None),
        Cause::Dead => (cause::PROBE_FAULT, Some("dead")),
        Cause::Stuck => (cause::PROBE_FAULT, Some("stuck")),
        Cause::Saturated => (cause::PROBE_FAULT, Some("saturated")),
        Cause::Dry => (cause::PROBE_FAULT, Some("dry")),
    };
    let name = || match state.substance {
        0 => "unknown".into(),
        code => substance.unwrap_or_else(|| format!("code {code}")),
    };
    let facts = Facts {
        phase: state.phase,
        node: Some(node),
        fault: fault.map(String::from),
        substance: (state.cause == Cause::Spill).then(name),
        substance_code: state.substance,
        after_acid: state.after_acid,
        urgent: state.urgent,
        simulated: state.simulated,
        ..Facts::of(cause)
    };
    Arrival {
        link: Link::Lorawan,
        in_passing: true,
        heard,
        began: heard,
        began_is_sure: false,
        facts,
    }
}

fn before(time: Timestamp, seconds: u64) -> Timestamp {
    timestamp(time.as_millisecond().saturating_sub_unsigned(seconds.saturating_mul(1000)).max(0))
}
