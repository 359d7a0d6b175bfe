//! One site: how it is, its readings, its incidents and what it has said.

use std::time::Duration;

use axum::Form;
use axum::extract::{Path, Query};
use axum::response::Redirect;
use jiff::SignedDuration;
use maud::{Markup, html};
use spillwatch_daemon::Span;
use spillwatch_drawing::plot::legend;
use spillwatch_drawing::words::NONE;
use spillwatch_messages::{Health, timestamp};

use super::Page;
use super::incidents::list;
use super::plots::{Plots, moves, stretch_of};
use super::state::{FIGURES, figures};
use crate::readings::{self, overview};
use crate::site::{Site, Standing};
use crate::store::find::{self, Filter};
use crate::web::answer::{Answer, View};
use crate::web::api::SiteState;
use crate::web::query::{GATEWAY_NODE, Mute, Stretch, link};

const INCIDENTS_SHOWN: usize = 5;
const NOTICES_SHOWN: u32 = 10;
const MOST_BANDS: usize = 400;
/// An incident that began this long before a plot is still drawn in it.
const LONGEST_BAND: SignedDuration = SignedDuration::from_hours(30 * 24);
const LENGTHS: [(&str, u64); 5] =
    [("Hour", 1), ("Day", 24), ("Week", 168), ("Month", 744), ("Year", 8784)];
const MUTES: [&str; 5] = ["1 hour", "4 hours", "1 day", "7 days", "30 days"];

pub async fn mute(
    view: View,
    Path(name): Path<String>,
    Form(mute): Form<Mute>,
) -> Answer<Redirect> {
    view.shared.write(|ledger| ledger.mute(&name, mute.length.0))?;
    Ok(Redirect::to(&format!("/sites/{name}")))
}

pub async fn site(view: View, Path(name): Path<String>, Query(stretch): Query<Stretch>) -> Page {
    let (state, path) = (SiteState::one(&view, &name)?, format!("/sites/{name}"));
    let (site, health) = (&state.site, find::health(&view.db, &name)?);
    let own = Filter { site: Some(name.clone()), ..Filter::default() };
    let (total, incidents) = (own.count(&view.db)?, own.list(&view.db, 0, INCIDENTS_SHOWN)?);
    let notices = find::gateway_notices(&view.db, &name, NOTICES_SHOWN)?;
    let body = html! {
        #state data-live {
            .heading {
                div {
                    h1 { (name) (state.tags(&view)) }
                    p.quiet {
                        (site.place().unwrap_or_default())
                        @if site.standing == Standing::Unlisted { " It is not in the register." }
                    }
                }
                (mute_form(&view, site))
            }
            @for warning in site.trouble().iter().chain(&site.warnings) { p.warning { "It reports that " (warning) "." } }
            dl.figures { @for (name, figure) in FIGURES.iter().zip(figures(&view, site)) { div { dt { (name) } dd { (figure) } } } }
        }
        section #incidents data-live {
            h2 { "Incidents" }
            @if total == 0 { p.quiet { "There have been none." } }
            (list(&view, &incidents, &path)?)
            @if total > incidents.len() { p { a href={ "/incidents?site=" (name) } { "All " (total) } } }
        }
        section #readings data-live { (plots(&view, site, health.as_ref(), &stretch, &path)?) }
        #health data-live {
            @if let Some(health) = &health { (equipment(&view, health)) }
            @if !notices.is_empty() {
                section {
                    h2 { "Notices" }
                    ul.notes { @for notice in &notices {
                        li { small { (view.time(notice.time)) @if let Some(node) = &notice.node { " · " (node) } } p { (notice.text) } }
                    } }
                }
            }
        }
    };
    view.page(&name, body)
}

fn mute_form(view: &View, site: &Site) -> Markup {
    html! {
        form.inline method="post" action={ "/sites/" (site.name) "/mute" } {
            @if let Some(until) = site.muted_until.filter(|_| site.is_muted(view.now)) {
                span { "Nobody is notified until " (view.time(until)) }
                button.plain name="for" value="0 s" { "Unmute" }
            } @else {
                select name="for" aria-label="How long to mute" { @for length in MUTES { option { (length) } } }
                button.plain { "Mute" }
            }
        }
    }
}

