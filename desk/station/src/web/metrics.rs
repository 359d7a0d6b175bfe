//! The fleet's health, in Prometheus's text format.

use std::fmt::Write;

use axum::http::header::CONTENT_TYPE;
use axum::response::IntoResponse;

use super::answer::{Answer, View};
use super::api::{SiteState, Status};
use crate::incident::cause;
use crate::site::Standing;

type Figure = fn(&SiteState) -> Option<f64>;

const OF_EACH_SITE: [(&str, &str, Figure); 10] = [
    ("silent", "1 if it has missed its heartbeats or was never heard.", |it| {
        Some((it.has(cause::SILENT) || it.has(cause::NEVER_HEARD)).into())
    }),
    ("spill", "1 while a spill is open.", |it| Some(it.has(cause::SPILL).into())),
    ("last_contact_timestamp_seconds", "When it was last heard.", |it| {
        it.site.last_contact.map(|time| time.as_second() as f64)
    }),
    ("battery_ratio", "The charge that is left, from 0 to 1.", |it| {
        it.site.battery_percent.map(|percent| f64::from(percent) / 100.0)
    }),
    ("battery_left_seconds", "How long that should last.", |it| {
        it.site.battery_days.map(|days| (f64::from(days) * 86_400.0).round())
    }),
    ("cellular_signal_dbm", "As its modem last measured it.", |it| {
        it.site.cellular_dbm.map(f64::from)
    }),
    ("lorawan_signal_dbm", "At the base station that last heard it best.", |it| {
        it.site.lorawan_dbm.map(f64::from)
    }),
    ("backlog_messages", "Messages that wait at the gateway.", |it| {
        it.site.backlog.map(|count| count as f64)
    }),
    ("nodes", "Its nodes.", |it| it.site.reported.map(|_| it.site.nodes.into())),
    ("nodes_in_trouble", "Those that give no good samples.", |it| {
        it.site.reported.map(|_| it.site.nodes_in_trouble.into())
    }),
];

pub async fn metrics(view: View) -> Answer {
    let (mut out, status) = (String::new(), Status::of(&view)?);
    let mut family = |name: &str, help: &str, values: Vec<(String, f64)>| {
        let kind = if name.ends_with("_total") { "counter" } else { "gauge" };
        writeln!(out, "# HELP spillwatch_{name} {help}\n# TYPE spillwatch_{name} {kind}")?;
        values
            .into_iter()
            .try_for_each(|(labels, value)| writeln!(out, "spillwatch_{name}{labels} {value}"))
    };
    for (name, help, value) in [
        (
            "incidents_needing_attention",
            "Urgent incidents that nobody has acknowledged.",
            status.need_attention as f64,
        ),
        (
            "station_troubles",
            "Parts of the station that fail at present.",
            status.troubles.len() as f64,
        ),
        (
            "messages_received_total",
            "Messages taken from brokers, repeats included.",
            status.received as f64,
        ),
        ("messages_skipped_total", "Those that could not be understood.", status.skipped as f64),
    ] {
        family(name, help, vec![(String::new(), value)])?;
    }
    let waiting = status.outbox.iter().map(|it| (label("outlet", &it.outlet), it.letters.into()));
    family("outbox_letters", "Notices that wait for an outlet.", waiting.collect())?;

    let mut sites = SiteState::all(&view)?;
    sites.retain(|it| it.site.standing != Standing::Retired);
    for (name, help, figure) in OF_EACH_SITE {
        let values =
            sites.iter().filter_map(|it| Some((label("site", &it.site.name), figure(it)?)));
        family(&format!("site_{name}"), help, values.collect())?;
    }
    Ok(([(CONTENT_TYPE, "text/plain; version=0.0.4; charset=utf-8")], out).into_response())
}

fn label(name: &str, value: &str) -> String {
    format!("{{{name}=\"{}\"}}", value.replace('\\', r"\\").replace('"', "\\\""))
}
