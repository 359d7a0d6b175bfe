//! One serial port. The gateway's own loop polls it, since most of what a sample costs is the waking.

use std::fs::File;
use std::io::{self, Write};
use std::mem::MaybeUninit;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::pin::Pin;
use std::task::{Context, Poll, ready};
use std::time::Duration;

use nix::fcntl::OFlag;
use nix::sys::termios::{self, ControlFlags, SetArg};
use spillwatch_engine::Event;
use tokio::io::{AsyncRead, ReadBuf};
use tokio::net::unix::pipe;
use tokio_serial::SerialPort;

const RESET_PULSE: Duration = Duration::from_millis(100);

/// The port closes when this is dropped.
pub struct Port {
    path: PathBuf,
    line: Option<Line>,
    /// That it has opened, or why not.
    news: Option<io::Result<()>>,
}

struct Line {
    /// Unlike a `SerialStream`, it does not ask again after a short read.
    reader: pipe::Receiver,
    writer: File,
    control: Box<dyn SerialPort>,
}

impl Port {
    pub fn open(path: PathBuf, baud: u32) -> Self {
        match Line::open(&path, baud) {
            Ok(line) => Self { path, line: Some(line), news: Some(Ok(())) },
            Err(error) => Self { path, line: None, news: Some(Err(error)) },
        }
    }

    pub fn poll_event(&mut self, port: usize, context: &mut Context<'_>) -> Poll<Event> {
        let event = match (self.news.take(), &mut self.line) {
            (Some(opened), _) => opened.map(|()| Event::PortOpened { port }),
            (None, Some(line)) => {
                ready!(line.poll_read(context)).map(|bytes| Event::Bytes { port, bytes })
            }
            (None, None) => return Poll::Pending,
        };
        Poll::Ready(event.unwrap_or_else(|error| {
            self.line = None;
            Event::PortClosed { port, reason: format!("{}: {error}", self.path.display()) }
        }))
    }

    /// What does not fit is lost like any bytes on a bad line, and the engine asks again.
    pub fn write(&self, bytes: &[u8]) {
        self.line.iter().for_each(|line| drop((&line.writer).write(bytes)));
    }

    /// With DTR released the boot pin stays high, so the board starts its firmware and not its loader. A plain UART or a
    /// pseudo-terminal has no such lines.
    pub fn reset_board(&self) {
        let Some(Ok(mut control)) = self.line.as_ref().map(|line| line.control.try_clone()) else {
            return;
        };
        tokio::spawn(async move {
            control.write_data_terminal_ready(false)?;
            control.write_request_to_send(true)?;
            tokio::time::sleep(RESET_PULSE).await;
            control.write_request_to_send(false)
        });
    }
}

impl Line {
    /// Leaves DTR and RTS alone, now and at closing: on an ESP board they drive reset, which would erase the backlog.
    fn open(path: &Path, baud: u32) -> io::Result<Self> {
        let flags = OFlag::O_NOCTTY | OFlag::O_NONBLOCK;
        let terminal =
            File::options().read(true).write(true).custom_flags(flags.bits()).open(path)?;
        let mut settings = termios::tcgetattr(&terminal)?;
        settings.control_flags.remove(ControlFlags::HUPCL);
        termios::tcsetattr(&terminal, SetArg::TCSANOW, &settings)?;
        let control =
            tokio_serial::new(path.to_string_lossy(), baud).preserve_dtr_on_open().open()?;
        Ok(Self {
            reader: pipe::Receiver::from_file_unchecked(terminal.try_clone()?)?,
            writer: terminal,
            control,
        })
    }

    fn poll_read(&mut self, context: &mut Context<'_>) -> Poll<io::Result<Vec<u8>>> {
        let mut room = [MaybeUninit::uninit(); 2048];
        let mut buffer = ReadBuf::uninit(&mut room);
        ready!(Pin::new(&mut self.reader).poll_read(context, &mut buffer))?;
        // An unplugged adapter reads as empty for ever.
        Poll::Ready(if buffer.filled().is_empty() {
            Err(io::Error::other("unplugged"))
        } else {
            Ok(buffer.filled().to_vec())
        })
    }
}
