//! Turns a column of times or readings into small whole numbers, and back.

use std::io;

use bitstream_io::{BitRead, BitWrite};

use super::rice;

/// Readings with up to six decimals are kept as whole numbers. Any others are kept as their bits.
const POWERS: [f64; 7] = [1.0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6];

/// A steady clock costs nothing: what is kept is each time's distance from the straight line.
pub(super) fn write_clocks(bits: &mut impl BitWrite, clocks: &[u64]) -> io::Result<()> {
    let period =
        clocks[clocks.len() - 1].wrapping_sub(clocks[0]) / (clocks.len() as u64 - 1).max(1);
    rice::write_plain(bits, period)?;
    let lateness = (0..)
        .zip(clocks)
        .map(|(n, clock)| clock.wrapping_sub(period.wrapping_mul(n)).cast_signed());
    rice::write_series(bits, &lateness.collect::<Vec<_>>())
}

pub(super) fn read_clocks(bits: &mut impl BitRead, count: usize) -> io::Result<Vec<u64>> {
    let period = rice::read_plain(bits)?;
    let lateness = rice::read_series(bits, count)?;
    Ok((0..)
        .zip(lateness)
        .map(|(n, late)| period.wrapping_mul(n).wrapping_add_signed(late))
        .collect())
}

pub(super) fn write_readings(bits: &mut impl BitWrite, readings: &[f32]) -> io::Result<()> {
    let has_gaps = readings.iter().any(|reading| reading.is_nan());
    bits.write_bit(has_gaps)?;
    if has_gaps {
        readings.iter().try_for_each(|reading| bits.write_bit(reading.is_nan()))?;
    }
    let present = || readings.iter().copied().filter(|reading| !reading.is_nan());
    let exact = |&decimals: &usize| {
        present().all(|reading| {
            to_reading(to_whole(reading, decimals), decimals).to_bits() == reading.to_bits()
        })
    };
    let decimals = (0..POWERS.len()).find(exact).unwrap_or(POWERS.len());
    bits.write::<3, _>(decimals as u8)?;
    rice::write_series(
        bits,
        &present().map(|reading| to_whole(reading, decimals)).collect::<Vec<_>>(),
    )
}

pub(super) fn read_readings(bits: &mut impl BitRead, count: usize) -> io::Result<Vec<f32>> {
    let has_gaps = bits.read_bit()?;
    let gaps: Vec<bool> =
        (0..count).map(|_| Ok(has_gaps && bits.read_bit()?)).collect::<io::Result<_>>()?;
    let decimals = usize::from(bits.read::<3, u8>()?);
    let mut wholes = rice::read_series(bits, gaps.iter().filter(|&&gap| !gap).count())?.into_iter();
    let next = |gap: bool| if gap { None } else { wholes.next() };
    Ok(gaps
        .into_iter()
        .map(next)
        .map(|whole| whole.map_or(f32::NAN, |whole| to_reading(whole, decimals)))
        .collect())
}

fn to_whole(reading: f32, decimals: usize) -> i64 {
    POWERS
        .get(decimals)
        .map_or(reading.to_bits().into(), |power| (f64::from(reading) * power).round() as i64)
}

fn to_reading(whole: i64, decimals: usize) -> f32 {
    POWERS.get(decimals).map_or(f32::from_bits(whole as u32), |power| (whole as f64 / power) as f32)
}
