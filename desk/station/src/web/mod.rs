//! The pages, the API, the downloads and the metrics.

mod answer;
mod api;
mod csv;
mod guard;
mod metrics;
mod pages;
mod query;

use std::net::TcpListener;
use std::sync::Arc;

use anyhow::{Context, Result};
use axum::Router;
use axum::extract::DefaultBodyLimit;
use axum::http::header::CONTENT_TYPE;
use axum::middleware::{from_fn, from_fn_with_state};
use axum::routing::{get, post};
use axum_server::tls_rustls::RustlsConfig;
use tokio::runtime::Runtime;

use crate::config::Web;
use crate::shared::Shared;
use guard::Logins;

/// So many requests are worked on at once, and the rest wait.
const WORKERS: usize = 16;
const LARGEST_BODY: usize = 64 << 10;

pub struct Server {
    /// Of the first page, with no stroke at its end.
    pub url: String,
    listener: TcpListener,
    logins: Logins,
    tls: Option<RustlsConfig>,
    runtime: Runtime,
}

impl Server {
    pub fn bind(web: &Web) -> Result<Self> {
        let logins = Logins::read(web)?;
        let runtime = tokio::runtime::Builder::new_current_thread()
            .max_blocking_threads(WORKERS)
            .enable_all()
            .build()?;
        let files = web.certificate_file.as_ref().zip(web.key_file.as_ref());
        let tls =
            files.map(|(chain, key)| runtime.block_on(RustlsConfig::from_pem_file(chain, key)));
        let tls = tls.transpose().context("web: certificate_file and key_file cannot be used")?;
        let listener = TcpListener::bind(web.listen)
            .with_context(|| format!("web.listen: cannot listen on {}", web.listen))?;
        listener.set_nonblocking(true)?;
        let (scheme, address) =
            (if tls.is_some() { "https" } else { "http" }, listener.local_addr()?);
        let url = match &web.url {
            Some(url) => url.trim().trim_end_matches('/').into(),
            None if address.ip().is_unspecified() => {
                format!("{scheme}://{}:{}", nix::unistd::gethostname()?.display(), address.port())
            }
            None => format!("{scheme}://{address}"),
        };
        Ok(Self { url, listener, logins, tls, runtime })
    }

    pub fn run(self, shared: Arc<Shared>) {
        let service = router(shared, self.logins).into_make_service();
        let ended = self.runtime.block_on(async {
            match self.tls {
                Some(tls) => axum_server::from_tcp_rustls(self.listener, tls)?.serve(service).await,
                None => axum_server::from_tcp(self.listener)?.serve(service).await,
            }
        });
        tracing::error!("The web server has ended: {ended:?}");
    }
}

fn router(shared: Arc<Shared>, logins: Logins) -> Router {
    let file =
        |kind: &'static str, text: &'static str| get(async move || ([(CONTENT_TYPE, kind)], text));
    Router::new()
        .route("/", get(pages::fleet))
        .route("/sites/{site}", get(pages::site))
        .route("/sites/{site}/mute", post(pages::mute))
        .route("/sites/{site}/samples.csv", get(csv::samples))
        .route("/sites/{site}/minutes.csv", get(csv::minutes))
        .route("/sites.csv", get(csv::sites))
        .route("/incidents", get(pages::incidents))
        .route("/incidents.csv", get(csv::incidents))
        .route("/incidents/{number}", get(pages::incident).post(pages::amend))
        .route("/incidents/{number}/samples.csv", get(csv::around))
        .route("/incidents/{number}/run.csv", get(csv::run))
        .route("/api/status", get(api::status))
        .route("/api/sites", get(api::sites))
        .route("/api/sites/{site}", get(api::site))
        .route("/api/sites/{site}/readings", get(api::readings))
        .route("/api/sites/{site}/mute", post(api::mute))
        .route("/api/incidents", get(api::incidents))
        .route("/api/incidents/{number}", get(api::incident).post(api::amend))
        .route("/metrics", get(metrics::metrics))
        .route("/base.css", file("text/css", spillwatch_drawing::STYLE))
        .route("/station.css", file("text/css", include_str!("station.css")))
        .route("/station.js", file("text/javascript", include_str!("station.js")))
        .route("/icon.svg", file("image/svg+xml", include_str!("icon.svg")))
        .layer(DefaultBodyLimit::max(LARGEST_BODY))
        .layer(from_fn(answer::on_a_worker))
        .layer(from_fn_with_state(Arc::new(logins), guard::admit))
        .layer(from_fn(answer::finish))
        .with_state(shared)
}
