//! Progress on standard error. It is drawn only on a terminal, and cleared when it is dropped.

use std::io::{self, LineWriter, Write};
use std::time::Duration;

use indicatif::{HumanCount, ProgressBar, ProgressStyle};

const TICK: Duration = Duration::from_millis(120);
/// A shorter log is over before its progress could be read.
const ROWS_A_STEP: u64 = 1 << 15;

/// Shows that `work`, which cannot tell how far it is, goes on.
pub fn during<T>(what: &'static str, work: impl FnOnce() -> T) -> T {
    let spinner = styled("{spinner} {msg} {elapsed}").with_message(what);
    spinner.enable_steady_tick(TICK);
    work()
}

pub fn bar(what: &'static str) -> ProgressBar {
    let bar = styled("{spinner} {msg} {wide_bar} {percent}% {elapsed}").with_message(what);
    bar.set_length(u64::MAX);
    bar.enable_steady_tick(TICK);
    bar
}

/// Counts the rows of a log, for a command that prints while it reads.
pub struct Rows(ProgressBar);

impl Rows {
    pub fn new() -> Self {
        Rows(styled("{msg}"))
    }

    pub fn reach(&self, rows: u64, file: &str) {
        if rows.is_multiple_of(ROWS_A_STEP) {
            self.0.set_message(format!("{}: {} rows", plain(file), HumanCount(rows)));
        }
    }

    /// `out`, with the count taken off the screen while a line is written.
    pub fn beside<W: Write>(&self, out: W) -> impl Write {
        LineWriter::new(Beside { bar: &self.0, out })
    }
}

/// Text from a file must not steer the terminal.
pub fn plain(text: &str) -> String {
    text.replace(char::is_control, " ")
}

fn styled(template: &str) -> ProgressBar {
    let style = ProgressStyle::with_template(template).expect("the template is well formed");
    ProgressBar::no_length().with_style(style)
}

struct Beside<'a, W> {
    bar: &'a ProgressBar,
    out: W,
}

impl<W: Write> Write for Beside<'_, W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.bar.suspend(|| self.out.write(bytes))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}
