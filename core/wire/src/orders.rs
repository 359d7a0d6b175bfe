//! What the gateway hands a node: how fast to sample, and what is worth a wake.

use core::ops::RangeInclusive;

use crate::fields::{Reader, Writer};
use crate::{Error, MAX_CHANNELS};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Orders {
    /// Comes back in the node's [`Status`](crate::Status). Zero stands for the orders that a node starts with.
    pub id: u32,
    /// Within [`Self::PERIODS_MS`], or zero for the node's own.
    pub period_ms: u32,
    /// In hundredths, and above zero.
    pub sensitivity: u16,
    pub rebaseline_after_s: u32,
    /// Nothing trips before these ticks.
    pub maintenance_until: u64,
    /// For spills and limits. With zero, the node never uses the wake line.
    pub wakes_a_day: u8,
    /// The counts that each channel may read. A channel past the end of the list has no limit.
    pub limits: heapless::Vec<RangeInclusive<i16>, MAX_CHANNELS>,
}

impl Orders {
    /// At the slowest, the largest backlog still spans less than the 49 days that a record's ticks can tell apart.
    pub const PERIODS_MS: RangeInclusive<u32> = 10..=60_000;

    pub(crate) fn read(mut fields: Reader<'_>) -> Result<Self, Error> {
        let mut orders = Self {
            id: fields.u32()?,
            period_ms: fields.u32()?,
            sensitivity: fields.u16()?,
            rebaseline_after_s: fields.u32()?,
            maintenance_until: fields.ticks()?,
            wakes_a_day: fields.u8()?,
            limits: heapless::Vec::new(),
        };
        for _ in 0..fields.u8()? {
            let limit = fields.u16()?.cast_signed()..=fields.u16()?.cast_signed();
            orders.limits.push(limit).map_err(|_| Error::Malformed)?;
        }
        let has_period = orders.period_ms == 0 || Self::PERIODS_MS.contains(&orders.period_ms);
        if has_period && orders.sensitivity > 0 { Ok(orders) } else { Err(Error::Malformed) }
    }

    pub(crate) fn write(&self, fields: &mut Writer) -> Result<(), Error> {
        fields.put(&self.id.to_le_bytes())?;
        fields.put(&self.period_ms.to_le_bytes())?;
        fields.put(&self.sensitivity.to_le_bytes())?;
        fields.put(&self.rebaseline_after_s.to_le_bytes())?;
        fields.put(&self.maintenance_until.to_le_bytes())?;
        fields.put(&[self.wakes_a_day])?;
        fields.count(self.limits.len())?;
        let mut ends = self.limits.iter().flat_map(|limit| [limit.start(), limit.end()]);
        ends.try_for_each(|end| fields.put(&end.to_le_bytes()))
    }
}

/// A node that restarts while the gateway is off must still wake it.
impl Default for Orders {
    fn default() -> Self {
        Self {
            id: 0,
            period_ms: 0,
            sensitivity: 100,
            rebaseline_after_s: 12 * 3600,
            maintenance_until: 0,
            wakes_a_day: 8,
            limits: heapless::Vec::new(),
        }
    }
}
