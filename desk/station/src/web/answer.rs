//! What every request goes through: a view of the database, a worker thread, and the form of an error.

use std::hash::{DefaultHasher, Hasher};
use std::sync::Arc;

use axum::Json;
use axum::body::{Body, to_bytes};
use axum::extract::{FromRequestParts, Request};
use axum::http::header::{CONTENT_LENGTH, CONTENT_TYPE, ETAG, IF_NONE_MATCH};
use axum::http::request::Parts;
use axum::http::{HeaderValue, StatusCode};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use jiff::Timestamp;
use rusqlite::Connection;
use serde_json::json;

use super::guard::Person;
use super::pages;
use crate::incident::Incident;
use crate::ledger::Refusal;
use crate::notice::Report;
use crate::shared::Shared;
use crate::site::Site;
use crate::store::{self, find};

const HEADERS: [(&str, &str); 4] = [
    (
        "content-security-policy",
        "default-src 'self'; style-src 'self' 'unsafe-inline'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'",
    ),
    ("x-content-type-options", "nosniff"),
    ("referrer-policy", "same-origin"),
    ("cache-control", "private, no-cache"),
];

pub type Answer<T = Response> = Result<T, Failure>;

pub struct Failure(anyhow::Error);

/// The database as it is at one instant.
pub struct View {
    pub db: Connection,
    pub now: Timestamp,
    pub person: Option<String>,
    pub shared: Arc<Shared>,
}

impl FromRequestParts<Arc<Shared>> for View {
    type Rejection = Failure;

    async fn from_request_parts(parts: &mut Parts, shared: &Arc<Shared>) -> Answer<Self> {
        let db = store::open_to_read(&shared.path)?;
        db.execute_batch("BEGIN")?;
        let person = parts.extensions.get().and_then(|Person(name)| name.clone());
        Ok(Self { db, now: Timestamp::now(), person, shared: shared.clone() })
    }
}

impl View {
    pub fn site(&self, name: &str) -> Answer<Site> {
        Ok(find::site(&self.db, name)?.ok_or_else(|| Refusal::no_site(name))?)
    }

    pub fn incident(&self, number: i64) -> Answer<Incident> {
        Ok(find::incident(&self.db, number)?.ok_or(Refusal::no_incident(number))?)
    }

    pub fn report(&self, incident: Incident) -> Answer<Report> {
        let site = find::site_of(&self.db, &incident)?;
        Ok(Report::of(incident, site.as_ref(), &self.shared.rules.url))
    }
}

impl<E: Into<anyhow::Error>> From<E> for Failure {
    fn from(error: E) -> Self {
        Self(error.into())
    }
}

impl IntoResponse for Failure {
    fn into_response(self) -> Response {
        let status = match self.0.downcast_ref() {
            Some(Refusal::Missing(_)) => StatusCode::NOT_FOUND,
            Some(Refusal::Invalid(_)) => StatusCode::BAD_REQUEST,
            None => {
                tracing::warn!("A request has failed: {:#}", self.0);
                StatusCode::INTERNAL_SERVER_ERROR
            }
        };
        (status, format!("{:#}", self.0)).into_response()
    }
}

/// Handlers wait for SQLite, so they must not run where connections are served.
pub async fn on_a_worker(request: Request, next: Next) -> Answer {
    let runtime = tokio::runtime::Handle::current();
    Ok(tokio::task::spawn_blocking(move || runtime.block_on(next.run(request))).await?)
}

/// Gives an error the form that its asker reads, and spares a live page what it already has.
pub async fn finish(request: Request, next: Next) -> Answer {
    let is_api = request.uri().path().starts_with("/api/");
    let known = request.headers().get(IF_NONE_MATCH).cloned();
    let (mut head, body) = next.run(request).await.into_parts();
    let bytes = to_bytes(body, usize::MAX).await?;
    let mut response = if head.status.is_client_error() || head.status.is_server_error() {
        let text = String::from_utf8_lossy(&bytes);
        let text = if text.is_empty() {
            head.status.canonical_reason().unwrap_or_default()
        } else {
            &text
        };
        head.headers.remove(CONTENT_TYPE);
        head.headers.remove(CONTENT_LENGTH);
        match is_api {
            true => (head, Json(json!({ "error": text }))).into_response(),
            false => (head, pages::failure(text)).into_response(),
        }
    } else {
        let mut hasher = DefaultHasher::new();
        hasher.write(&bytes);
        let tag = HeaderValue::try_from(format!("\"{:x}\"", hasher.finish()))?;
        head.headers.insert(ETAG, tag.clone());
        match head.status == StatusCode::OK && known == Some(tag.clone()) {
            true => (StatusCode::NOT_MODIFIED, [(ETAG, tag)]).into_response(),
            false => Response::from_parts(head, Body::from(bytes)),
        }
    };
    for (name, value) in HEADERS {
        response.headers_mut().insert(name, HeaderValue::from_static(value));
    }
    Ok(response)
}
