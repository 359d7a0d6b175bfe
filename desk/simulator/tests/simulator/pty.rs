use std::fs::{self, File};
use std::io::{Read, Write};
use std::os::fd::AsFd;
use std::os::unix::fs::{OpenOptionsExt, symlink};
use std::path::{Path, PathBuf};
use std::thread::sleep;
use std::time::{Duration, Instant};

use nix::fcntl::OFlag;
use nix::poll::{PollFd, PollFlags, poll};
use spillwatch_simulator::{Error, PtyNode, Source};
use spillwatch_wire::{Address, Channel, Channels, Deframer, Frame, Message};
use tempfile::TempDir;

const PERIOD_MS: u32 = 1600;
const FAST: f64 = 100_000.0;

/// Sample `n` reads `n` on all of ten channels.
struct Ramp {
    counts: [i16; 10],
    samples: i16,
    name: String,
}

impl Source for Ramp {
    fn channels(&self) -> Channels<'_> {
        Channels::from_array([Channel { name: &self.name, unit: "", scale: 0 }; 10])
    }

    fn period_ms(&self) -> u32 {
        PERIOD_MS
    }

    fn next_counts(&mut self) -> Option<&[i16]> {
        self.counts = self.counts.map(|count| count + 1);
        (self.counts[0] < self.samples).then_some(&self.counts)
    }
}

fn ramp(samples: i16) -> Box<Ramp> {
    Box::new(Ramp { counts: [-1; 10], samples, name: "level".into() })
}

fn start(samples: i16, speed: f64) -> (PtyNode, PathBuf, TempDir) {
    let folder = TempDir::new().unwrap();
    let link = folder.path().join("node");
    (PtyNode::start(ramp(samples), &link, 7, speed).unwrap(), link, folder)
}

#[track_caller]
fn eventually(mut done: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(20);
    while !done() {
        assert!(Instant::now() < deadline, "it never happened");
        sleep(Duration::from_millis(2));
    }
}

/// The gateway's end. It leaves the terminal's mode as it finds it.
struct Port(File, Deframer);

impl Port {
    fn open(link: &Path) -> std::io::Result<Self> {
        let no_control = OFlag::O_NOCTTY.bits();
        let file = File::options().read(true).write(true).custom_flags(no_control).open(link)?;
        Ok(Self(file, Deframer::default()))
    }

    fn send(&mut self, address: Address, message: Message<'_>) {
        self.0.write_all(&Frame { address, message }.encode().unwrap()).unwrap();
    }

    fn has_bytes_within(&self, milliseconds: u16) -> bool {
        poll(&mut [PollFd::new(self.0.as_fd(), PollFlags::POLLIN)], milliseconds).unwrap() == 1
    }

    fn next<T>(&mut self, take: impl FnOnce(Frame<'_>) -> T) -> T {
        loop {
            assert!(self.has_bytes_within(20_000), "the node is silent");
            let mut byte = [0];
            self.0.read_exact(&mut byte).unwrap();
            if let Some(frame) = self.1.next(&mut &byte[..]) {
                return take(frame.unwrap());
            }
        }
    }

    /// Fails if anything comes before the answer.
    fn greet(&mut self) -> Address {
        self.send(Address::default(), Message::Greet);
        self.next(|Frame { address, message }| match message {
            Message::Hello(hello) if hello.simulated && hello.capacity >= 4500 => address,
            other => panic!("{other:?}"),
        })
    }
}

#[test]
fn a_gateway_that_comes_late_finds_no_stale_bytes_and_gets_the_whole_backlog() {
    let (node, link, _folder) = start(4500, FAST);
    eventually(|| node.ended());
    assert_eq!((node.taken(), node.held()), (4500, 4500));

    let mut port = Port::open(&link).unwrap();
    let address = port.greet();
    assert_eq!(address.board, 7);
    port.send(address, Message::Resend { from: 0 });
    let mut got = Vec::new();
    while got.len() < 4500 {
        port.next(|frame| match frame.message {
            Message::Samples(run) => got.extend(run.iter().map(|s| (s.ticks, s.counts[9]))),
            Message::Status(_) => {}
            other => panic!("{other:?}"),
        });
    }
    let taken = (0..4500u16).map(|n| (u64::from(n) * u64::from(PERIOD_MS), n.cast_signed()));
    assert_eq!(got, taken.collect::<Vec<_>>());

    port.send(address, Message::Stored { before: 4500 });
    eventually(|| node.held() == 0);
}

#[test]
fn a_gateway_that_hangs_and_is_killed_stops_nothing_and_leaves_nothing_behind() {
    let (node, link, _folder) = start(12_000, FAST / 4.0);
    let hung = Port::open(&link).unwrap();
    rustix::termios::ioctl_tiocexcl(&hung.0).unwrap();
    eventually(|| node.ended());
    assert!(hung.has_bytes_within(0));
    drop(hung);

    // Exclusive mode does not bind the administrator, so this thread gives that power up.
    let mut powers = rustix::thread::capabilities(None).unwrap();
    powers.effective.remove(rustix::thread::CapabilitySet::SYS_ADMIN);
    rustix::thread::set_capabilities(None, powers).unwrap();
    eventually(|| Port::open(&link).is_ok_and(|port| !port.has_bytes_within(0)));
    Port::open(&link).unwrap().greet();
}

#[test]
fn a_node_keeps_to_its_speed() {
    let began = Instant::now();
    let (node, _link, _folder) = start(101, 1600.0);
    eventually(|| node.ended());
    assert!(began.elapsed() >= Duration::from_millis(100));
}

#[test]
fn a_sleeping_node_answers_and_stops_at_once_and_each_boot_has_a_new_number() {
    let boot = || {
        let (node, link, _folder) = start(9, 1e-6);
        eventually(|| node.taken() == 1);
        let boot = Port::open(&link).unwrap().greet().boot;
        drop(node);
        assert!(!link.is_symlink());
        boot
    };
    assert_ne!(boot(), boot());
}

#[test]
fn only_a_link_is_replaced() {
    let folder = TempDir::new().unwrap();
    let (file, link) = (folder.path().join("file"), folder.path().join("link"));
    fs::write(&file, "precious").unwrap();
    symlink(&file, &link).unwrap();
    assert!(matches!(PtyNode::start(ramp(1), &file, 1, 1.0), Err(Error::InTheWay(_))));
    let first = PtyNode::start(ramp(1), &link, 1, 1.0).unwrap();
    let second = PtyNode::start(ramp(1), &link, 2, 1.0).unwrap();
    drop(first);
    eventually(|| second.taken() == 1);
    assert_eq!(Port::open(&link).unwrap().greet().board, 2);
    assert_eq!(fs::read_to_string(&file).unwrap(), "precious");
}

#[test]
fn a_node_that_cannot_run_says_why_and_leaves_no_link() {
    let folder = TempDir::new().unwrap();
    let link = folder.path().join("node");
    for speed in [0.0, -1.0, f64::NAN, f64::INFINITY] {
        assert!(matches!(PtyNode::start(ramp(1), &link, 1, speed), Err(Error::Speed(_))));
    }
    let wordy = Box::new(Ramp { name: "n".repeat(200), ..*ramp(1) });
    assert!(matches!(PtyNode::start(wordy, &link, 1, 1.0), Err(Error::Hello(_))));
    assert!(!link.is_symlink());
}
