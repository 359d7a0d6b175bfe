//! One open serial port.

use std::fs::File;
use std::io;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use nix::fcntl::OFlag;
use nix::sys::termios::{self, ControlFlags, SetArg};
use spillwatch_engine::Event;
use tokio::io::AsyncReadExt;
use tokio::sync::mpsc;
use tokio_serial::{SerialPort, SerialStream};

const RESET_PULSE: Duration = Duration::from_millis(100);

pub enum Order {
    Write(Vec<u8>),
    Reset,
}

/// The port closes when this is dropped.
pub struct Port(mpsc::Sender<Order>);

impl Port {
    pub fn open(port: usize, path: PathBuf, baud: u32, events: mpsc::Sender<Event>) -> Self {
        let (orders, queue) = mpsc::channel(8);
        tokio::spawn(async move {
            if let Err(error) = serve(port, &path, baud, queue, &events).await {
                let _ = events
                    .send(Event::PortClosed {
                        port,
                        reason: format!("{}: {error}", path.display()),
                    })
                    .await;
            }
        });
        Self(orders)
    }

    /// An order that does not fit is lost like any bytes on a bad line, and the engine asks again.
    pub fn order(&self, order: Order) {
        let _ = self.0.try_send(order);
    }
}

async fn serve(
    port: usize,
    path: &Path,
    baud: u32,
    mut orders: mpsc::Receiver<Order>,
    events: &mpsc::Sender<Event>,
) -> io::Result<()> {
    let mut line = open(path, baud)?;
    let mut event = Some(Event::PortOpened { port });
    let mut buffer = [0; 2048];
    loop {
        if let Some(event) = event.take() {
            events.send(event).await.map_err(io::Error::other)?;
        }
        tokio::select! {
            biased;
            order = orders.recv() => match order {
                None => return Ok(()),
                Some(Order::Write(bytes)) => drop(line.try_write(&bytes)),
                // A plain UART or a pseudo-terminal has no modem lines.
                Some(Order::Reset) => drop(reset(&mut line).await),
            },
            count = line.read(&mut buffer) => match count? {
                // An unplugged adapter reads as empty for ever.
                0 => return Err(io::Error::other("unplugged")),
                count => event = Some(Event::Bytes { port, bytes: buffer[..count].to_vec() }),
            },
        }
    }
}

/// Leaves DTR and RTS alone, now and at closing: on an ESP board they drive reset, which would erase the backlog.
fn open(path: &Path, baud: u32) -> io::Result<SerialStream> {
    let flags = OFlag::O_NOCTTY | OFlag::O_NONBLOCK;
    let terminal = File::options().read(true).custom_flags(flags.bits()).open(path)?;
    let mut settings = termios::tcgetattr(&terminal)?;
    settings.control_flags.remove(ControlFlags::HUPCL);
    termios::tcsetattr(&terminal, SetArg::TCSANOW, &settings)?;
    Ok(SerialStream::open(&tokio_serial::new(path.to_string_lossy(), baud).preserve_dtr_on_open())?)
}

/// With DTR released the boot pin stays high, so the board starts its firmware and not its loader.
async fn reset(line: &mut SerialStream) -> tokio_serial::Result<()> {
    line.write_data_terminal_ready(false)?;
    line.write_request_to_send(true)?;
    tokio::time::sleep(RESET_PULSE).await;
    line.write_request_to_send(false)
}
