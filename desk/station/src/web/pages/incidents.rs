//! Lists of incidents.

use axum::extract::Query;
use maud::{Markup, html};

use super::{Page, ROWS, pager};
use crate::incident::Incident;
use crate::notice::began_ago;
use crate::store::find::{self, Only};
use crate::web::answer::{Answer, View};
use crate::web::query::{Selection, link};

const CHOICES: [(Option<Only>, &str); 3] =
    [(None, "All"), (Some(Only::Attention), "To acknowledge"), (Some(Only::Open), "Going on")];

pub async fn incidents(view: View, Query(selection): Query<Selection>) -> Page {
    let (filter, skip) = (selection.filter(&view)?, selection.skip.unwrap_or(0) as usize);
    let (total, found) = (filter.count(&view.db)?, filter.list(&view.db, skip, ROWS)?);
    let from_top = Selection { skip: None, ..selection.clone() };
    let page_from =
        |skip| link("/incidents", &Selection { skip: Some(skip as u32), ..from_top.clone() });
    let body = html! {
        h1 {
            "Incidents"
            @if let Some(site) = &selection.site { " at " a href={ "/sites/" (site) } { (site) } }
            @if let Some(group) = selection.group { " in " a href={ "/incidents/" (group) } { "group " (group) } }
        }
        nav.tabs { @for (only, name) in CHOICES {
            a href=(link("/incidents", &Selection { only, ..from_top.clone() })) aria-current=[(only == selection.only).then_some("page")] { (name) }
        } }
        #list data-live {
            @if found.is_empty() { p.quiet { "There are none." } }
            (list(&view, &found, &link("/incidents", &selection))?)
            (pager(skip, total, page_from))
        }
        p.links { a href=(link("/incidents.csv", &from_top)) { "Download as CSV" } }
    };
    view.page("Incidents", body)
}

/// Its buttons lead `back` to the page that shows it.
pub fn list(view: &View, incidents: &[Incident], back: &str) -> Answer<Markup> {
    Ok(html! {
        ul.incidents { @for incident in incidents {
            @let site = find::site_of(&view.db, incident)?;
            li.(colour(incident)) {
                div {
                    a href={ "/incidents/" (incident.number) } { (incident.title()) }
                    p.quiet {
                        @match (site.and_then(|site| site.address), &incident.site) {
                            (Some(address), _) => { (address) " · " }
                            (None, None) => { @if let Some(detail) = &incident.facts.detail { (detail) " · " } }
                            _ => {}
                        }
                        @if let Some(node) = &incident.facts.node { (node) " · " }
                        span title=(view.local(incident.began)) { (began_ago(incident, view.now)) }
                        " · " @if incident.facts.is_open() { b { "going on" } } @else { "over" }
                    }
                }
                (standing(incident, back))
            }
        } }
    })
}

pub fn colour(incident: &Incident) -> &'static str {
    match incident.needs_attention() {
        true if incident.facts.is_of_the_water() => "red",
        true => "amber",
        false => "grey",
    }
}

/// The button to acknowledge it, or why there is none.
pub fn standing(incident: &Incident, back: &str) -> Markup {
    html! {
        @if incident.needs_attention() {
            form method="post" action=(link(&format!("/incidents/{}", incident.number), &[("back", back)])) {
                button name="acknowledge" value="true" { "Acknowledge" }
            }
        } @else if incident.acknowledged.is_some() {
            span.tag.green { "acknowledged" @if let Some(name) = &incident.acknowledged_by { " by " (name) } }
        } @else if let Some(group) = incident.group {
            a.tag.grey href={ "/incidents/" (group) } { "one of many" }
        }
    }
}
