//! How a node is doing. Its counts run from its boot.

use crate::Error;
use crate::fields::{Reader, Writer};

const TRIPPED: u8 = 1;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Status {
    /// The id of the orders in force.
    pub orders: u32,
    /// A sample has tripped the node's watch, and the gateway has not yet stored it.
    pub tripped: bool,
    /// Samples that the probe could not take whole.
    pub probe_errors: u32,
    /// The probe's own code for the last of them.
    pub last_probe_error: i16,
    pub spill_wakes: u32,
    pub backlog_wakes: u32,
    /// Trips that had to wait, because the allowance was spent.
    pub withheld_wakes: u32,
}

impl Status {
    pub(crate) fn read(mut fields: Reader<'_>) -> Result<Self, Error> {
        Ok(Self {
            orders: fields.u32()?,
            tripped: fields.u8()? & TRIPPED != 0,
            probe_errors: fields.u32()?,
            last_probe_error: fields.u16()?.cast_signed(),
            spill_wakes: fields.u32()?,
            backlog_wakes: fields.u32()?,
            withheld_wakes: fields.u32()?,
        })
    }

    pub(crate) fn write(&self, fields: &mut Writer) -> Result<(), Error> {
        fields.put(&self.orders.to_le_bytes())?;
        fields.put(&[if self.tripped { TRIPPED } else { 0 }])?;
        fields.put(&self.probe_errors.to_le_bytes())?;
        fields.put(&self.last_probe_error.to_le_bytes())?;
        let wakes = [self.spill_wakes, self.backlog_wakes, self.withheld_wakes];
        wakes.iter().try_for_each(|count| fields.put(&count.to_le_bytes()))
    }
}
