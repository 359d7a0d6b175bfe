//! The first page: what needs attention, and then every site, the worst first.

use axum::extract::Query;
use jiff::SignedDuration;
use maud::{Markup, html};
use serde::{Deserialize, Serialize};
use spillwatch_drawing::words::count;

use super::incidents::list;
use super::state::{FIGURES, figures};
use super::{Page, ROWS, pager};
use crate::store::find::{self, Filter, Only, Skipped};
use crate::web::answer::View;
use crate::web::api::SiteState;
use crate::web::query::link;

const INCIDENTS_SHOWN: usize = 10;

#[derive(Serialize, Deserialize)]
pub struct Search {
    find: Option<String>,
    skip: Option<u32>,
}

pub async fn fleet(view: View, Query(search): Query<Search>) -> Page {
    let attention = Filter::only(Only::Attention);
    let (waiting, first) =
        (attention.count(&view.db)?, attention.list(&view.db, 0, INCIDENTS_SHOWN)?);
    let skipped = find::skipped(&view.db, view.now - SignedDuration::from_hours(24))?;

    let mut sites = SiteState::all(&view)?;
    let (fleet, wanted) =
        (sites.len(), search.find.as_deref().unwrap_or_default().trim().to_lowercase());
    let has_it = |text: &String| text.to_lowercase().contains(&wanted);
    sites.retain(|it| has_it(&it.site.name) || it.site.address.as_ref().is_some_and(has_it));
    sites.sort_by_cached_key(|it| {
        // So that mh-9 comes before mh-10.
        let stem = it.site.name.trim_end_matches(|c: char| c.is_ascii_digit());
        (it.rank(), stem.to_lowercase(), it.site.name.len())
    });
    let skip = search.skip.unwrap_or(0) as usize;
    let page_from =
        |skip| link("/", &Search { find: search.find.clone(), skip: Some(skip as u32) });

    let body = html! {
        section #attention data-live {
            h1 { @if waiting == 0 { "Nothing needs attention" } @else { "Needs attention" } }
            (list(&view, &first, "/")?)
            @if waiting > first.len() { p { a href="/incidents?only=attention" { "All " (waiting) } } }
        }
        section {
            .heading {
                h2 #fleet-size data-live { (count(fleet, "site")) }
                form role="search" { input type="search" name="find" value=[&search.find] placeholder="Name or address" aria-label="Find a site"; }
            }
            #sites data-live {
                @if sites.is_empty() {
                    p.quiet { @if fleet == 0 { "No gateway has been heard yet." } @else { "No site has that in its name or address." } }
                } @else {
                    table.cards {
                        thead { tr { th { "Site" } @for name in FIGURES { th { (name) } } } }
                        tbody { @for state in sites.iter().skip(skip).take(ROWS) { (row(&view, state)) } }
                    }
                }
                (pager(skip, sites.len(), page_from))
            }
            p.links { a href="/sites.csv" { "Download as CSV" } }
        }
        #remarks data-live {
            @if !skipped.is_empty() { (skipped_messages(&view, &skipped)) }
            @if view.shared.rules.people.is_empty() {
                p.quiet { "No webhook or e-mail is configured, so nobody is notified beyond this page." }
            }
        }
    };
    view.page("Fleet", body)
}

fn row(view: &View, state: &SiteState) -> Markup {
    let site = &state.site;
    html! {
        tr {
            th scope="row" {
                a href={ "/sites/" (site.name) } { (site.name) } (state.tags(view))
                @if let Some(address) = &site.address { small { (address) } }
            }
            @for (name, figure) in FIGURES.iter().zip(figures(view, site)) { td data-column=(name) { (figure) } }
        }
    }
}

fn skipped_messages(view: &View, skipped: &[Skipped]) -> Markup {
    html! {
        section.warning {
            h2 { "Messages that could not be read" }
            ul { @for it in skipped.iter().take(INCIDENTS_SHOWN) {
                li { code { (it.topic) } ": " (it.reason) " " small { "(" (it.count) " in all, the last " (view.ago(it.time)) ")" } }
            } }
        }
    }
}
