//! How a node describes itself.

use crate::fields::{Reader, Writer};
use crate::{Error, GAP, MAX_CHANNELS};

const SIMULATED: u8 = 1;

pub type Channels<'a> = heapless::Vec<Channel<'a>, MAX_CHANNELS>;

#[derive(Clone, Debug, PartialEq)]
pub struct Hello<'a> {
    /// Milliseconds since the node booted.
    pub ticks: u64,
    pub period_ms: u32,
    /// How many samples the backlog holds.
    pub capacity: u32,
    pub simulated: bool,
    pub firmware: &'a str,
    pub channels: Channels<'a>,
    pub reset: Reset,
}

/// Why the node last started.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Reset {
    #[default]
    Unknown = 0,
    PowerOn = 1,
    /// The reset pin, or a flashing tool.
    External = 2,
    Watchdog = 3,
    /// The firmware restarted itself, after a panic or an exception.
    Crash = 4,
    Brownout = 5,
}

impl Reset {
    const ALL: [Self; 6] =
        [Self::Unknown, Self::PowerOn, Self::External, Self::Watchdog, Self::Crash, Self::Brownout];

    pub fn name(self) -> &'static str {
        ["unknown", "power_on", "external", "watchdog", "crash", "brownout"][self as usize]
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Channel<'a> {
    pub name: &'a str,
    pub unit: &'a str,
    /// A reading is its count times ten to this power, so pH 7.25 is 725 at -2.
    pub scale: i8,
}

impl Channel<'_> {
    pub const MAX_SCALE: i8 = 9;

    /// The reading that `count` stands for at `scale`: NaN for a gap.
    pub fn reading(count: i16, scale: i8) -> f32 {
        let power = 10u64.pow(scale.unsigned_abs().into()) as f64;
        match count {
            GAP => f32::NAN,
            // Dividing gives the float nearest to the decimal, which multiplying by 0.01 does not.
            _ if scale < 0 => (f64::from(count) / power) as f32,
            _ => (f64::from(count) * power) as f32,
        }
    }
}

impl<'a> Hello<'a> {
    pub(crate) fn read(mut fields: Reader<'a>) -> Result<Self, Error> {
        let mut hello = Self {
            ticks: fields.ticks()?,
            period_ms: fields.u32()?,
            capacity: fields.u32()?,
            simulated: fields.u8()? & SIMULATED != 0,
            firmware: fields.text()?,
            channels: Channels::new(),
            reset: Reset::Unknown,
        };
        for _ in 0..fields.u8()? {
            let (name, unit, scale) = (fields.text()?, fields.text()?, fields.u8()?.cast_signed());
            if name.is_empty() || !(-Channel::MAX_SCALE..=Channel::MAX_SCALE).contains(&scale) {
                return Err(Error::Malformed);
            }
            hello.channels.push(Channel { name, unit, scale }).map_err(|_| Error::Malformed)?;
        }
        // A hello may end before it.
        let reset = fields.u8().ok().and_then(|code| Reset::ALL.get(usize::from(code)));
        hello.reset = reset.copied().unwrap_or_default();
        if hello.channels.is_empty() { Err(Error::Malformed) } else { Ok(hello) }
    }

    pub(crate) fn write(&self, fields: &mut Writer) -> Result<(), Error> {
        fields.put(&self.ticks.to_le_bytes())?;
        fields.put(&self.period_ms.to_le_bytes())?;
        fields.put(&self.capacity.to_le_bytes())?;
        fields.put(&[if self.simulated { SIMULATED } else { 0 }])?;
        fields.text(self.firmware)?;
        fields.count(self.channels.len())?;
        self.channels.iter().try_for_each(|channel| {
            fields.text(channel.name)?;
            fields.text(channel.unit)?;
            fields.put(&channel.scale.to_le_bytes())
        })?;
        fields.put(&[self.reset as u8])
    }
}
