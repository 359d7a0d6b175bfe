//! Commands and their replies, over one opening of the port.
//!
//! After an `Err`, a reply may still be on its way. Only [`At::greet`] makes the dialogue fit for use again.

use std::io;
use std::time::Duration;

use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader};
use tokio::time::{Instant, sleep, timeout};

use super::lines::{Heard, Lines, fields};
use crate::{Failure, Fault};

/// Abandons an SMS that the modem is waiting for.
pub const CANCEL: &str = "\x1b\r";
/// For a command that does not involve the network.
pub const PROMPTLY: Duration = Duration::from_secs(9);
/// For one that does.
pub const EVENTUALLY: Duration = Duration::from_mins(1);
/// Between two looks at something that is about to change.
pub const PAUSE: Duration = Duration::from_millis(250);
/// A SIM is busy for some seconds after it gets power or its PIN.
pub const SIM_START: Duration = Duration::from_secs(20);
const GREETING: Duration = Duration::from_secs(2);
/// Replies that were held up come in one burst, with gaps shorter than this.
const QUIET: Duration = Duration::from_millis(50);
const MOST_LINES: usize = 64;

pub trait Port: AsyncRead + AsyncWrite + Send + Unpin {}
impl<T: AsyncRead + AsyncWrite + Send + Unpin> Port for T {}

pub struct At {
    port: BufReader<Box<dyn Port>>,
    lines: Lines,
}

#[derive(Default)]
pub struct Reply {
    /// Those that bear the command's name, without it.
    lines: Vec<String>,
    /// The modem's own words in lower case, unless it said `OK`.
    pub refusal: Option<String>,
    /// The reply ended in `> `.
    pub prompted: bool,
}

impl At {
    pub fn new(port: impl Port + 'static) -> Self {
        Self { port: BufReader::new(Box::new(port)), lines: Lines::default() }
    }

    /// Whether the modem answers. If it does, it owes no reply to anything earlier.
    pub async fn greet(&mut self) -> Result<bool, Failure> {
        let catch_up = async {
            self.write(CANCEL).await?;
            self.write("AT\r").await?;
            self.hear("").await?;
            // That may have been a late reply. Nothing else asks this, and the modem answers in order.
            self.write("AT+CMEE?\r").await?;
            while self.hear("+CMEE").await?.lines.is_empty() {}
            while let Ok(heard) = timeout(QUIET, self.next()).await {
                heard?;
            }
            self.ask("ATE0").await?;
            self.ask("AT+CMEE=2").await.map(|_| true)
        };
        timeout(GREETING, catch_up).await.unwrap_or(Ok(false))
    }

    /// Sends a command once.
    pub async fn send(&mut self, command: &str, limit: Duration) -> Result<Reply, Failure> {
        self.exchange(&format!("{command}\r"), name(command), limit).await
    }

    /// Sends a command, and again for as long as the SIM is starting.
    pub async fn ask(&mut self, command: &str) -> Result<Reply, Failure> {
        let deadline = Instant::now() + SIM_START;
        loop {
            let reply = self.send(command, PROMPTLY).await?;
            if !reply.refused_as("busy") || Instant::now() >= deadline {
                return Ok(reply);
            }
            sleep(PAUSE).await;
        }
    }

    /// Like `ask`, for a command that nothing works without.
    pub async fn require(&mut self, command: &str) -> Result<(), Failure> {
        let refused = format!("the modem refuses AT{}", name(command));
        self.ask(command).await?.accepted(&refused)
    }

    /// Writes `text` as it is, and waits for the reply to the command called `name`.
    pub async fn exchange(
        &mut self,
        text: &str,
        name: &str,
        limit: Duration,
    ) -> Result<Reply, Failure> {
        let exchange = async {
            self.write(text).await?;
            self.hear(name).await
        };
        let silent = |_| Fault::Silent.because(format!("the modem does not answer AT{name}"));
        timeout(limit, exchange).await.map_err(silent)?
    }

    pub async fn write(&mut self, text: &str) -> Result<(), Failure> {
        self.port.write_all(text.as_bytes()).await.map_err(vanished)
    }

    async fn hear(&mut self, name: &str) -> Result<Reply, Failure> {
        let mut reply = Reply::default();
        loop {
            let line = match self.next().await? {
                Heard::Line(line) => line,
                Heard::Prompt if name == "+CMGS" => return Ok(Reply { prompted: true, ..reply }),
                Heard::Prompt => continue,
            };
            match line.split_once(':').unwrap_or((&line, "no reason given")) {
                ("OK", _) => return Ok(reply),
                ("ERROR" | "+CME ERROR" | "+CMS ERROR", words) => {
                    let words = words.trim().to_lowercase().replace("sim", "SIM");
                    return Ok(Reply { refusal: Some(words), ..Reply::default() });
                }
                (label, values) if label == name && reply.lines.len() < MOST_LINES => {
                    reply.lines.push(values.into());
                }
                // An echo, noise, or news that nobody asked for.
                _ => {}
            }
        }
    }

    async fn next(&mut self) -> Result<Heard, Failure> {
        loop {
            // An unplugged port reads as empty, which is an error here.
            let byte = self.port.read_u8().await.map_err(vanished)?;
            if let Some(heard) = self.lines.push(byte) {
                return Ok(heard);
            }
        }
    }
}

impl Reply {
    /// The fields of each line, newest first. Some lines may be unsolicited.
    pub fn rows(&self) -> impl Iterator<Item = Vec<&str>> {
        self.lines.iter().rev().map(|line| fields(line))
    }

    /// One field of the newest line.
    pub fn field(&self, index: usize) -> Option<&str> {
        self.rows().next()?.get(index).copied()
    }

    pub fn refused_as(&self, words: &str) -> bool {
        self.refusal.as_ref().is_some_and(|refusal| refusal.contains(words))
    }

    pub fn accepted(&self, otherwise: &str) -> Result<(), Failure> {
        match &self.refusal {
            Some(words) => Err(Fault::Network.because(format!("{otherwise} ({words})"))),
            None => Ok(()),
        }
    }
}

/// `+CPIN` for `AT+CPIN="1234"`: all that a reason may quote, since arguments can be secret.
fn name(command: &str) -> &str {
    command.trim_start_matches("AT").split(['=', '?']).next().unwrap_or_default()
}

fn vanished(_: io::Error) -> Failure {
    Fault::Silent.because("the modem's port has vanished")
}
