//! The pages. They work with no script, which only keeps each part marked `data-live` fresh and lets plots be dragged.

mod fleet;
mod incident;
mod incidents;
mod plots;
mod site;
mod state;

use axum::response::Html;
use jiff::Timestamp;
use maud::{DOCTYPE, Markup, html};

pub use fleet::fleet;
pub use incident::{amend, incident};
pub use incidents::incidents;
pub use site::{mute, site};

use super::answer::{Answer, View};
use crate::notice::ago;
use crate::store::find::{Filter, Only};

type Page = Answer<Html<String>>;

/// Rows in one page of a list.
const ROWS: usize = 50;

pub fn failure(text: &str) -> Html<String> {
    frame("Sorry", html! {}, html! { h1 { "That did not work" } p.warning { (text) } })
}

impl View {
    fn page(&self, title: &str, body: Markup) -> Page {
        let waiting = Filter::only(Only::Attention).count(&self.db)?;
        let title = if waiting > 0 { format!("({waiting}) {title}") } else { title.into() };
        let status = html! {
            @if waiting > 0 { a.tag.red href="/incidents?only=attention" { (waiting) " to acknowledge" } }
        };
        let body = html! {
            #troubles data-live { @for trouble in self.shared.troubles() { p.warning { (trouble) } } }
            (body)
            footer.quiet {
                "Times are in " (self.shared.zone.iana_name().unwrap_or("the station's time zone")) "."
                @if let Some(name) = &self.person { " You are " (name) "." }
            }
        };
        Ok(frame(&title, status, body))
    }

    fn time(&self, time: Timestamp) -> Markup {
        html! { time datetime=(format!("{time:.0}")) { (self.local(time)) } }
    }

    fn ago(&self, time: Timestamp) -> Markup {
        html! { time datetime=(format!("{time:.0}")) title=(self.local(time)) { (ago(time, self.now)) } }
    }

    fn local(&self, time: Timestamp) -> String {
        time.to_zoned_datetime(self.shared.zone.clone()).strftime("%Y-%m-%d %H:%M:%S").to_string()
    }
}

fn frame(title: &str, status: Markup, body: Markup) -> Html<String> {
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (title) " · spillwatch" }
                link rel="icon" href="/icon.svg";
                link rel="stylesheet" href="/base.css";
                link rel="stylesheet" href="/station.css";
                script src="/station.js" type="module" {}
            }
            body {
                nav.top {
                    a.brand href="/" { "spillwatch" }
                    a href="/" { "Fleet" }
                    a href="/incidents" { "Incidents" }
                    span #status data-live { (status) }
                }
                p #offline .warning hidden role="alert" { "The station does not answer, so this page is out of date." }
                main { (body) }
            }
        }
    };
    Html(page.into_string())
}

/// `link` gives the address of the page that skips so many rows.
fn pager(skip: usize, total: usize, link: impl Fn(usize) -> String) -> Markup {
    html! {
        @if total > ROWS || skip > 0 {
            p.links {
                span.quiet { (total.min(skip + 1)) " to " (total.min(skip + ROWS)) " of " (total) }
                @if skip > 0 { a href=(link(skip.saturating_sub(ROWS))) { "Previous" } }
                @if skip + ROWS < total { a href=(link(skip + ROWS)) { "Next" } }
            }
        }
    }
}
