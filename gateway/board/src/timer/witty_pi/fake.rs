//! A Witty Pi 4 as its firmware behaves. It shares no register number or conversion with the driver.

use jiff::SignedDuration;
use jiff::civil::DateTime;

use crate::i2c::Chip;

pub struct Fake {
    pub registers: [u8; 72],
    pub is_system_up: bool,
    /// The clock ticks once in so many reads.
    pub reads_a_second: usize,
    pub reads: usize,
    /// A register that ignores writes.
    pub stuck: Option<u8>,
}

impl Fake {
    pub fn at(time: &str) -> Self {
        let mut fake = Self {
            registers: [0; 72],
            is_system_up: false,
            reads_a_second: 61,
            reads: 0,
            stuck: None,
        };
        fake.registers[0] = 0x26;
        fake.show(time.parse().unwrap());
        fake
    }

    /// Runs the clock for up to 25 hours, and gives the time at which it switches the Pi on.
    pub fn sleep(&mut self) -> Option<DateTime> {
        let stamp = |at: &[u8]| {
            at.iter().zip([1, 60, 3600, 86_400]).map(|(&n, unit)| i32::from(plain(n)) * unit).sum()
        };
        let alarm: i32 = stamp(&self.registers[27..31]);
        for _ in 0..25 * 3600 {
            self.tick();
            let overdue = stamp(&self.registers[58..62]) - alarm;
            if self.is_system_up && self.registers[9] == 0 && (0..2).contains(&overdue) {
                return self.time();
            }
        }
        None
    }

    fn tick(&mut self) {
        if let Some(time) = self.time().filter(|_| self.registers[54] & 0x20 == 0) {
            self.show(time + SignedDuration::from_secs(1));
        }
    }

    fn time(&self) -> Option<DateTime> {
        let [second, minute, hour, day, month, year] =
            [58, 59, 60, 61, 63, 64].map(|register| plain(self.registers[register]));
        DateTime::new(2000 + i16::from(year), month, day, hour, minute, second, 0).ok()
    }

    fn show(&mut self, at: DateTime) {
        let year = (at.year() % 100) as i8;
        let fields = [at.second(), at.minute(), at.hour(), at.day(), 0, at.month(), year];
        self.registers[58..65].copy_from_slice(&fields.map(|n| n as u8 + n as u8 / 10 * 6));
    }
}

fn plain(bcd: u8) -> i8 {
    (bcd - bcd / 16 * 6) as i8
}

impl Chip for Fake {
    fn read<const N: usize>(&mut self, register: u8) -> Result<[u8; N], String> {
        assert_eq!(N, 1, "the firmware answers with one byte");
        self.reads += 1;
        if self.reads.is_multiple_of(self.reads_a_second) {
            self.tick();
        }
        Ok([self.registers[usize::from(register)]; N])
    }

    fn write(&mut self, register: u8, value: u8) -> Result<(), String> {
        if (27..=31).contains(&register) && self.stuck != Some(9) {
            self.registers[9] = 0;
        }
        if register >= 16 && self.stuck != Some(register) {
            self.registers[usize::from(register)] = value;
        }
        Ok(())
    }
}
