//! A battery that has a Linux driver.

use std::path::Path;

use super::Charge;
use crate::sysfs;

pub fn read(supply: &Path) -> Result<Charge, String> {
    let name = supply.display();
    if !supply.is_dir() {
        return Err(format!("there is no power supply {name}; see /sys/class/power_supply"));
    }
    // A driver leaves out what it does not know, or fails to read it, or makes it negative.
    let value = |file| sysfs::read(&supply.join(file)).ok().filter(|&n| n >= 0).map(|n| n as f32);
    let share = |now, full| Some(100.0 * value(now)? / value(full).filter(|&full| full > 0.0)?);

    if value("present") == Some(0.0) {
        return Err(format!("the battery {name} is not present"));
    }
    let percent = value("capacity")
        .or_else(|| share("energy_now", "energy_full"))
        .or_else(|| share("charge_now", "charge_full"))
        .ok_or_else(|| format!("{name} gives no capacity, energy or charge; is it a battery?"))?;
    let volts = value("voltage_now").map(|microvolts| microvolts / 1e6);
    Ok(Charge { percent: percent.min(100.0), volts })
}
