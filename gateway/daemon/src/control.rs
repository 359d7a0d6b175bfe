//! The Unix socket on which the other commands reach the daemon: one line of JSON each way.

use std::fs::File;
use std::io::{self, BufRead, ErrorKind, Write};
use std::os::fd::AsRawFd;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, anyhow};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use spillwatch_messages::Id;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::{UnixListener, UnixStream};
use tokio::sync::{mpsc, oneshot};

const SOCKET: &str = "control.sock";
const LONGEST_REQUEST: u64 = 4096;
const PATIENCE: Duration = Duration::from_mins(1);

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Request {
    Health,
    /// Those in force, and where each came from.
    Settings,
    Reload {
        drop_pushed: bool,
    },
    /// Put every sample on disk, where `export` reads them.
    Flush,
    Incident(Id),
    Swap(crate::commands::Part),
    StartSelftest {
        delay: Option<Duration>,
    },
    SelftestReport,
    Maintenance {
        node: Option<String>,
        length: Duration,
    },
}

pub type Answer = serde_json::Value;
pub type Call = (Request, oneshot::Sender<Answer>);

/// The caller must hold the store's lock, which shows that a socket already there is stale.
pub async fn listen(data_dir: PathBuf, calls: mpsc::Sender<Call>) {
    let bind = || {
        std::fs::remove_file(data_dir.join(SOCKET))
            .or_else(|error| (error.kind() == ErrorKind::NotFound).then_some(()).ok_or(error))?;
        at_socket(&data_dir, UnixListener::bind)
    };
    let mut bound = bind().inspect_err(|error| {
        tracing::warn!("`status` cannot work until its socket can be made: {error}.")
    });
    loop {
        match &bound {
            Ok(listener) => match listener.accept().await {
                Ok((stream, _)) => drop(tokio::spawn(tokio::time::timeout(
                    PATIENCE,
                    answer(stream, calls.clone()),
                ))),
                Err(_) => tokio::time::sleep(Duration::from_secs(1)).await,
            },
            Err(_) => {
                tokio::time::sleep(PATIENCE).await;
                bound = bind();
            }
        }
    }
}

async fn answer(mut stream: UnixStream, calls: mpsc::Sender<Call>) -> anyhow::Result<()> {
    let mut line = String::new();
    BufReader::new((&mut stream).take(LONGEST_REQUEST)).read_line(&mut line).await?;
    let (reply, answer) = oneshot::channel();
    calls.send((serde_json::from_str(&line)?, reply)).await?;
    Ok(stream.write_all(format!("{}\n", answer.await?).as_bytes()).await?)
}

/// `None` if no daemon is running.
pub fn call<T: DeserializeOwned>(data_dir: &Path, request: &Request) -> anyhow::Result<Option<T>> {
    let mut stream = match at_socket(data_dir, std::os::unix::net::UnixStream::connect) {
        Err(error)
            if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::ConnectionRefused) =>
        {
            return Ok(None);
        }
        stream => stream.with_context(|| {
            format!("cannot reach the gateway at {}", data_dir.join(SOCKET).display())
        })?,
    };
    stream.set_read_timeout(Some(PATIENCE))?;
    let mut line = String::new();
    writeln!(stream, "{}", serde_json::to_string(request)?)
        .and_then(|()| io::BufReader::new(stream).read_line(&mut line))
        .map_err(|error| anyhow!("the gateway does not answer: {error}"))?;
    serde_json::from_str(&line).map(Some).context("the gateway does not answer")
}

pub fn call_running<T: DeserializeOwned>(data_dir: &Path, request: &Request) -> anyhow::Result<T> {
    call(data_dir, request)?.with_context(|| {
        format!(
            "no gateway is running on {}, or it cannot make its socket there",
            data_dir.display()
        )
    })
}

/// A socket's path may have only 107 bytes, so it is named through the open folder.
fn at_socket<T>(data_dir: &Path, reach: impl FnOnce(String) -> io::Result<T>) -> io::Result<T> {
    let folder = File::open(data_dir)?;
    reach(format!("/proc/self/fd/{}/{SOCKET}", folder.as_raw_fd()))
}
