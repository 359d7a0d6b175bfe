//! The Witty Pi's PCF85063, whose registers the firmware passes on one byte at a time.

use jiff::civil::{DateTime, datetime};

use crate::i2c::Chip;

const CONTROL_1: u8 = 54;
const STOP: u8 = 0x20;
/// Test mode, `STOP` and 12-hour mode.
const NOT_COUNTING_PLAINLY: u8 = 0x80 | STOP | 0x02;
const CONTROL_2: u8 = 55;
const ALARM_FLAG: u8 = 0x40;
/// The first of second, minute, hour, day, weekday, month and year.
const TIME: u8 = 58;
/// In the seconds, from a loss of power until they are written.
const OSCILLATOR_STOPPED: u8 = 0x80;

/// The earliest time that it can hold, so that a restart never makes a sleep look longer than it was.
const ORIGIN: DateTime = datetime(2000, 1, 1, 0, 0, 0, 0);
const ORIGIN_REGISTERS: [u8; 7] = [0, 0, 0, 1, 6, 1, 0];
const READINGS: usize = 5;

pub fn now(chip: &mut impl Chip) -> Result<DateTime, String> {
    read(chip)?.ok_or_else(|| "the Witty Pi's clock has lost the time; check its battery".into())
}

pub fn now_or_restart(chip: &mut impl Chip) -> Result<DateTime, String> {
    if let Some(now) = read(chip)? {
        return Ok(now);
    }
    // Stopped meanwhile, so that a half-written time is never believed.
    chip.write(CONTROL_1, STOP)?;
    (TIME..).zip(ORIGIN_REGISTERS).try_for_each(|(register, value)| chip.write(register, value))?;
    chip.write(CONTROL_1, 0)?;
    now(chip)
}

pub fn count(time: DateTime) -> i64 {
    time.duration_since(ORIGIN).as_secs()
}

pub fn clear_alarm_flag(chip: &mut impl Chip) -> Result<(), String> {
    let control = chip.byte(CONTROL_2)?;
    chip.write(CONTROL_2, control & !ALARM_FLAG)
}

/// The time may carry between two bytes, so it counts only when two readings in a row agree.
fn read(chip: &mut impl Chip) -> Result<Option<DateTime>, String> {
    let mut last = None;
    for _ in 0..READINGS {
        let control = chip.byte(CONTROL_1)?;
        let mut time = [0; 7];
        for (register, byte) in (TIME..).zip(&mut time) {
            *byte = chip.byte(register)?;
        }
        if last.replace((control, time)) == Some((control, time)) {
            return Ok(decode(control, time));
        }
    }
    Err("the Witty Pi's clock never reads the same twice; check the I2C wiring".into())
}

fn decode(control: u8, time: [u8; 7]) -> Option<DateTime> {
    if control & NOT_COUNTING_PLAINLY != 0 || time[0] & OSCILLATOR_STOPPED != 0 {
        return None;
    }
    let [second, minute, hour, day, _weekday, month, year] = time.map(from_bcd);
    DateTime::new(2000 + i16::from(year?), month?, day?, hour?, minute?, second?, 0).ok()
}

fn from_bcd(byte: u8) -> Option<i8> {
    let (tens, units) = (byte >> 4, byte & 0x0f);
    (tens < 10 && units < 10).then(|| (tens * 10 + units).cast_signed())
}

pub fn to_bcd(number: i8) -> u8 {
    let number = number.cast_unsigned();
    ((number / 10) << 4) | (number % 10)
}
