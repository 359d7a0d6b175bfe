//! A real-time clock that has a Linux driver.

use std::path::Path;

use super::tick;
use crate::sysfs;

const TIME: &str = "since_epoch";
const ALARM: &str = "wakealarm";

/// It needs nothing at a boot, but a wrong folder is better found now than when it is time to sleep.
pub fn started(folder: &Path) -> Result<(), String> {
    seconds(folder)?;
    if !folder.join(ALARM).exists() {
        return Err(format!("{} has no {ALARM}, so it cannot start the board", folder.display()));
    }
    Ok(())
}

pub fn seconds(folder: &Path) -> Result<i64, String> {
    sysfs::read(&folder.join(TIME)).map_err(|why| {
        let advice = if folder.join(TIME).exists() {
            "if the clock has stopped, set it with `hwclock --systohc`"
        } else {
            "of the Raspberry Pis, only the 5 has a clock of its own"
        };
        format!("{why}; {advice}")
    })
}

pub fn arm(folder: &Path, after: i64) -> Result<(), String> {
    let alarm = folder.join(ALARM);
    let now = seconds(folder)?;
    let wake = now.saturating_add(after);
    // The kernel refuses to replace an alarm that is set.
    sysfs::write(&alarm, 0)?;
    sysfs::write(&alarm, wake)?;
    if sysfs::read(&alarm) != Ok(wake) {
        return Err(format!("{} did not keep the alarm", alarm.display()));
    }
    if sysfs::is_live(folder) {
        tick::wait(now, || seconds(folder))?;
    }
    Ok(())
}
