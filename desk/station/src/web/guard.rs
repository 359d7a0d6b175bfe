//! Who may ask: a login if any is configured, and never another site's page.

use std::sync::Arc;

use anyhow::{Result, ensure};
use axum::extract::{Request, State};
use axum::http::header::{AUTHORIZATION, HOST, ORIGIN, WWW_AUTHENTICATE};
use axum::http::uri::Authority;
use axum::http::{HeaderMap, StatusCode};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use base64::prelude::*;
use ring::digest::{Digest, SHA256, digest};
use subtle::ConstantTimeEq;

use crate::config::{Web, is_loopback_host};

/// Nothing limits the tries, so a password must be too long to guess.
const SHORTEST_PASSWORD: usize = 12;

/// Each name, with the digest of `name:password`.
pub struct Logins(Vec<(String, Digest)>);

/// Who asks, if logins are in use.
#[derive(Clone)]
pub struct Person(pub Option<String>);

impl Logins {
    pub fn read(web: &Web) -> Result<Self> {
        let mut logins = Vec::new();
        for (name, password) in &web.logins {
            let key = format!("web.logins.{name}");
            let password = password.reveal(&key)?;
            let is_long = password.chars().count() >= SHORTEST_PASSWORD;
            ensure!(is_long, "{key}: a password has {SHORTEST_PASSWORD} characters or more");
            logins.push((name.clone(), digest(&SHA256, format!("{name}:{password}").as_bytes())));
        }
        Ok(Self(logins))
    }

    fn name_of(&self, headers: &HeaderMap) -> Option<String> {
        let (scheme, login) = headers.get(AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
        let login =
            BASE64_STANDARD.decode(login).ok().filter(|_| scheme.eq_ignore_ascii_case("basic"))?;
        let given = digest(&SHA256, &login);
        let is_it = |(_, known): &&(String, Digest)| known.as_ref().ct_eq(given.as_ref()).into();
        self.0.iter().find(is_it).map(|(name, _)| name.clone())
    }
}

pub async fn admit(
    State(logins): State<Arc<Logins>>,
    mut request: Request,
    next: Next,
) -> Response {
    let (headers, person) = (request.headers(), logins.name_of(request.headers()));
    let header = |name: &str| headers.get(name).map(|value| value.to_str().unwrap_or_default());
    let host = request.uri().authority().map(Authority::as_str).or(header(HOST.as_str()));

    if logins.0.is_empty() {
        // Any other name means a proxy, or a page elsewhere that has pointed its own name at this machine.
        let is_local =
            |host: &str| host.parse::<Authority>().is_ok_and(|it| is_loopback_host(it.host()));
        let is_forwarded = header("forwarded").or(header("x-forwarded-for")).is_some();
        if is_forwarded || !host.is_none_or(is_local) {
            let why = "with no login under [web.logins], the station answers only on localhost";
            return (StatusCode::FORBIDDEN, why).into_response();
        }
    } else if person.is_none() {
        let challenge = [(WWW_AUTHENTICATE, "Basic realm=\"spillwatch\", charset=\"UTF-8\"")];
        return (StatusCode::UNAUTHORIZED, challenge, "this needs a name and password")
            .into_response();
    }

    // Browsers send one of the two with every change, and no page can forge them. Other programs send neither.
    let is_own = match (header("sec-fetch-site"), header(ORIGIN.as_str())) {
        (Some(site), _) => site == "same-origin",
        (None, Some(origin)) => origin.split_once("://").is_some_and(|(_, its)| Some(its) == host),
        (None, None) => true,
    };
    if !is_own && !request.method().is_safe() {
        return (StatusCode::FORBIDDEN, "another site's page cannot change anything here")
            .into_response();
    }
    request.extensions_mut().insert(Person(person));
    next.run(request).await
}
