//! A device's end of a pseudo-terminal, made to behave like a serial line.
//!
//! Left alone, a pseudo-terminal keeps unread bytes for its next opener, and stays exclusive after
//! the process that made it so has been killed. So the line holds the far end open itself, to
//! undo both, and learns from inotify who else has it open.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read, Write};
use std::os::fd::AsFd;
use std::os::unix::fs::{OpenOptionsExt, symlink};
use std::path::{Path, PathBuf};

use nix::fcntl::OFlag;
use nix::poll::{PollFd, PollFlags};
use nix::pty::{self, PtyMaster};
use nix::sys::inotify::{AddWatchFlags, InitFlags, Inotify};
use nix::sys::termios::{self, FlushArg, SetArg};

pub(crate) struct Line {
    near: PtyMaster,
    far: File,
    device: PathBuf,
    link: PathBuf,
    visits: Inotify,
    openers: u32,
    /// The rest of a frame that the terminal had no room for.
    unsent: Vec<u8>,
}

impl Line {
    pub fn open(link: &Path) -> io::Result<Self> {
        let flags = OFlag::O_RDWR | OFlag::O_NOCTTY | OFlag::O_NONBLOCK | OFlag::O_CLOEXEC;
        let near = pty::posix_openpt(flags)?;
        pty::grantpt(&near)?;
        pty::unlockpt(&near)?;
        let device = PathBuf::from(pty::ptsname_r(&near)?);
        let far = File::options().read(true).custom_flags(OFlag::O_NOCTTY.bits()).open(&device)?;
        let mut mode = termios::tcgetattr(&far)?;
        termios::cfmakeraw(&mut mode);
        termios::tcsetattr(&far, SetArg::TCSANOW, &mode)?;
        let visits = Inotify::init(InitFlags::IN_NONBLOCK | InitFlags::IN_CLOEXEC)?;
        // inotify merges like events in a row. The folder's copy of each keeps two opens apart.
        for path in device.ancestors().take(2) {
            visits.add_watch(path, AddWatchFlags::IN_OPEN | AddWatchFlags::IN_CLOSE)?;
        }
        if link.is_symlink() {
            fs::remove_file(link)?;
        }
        symlink(&device, link)?;
        Ok(Self { near, far, device, link: link.into(), visits, openers: 0, unsent: Vec::new() })
    }

    /// What to wait on before calling `receive` and `send` again.
    pub fn interests(&self) -> [PollFd<'_>; 2] {
        let mut near = PollFlags::POLLIN;
        near.set(PollFlags::POLLOUT, !self.unsent.is_empty());
        [PollFd::new(self.near.as_fd(), near), PollFd::new(self.visits.as_fd(), PollFlags::POLLIN)]
    }

    pub fn receive<'a>(&mut self, buffer: &'a mut [u8]) -> io::Result<&'a [u8]> {
        let count = or_nothing(self.near.read(buffer))?;
        // After the read, so that whoever wrote those bytes is known to be there for the answer.
        let visits = or_nothing(self.visits.read_events().map_err(io::Error::from))?;
        for visit in visits.iter().filter(|visit| visit.name.as_deref() == self.device.file_name())
        {
            if visit.mask.contains(AddWatchFlags::IN_OPEN) {
                self.openers += 1;
            } else {
                self.openers = self.openers.saturating_sub(1);
            }
            if self.openers == 0 {
                self.unsent.clear();
                termios::tcflush(&self.far, FlushArg::TCIFLUSH)?;
            }
        }
        rustix::termios::ioctl_tiocnxcl(&self.far)?;
        Ok(&buffer[..count])
    }

    /// Sends frames for as long as the line has room. With nobody at the far end, they are lost.
    pub fn send(&mut self, mut frames: impl Iterator<Item = impl AsRef<[u8]>>) -> io::Result<()> {
        if self.openers == 0 {
            frames.for_each(drop);
            return Ok(());
        }
        loop {
            if self.unsent.is_empty() {
                let Some(frame) = frames.next() else { return Ok(()) };
                self.unsent.extend(frame.as_ref());
            }
            match or_nothing(self.near.write(&self.unsent))? {
                0 => return Ok(()),
                sent => drop(self.unsent.drain(..sent)),
            }
        }
    }
}

impl Drop for Line {
    fn drop(&mut self) {
        // A later node may have taken the name over.
        if fs::read_link(&self.link).is_ok_and(|target| target == self.device) {
            let _ = fs::remove_file(&self.link);
        }
    }
}

pub(crate) fn or_nothing<T: Default>(result: io::Result<T>) -> io::Result<T> {
    match result {
        Err(error) if error.kind() == ErrorKind::WouldBlock => Ok(T::default()),
        other => other,
    }
}
