//! A dead crystal may raise no flag, so the only proof that a clock runs is to see it tick.

use std::thread::sleep;
use std::time::Duration;

const GLANCE: Duration = Duration::from_millis(50);
/// A second and a half.
const GLANCES: usize = 30;

/// Waits until `seconds` has gone past `from`.
pub fn wait(from: i64, mut seconds: impl FnMut() -> Result<i64, String>) -> Result<(), String> {
    for _ in 0..GLANCES {
        if seconds()? > from {
            return Ok(());
        }
        sleep(GLANCE);
    }
    Err("the timer's clock stands still, so its alarm would never come".into())
}