fn plots(
    view: &View,
    site: &Site,
    health: Option<&Health>,
    stretch: &Stretch,
    path: &str,
) -> Answer<Markup> {
    let (name, node) = stretch.node(view, &site.name)?;
    let mut times = stretch.times(&node, view.now)?;
    let points = overview(&node, &times, site.patience(&view.shared.rules.watch))?;
    if let Some(first) = points.first().filter(|_| !stretch.is_given()) {
        times.start = first.time_ms;
    }
    let from = timestamp(times.start).checked_sub(LONGEST_BAND).ok();
    let near = Filter {
        site: Some(site.name.clone()),
        from,
        to: Some(timestamp(times.end)),
        ..Filter::default()
    };
    let mut incidents = near.list(&view.db, 0, MOST_BANDS)?;
    incidents.retain(|incident| incident.facts.node.as_ref() == Some(&name));
    let channels = (0..node.channels.len()).collect();
    let plots = Plots {
        times: times.clone(),
        names: &node.channels,
        channels,
        points: &points,
        baseline: None,
        incidents: &incidents,
    };

    let mut nodes = readings::nodes(&view.db, &site.name)?;
    let is_by_lorawan_alone = nodes.is_empty() && health.is_none() && site.last_contact.is_some();
    nodes.push(GATEWAY_NODE.into());
    let shown = stretch_of(Some(&name), times.clone());
    let last = |hours| Stretch {
        node: Some(name.clone()),
        last: Some(Span(Duration::from_hours(hours))),
        ..Stretch::default()
    };
    Ok(html! {
        h2 { "Readings" @if node.is_simulated() { " " span.tag { "simulated" } } }
        nav.tabs { @for other in &nodes {
            a href={ (link(path, &Stretch { node: Some(other.clone()), ..stretch.clone() })) "#readings" } aria-current=[(*other == name).then_some("page")] {
                @if other == GATEWAY_NODE { "The gateway" } @else { (other) }
            }
        } }
        @if is_by_lorawan_alone { p.quiet { "LoRaWAN carries no samples, so there are only the gateway's own figures." } }
        p.links {
            @for (length, hours) in LENGTHS { a href={ (link(path, &last(hours))) "#readings" } { (length) } }
            (moves(path, Some(&name), &times))
        }
        (plots.draw(view))
        @if name != GATEWAY_NODE {
            (legend(false))
            p.links {
                span.quiet { "Drag across a plot to zoom." }
                a href=(link(&format!("{path}/minutes.csv"), &shown)) { "Minutes as CSV" }
                a href=(link(&format!("{path}/samples.csv"), &shown)) { "Samples as CSV" }
            }
        }
    })
}

fn equipment(view: &View, health: &Health) -> Markup {
    let or_none = |text: &Option<String>| text.clone().unwrap_or(NONE.into());
    let problems = [&health.store.problem, &health.config.problem];
    html! {
        section {
            h2 { "Equipment" }
            p.quiet { "As reported " (view.time(health.time)) ", by spillwatch-gateway " (health.version) "." }
            @for problem in problems.into_iter().flatten() { p.warning { (problem) } }
            table.cards {
                thead { tr { @for name in ["Node", "State", "Samples", "Firmware", "Model"] { th { (name) } } } }
                tbody { @for node in &health.nodes { tr {
                    th scope="row" { (node.name) @if node.simulated { " " span.tag { "simulated" } } }
                    td data-column="State" .flaw[node.problem.is_some()] { (or_none(&node.problem.clone().or(node.condition.clone()))) }
                    td data-column="Samples" { (node.samples) @if node.lost > 0 { " " small { (node.lost) " lost" } } }
                    td data-column="Firmware" { (or_none(&node.firmware)) }
                    td data-column="Model" .flaw[node.model_refused.is_some()] { (or_none(&node.model_refused.clone().or(node.model.clone()))) }
                } } }
            }
            ul { @for link in &health.links {
                li {
                    b { (link.name) } ": " (link.problem.as_deref().unwrap_or(if link.up { "up" } else { "off" }))
                    @if let Some(detail) = &link.detail { ". " span.quiet { (detail) } }
                }
            } }
        }
    }
}
