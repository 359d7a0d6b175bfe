//! The JSON API. `docs/api.md` describes it.

use std::collections::HashMap;

use axum::Json;
use axum::extract::{Path, Query};
use jiff::Timestamp;
use serde::Serialize;
use spillwatch_messages::{Health, Notice, timestamp};

use super::answer::{Answer, View};
use super::query::{Mute, Selection, Stretch};
use crate::ledger::{Change, Refusal, Waiting, waiting};
use crate::merge::Arrival;
use crate::notice::Report;
use crate::readings::overview;
use crate::site::Site;
use crate::store::find::{self, Filter, Note, Only, Skipped};

const MOST_INCIDENTS: u32 = 1000;

#[derive(Serialize)]
pub struct Status {
    version: &'static str,
    pub troubles: Vec<String>,
    pub need_attention: usize,
    pub received: i64,
    pub skipped: i64,
    last_skipped: Vec<Skipped>,
    pub outbox: Vec<Waiting>,
}

#[derive(Serialize)]
pub struct SiteState {
    #[serde(flatten)]
    pub site: Site,
    /// The causes of its open incidents.
    pub open: Vec<String>,
}

#[derive(Serialize)]
pub struct WholeSite {
    #[serde(flatten)]
    state: SiteState,
    health: Option<Health>,
    notices: Vec<Notice>,
}

#[derive(Serialize)]
pub struct Incidents {
    total: usize,
    incidents: Vec<Report>,
}

#[derive(Serialize)]
pub struct WholeIncident {
    #[serde(flatten)]
    report: Report,
    arrivals: Vec<Arrival>,
    notes: Vec<Note>,
}

#[derive(Serialize)]
pub struct Readings {
    node: String,
    simulated: bool,
    channels: Vec<String>,
    points: Vec<Point>,
}

#[derive(Serialize)]
struct Point {
    time: Timestamp,
    after_gap: bool,
    min: Vec<f32>,
    max: Vec<f32>,
}

impl Status {
    pub fn of(view: &View) -> Answer<Self> {
        Ok(Self {
            version: env!("CARGO_PKG_VERSION"),
            troubles: view.shared.troubles(),
            need_attention: Filter::only(Only::Attention).count(&view.db)?,
            received: find::fact(&view.db, "received")?.unwrap_or(0),
            skipped: find::fact(&view.db, "skipped")?.unwrap_or(0),
            last_skipped: find::skipped(&view.db, Timestamp::UNIX_EPOCH)?,
            outbox: waiting(&view.db)?,
        })
    }
}

impl SiteState {
    pub fn all(view: &View) -> Answer<Vec<Self>> {
        let mut causes = find::open_causes(&view.db)?;
        Ok(find::sites(&view.db)?.into_iter().map(|site| Self::of(site, &mut causes)).collect())
    }

    pub fn one(view: &View, name: &str) -> Answer<Self> {
        Ok(Self::of(view.site(name)?, &mut find::open_causes(&view.db)?))
    }

    fn of(site: Site, causes: &mut HashMap<String, Vec<String>>) -> Self {
        Self { open: causes.remove(&site.name).unwrap_or_default(), site }
    }

    pub fn has(&self, cause: &str) -> bool {
        self.open.iter().any(|open| open == cause)
    }
}

pub async fn status(view: View) -> Answer<Json<Status>> {
    Status::of(&view).map(Json)
}

pub async fn sites(view: View) -> Answer<Json<Vec<SiteState>>> {
    SiteState::all(&view).map(Json)
}

pub async fn site(view: View, Path(name): Path<String>) -> Answer<Json<WholeSite>> {
    Ok(Json(WholeSite {
        state: SiteState::one(&view, &name)?,
        health: find::health(&view.db, &name)?,
        notices: find::gateway_notices(&view.db, &name, 100)?,
    }))
}

pub async fn mute(
    view: View,
    name: Path<String>,
    Json(mute): Json<Mute>,
) -> Answer<Json<WholeSite>> {
    view.shared.write(|ledger| ledger.mute(&name, mute.length.0))?;
    // The view has read nothing yet, so it sees the change.
    site(view, name).await
}

pub async fn readings(
    view: View,
    Path(site): Path<String>,
    Query(stretch): Query<Stretch>,
) -> Answer<Json<Readings>> {
    let (name, node) = stretch.node(&view, &site)?;
    let patience = view.site(&site)?.patience(&view.shared.rules.watch);
    let mut until_ms = i64::MAX;
    let points =
        overview(&node, &stretch.times(&node, view.now)?, patience)?.into_iter().map(|it| Point {
            time: timestamp(it.time_ms),
            after_gap: std::mem::replace(&mut until_ms, it.until_ms) < it.time_ms,
            min: it.least,
            max: it.greatest,
        });
    let (simulated, points) = (node.is_simulated(), points.collect());
    Ok(Json(Readings { node: name, simulated, channels: node.channels, points }))
}

pub async fn incidents(view: View, Query(selection): Query<Selection>) -> Answer<Json<Incidents>> {
    let (filter, limit) = (selection.filter(&view)?, selection.limit.unwrap_or(100));
    if limit > MOST_INCIDENTS {
        return Err(Refusal::Invalid(format!("limit: expected {MOST_INCIDENTS} at most")).into());
    }
    let found = filter.list(&view.db, selection.skip.unwrap_or(0) as usize, limit as usize)?;
    let incidents =
        found.into_iter().map(|incident| view.report(incident)).collect::<Answer<_>>()?;
    Ok(Json(Incidents { total: filter.count(&view.db)?, incidents }))
}

pub async fn incident(view: View, Path(number): Path<i64>) -> Answer<Json<WholeIncident>> {
    Ok(Json(WholeIncident {
        report: view.report(view.incident(number)?)?,
        arrivals: find::arrivals(&view.db, number)?,
        notes: find::notes(&view.db, number)?,
    }))
}

pub async fn amend(
    view: View,
    number: Path<i64>,
    Json(change): Json<Change>,
) -> Answer<Json<WholeIncident>> {
    view.shared.write(|ledger| ledger.amend(*number, change, view.person.clone()))?;
    incident(view, number).await
}
