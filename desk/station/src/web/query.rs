//! What a page, a download and the API can be asked for, in the same words.

use std::ops::Range;
use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use spillwatch_daemon::{Span, parse_time};

use super::answer::{Answer, View};
use crate::ledger::Refusal;
use crate::readings::{self, GATEWAY, Node};
use crate::store::find::{Filter, Only};

const MINUTE_MS: i64 = 60_000;
const DAY_MS: i64 = 24 * 60 * MINUTE_MS;
/// The name by which a gateway's own figures are asked for. No node can have it.
pub const GATEWAY_NODE: &str = "_gateway";

/// Which incidents.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Selection {
    pub site: Option<String>,
    pub only: Option<Only>,
    pub group: Option<i64>,
    pub from: Option<String>,
    pub to: Option<String>,
    pub skip: Option<u32>,
    pub limit: Option<u32>,
}

/// Which readings.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Stretch {
    pub node: Option<String>,
    pub from: Option<String>,
    pub to: Option<String>,
    pub last: Option<Span>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Mute {
    #[serde(rename = "for")]
    pub length: Span,
}

impl Selection {
    pub fn filter(&self, view: &View) -> Answer<Filter> {
        self.site.iter().try_for_each(|name| view.site(name).map(drop))?;
        let (from, to) = (time("from", &self.from)?, time("to", &self.to)?);
        Ok(Filter { site: self.site.clone(), from, to, only: self.only, group: self.group })
    }
}

impl Stretch {
    /// The one that is named, or else the first.
    pub fn node<'a>(&self, view: &'a View, site: &str) -> Answer<(String, Node<'a>)> {
        let names = readings::nodes(&view.db, &view.site(site)?.name)?;
        let name = self.node.as_ref().or(names.first()).map_or(GATEWAY_NODE, |name| name);
        if name != GATEWAY_NODE && !names.iter().any(|known| known == name) {
            return Err(
                Refusal::Missing(format!("{site} has sent no readings of a node {name}")).into()
            );
        }
        let stored = if name == GATEWAY_NODE { GATEWAY } else { name };
        Ok((name.into(), Node::open(&view.db, site, stored)?))
    }

    pub fn is_given(&self) -> bool {
        self.from.is_some() || self.to.is_some() || self.last.is_some()
    }

    /// In milliseconds. Unless it is told otherwise, it ends now and lasts a day. A gateway's clock may be ahead, and one
    /// that has long been silent shows its last day.
    pub fn times(&self, node: &Node, now: Timestamp) -> Answer<Range<i64>> {
        let now_ms = now.as_millisecond();
        let is_old =
            node.latest_ms < now_ms - DAY_MS && !self.is_given() && !node.channels.is_empty();
        let end_ms = if is_old { node.latest_ms } else { node.latest_ms.max(now_ms) };
        let end_ms = (end_ms.div_euclid(MINUTE_MS) + 1) * MINUTE_MS;
        self.within(end_ms - DAY_MS..end_ms)
    }

    /// What is not given is taken from `usual`.
    pub fn within(&self, usual: Range<i64>) -> Answer<Range<i64>> {
        let ms = |time: Timestamp| time.as_millisecond();
        let end_ms = time("to", &self.to)?.map_or(usual.end, ms);
        let length_ms =
            self.last.map(|last| last.0.min(Duration::from_hours(1 << 20)).as_millis() as i64);
        let start_ms = time("from", &self.from)?.map(ms);
        let start_ms = start_ms.unwrap_or(end_ms - length_ms.unwrap_or(usual.end - usual.start));
        if start_ms >= end_ms {
            return Err(Refusal::Invalid("`from` must come before `to`".into()).into());
        }
        Ok(start_ms..end_ms)
    }
}

/// `path` with these as its query.
pub fn link(path: &str, query: &impl Serialize) -> String {
    match serde_urlencoded::to_string(query).unwrap_or_default() {
        query if query.is_empty() => path.into(),
        query => format!("{path}?{query}"),
    }
}

fn time(key: &str, text: &Option<String>) -> Result<Option<Timestamp>, Refusal> {
    let parse = |text: &str| {
        parse_time(text).map_err(|problem| Refusal::Invalid(format!("{key}: {problem}")))
    };
    text.as_deref().map(parse).transpose()
}
