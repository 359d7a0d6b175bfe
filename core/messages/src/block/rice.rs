//! Rice codes for the steps of a slowly moving series.
//!
//! On five-minute blocks of probe counts this is a quarter smaller than pco, whose tables for each column cost more
//! than they save.

use std::io;

use bitstream_io::{BitRead, BitWrite};

/// Steps share a code width in groups this long, so a spill widens only its own part of a block.
const GROUP: usize = 48;
/// A step whose unary part would be this long is written plainly.
const ESCAPE: u32 = 16;
/// The width that stands for a group of zeros.
const STILL: u32 = 63;

pub(super) fn write_series(bits: &mut impl BitWrite, series: &[i64]) -> io::Result<()> {
    let Some(&first) = series.first() else { return Ok(()) };
    write_plain(bits, fold(first))?;
    let steps: Vec<u64> =
        series.array_windows().map(|&[before, after]| fold(after.wrapping_sub(before))).collect();
    for group in steps.chunks(GROUP) {
        let width = best_width(group);
        bits.write::<6, _>(width)?;
        if width != STILL {
            group.iter().try_for_each(|&step| write_step(bits, step, width))?;
        }
    }
    Ok(())
}

pub(super) fn read_series(bits: &mut impl BitRead, count: usize) -> io::Result<Vec<i64>> {
    let mut series = Vec::with_capacity(count);
    let (mut value, mut width) = (0i64, STILL);
    for index in 0..count {
        if index % GROUP == 1 {
            width = bits.read::<6, _>()?;
        }
        let step = if index == 0 { read_plain(bits)? } else { read_step(bits, width)? };
        value = value.wrapping_add(unfold(step));
        series.push(value);
    }
    Ok(series)
}

/// A length, then that many bits.
pub(super) fn write_plain(bits: &mut impl BitWrite, value: u64) -> io::Result<()> {
    bits.write::<6, _>(length(value) - 1)?;
    bits.write_var(length(value), value)
}

pub(super) fn read_plain(bits: &mut impl BitRead) -> io::Result<u64> {
    let length = bits.read::<6, u32>()? + 1;
    bits.read_var(length)
}

fn write_step(bits: &mut impl BitWrite, step: u64, width: u32) -> io::Result<()> {
    let high = (step >> width).min(ESCAPE.into()) as u32;
    bits.write_unary::<0>(high)?;
    if high == ESCAPE {
        write_plain(bits, step)
    } else {
        bits.write_var(width, step & ((1 << width) - 1))
    }
}

fn read_step(bits: &mut impl BitRead, width: u32) -> io::Result<u64> {
    if width == STILL {
        return Ok(0);
    }
    match bits.read_unary::<0>()? {
        ESCAPE => read_plain(bits),
        high => Ok(u64::from(high) << width | bits.read_var::<u64>(width)?),
    }
}

fn best_width(steps: &[u64]) -> u32 {
    let cost = |&width: &u32| -> u64 {
        let escaped = |step| u64::from(ESCAPE + 6 + length(step));
        let bits = |&step: &u64| {
            if step >> width < ESCAPE.into() {
                (step >> width) + u64::from(width)
            } else {
                escaped(step)
            }
        };
        steps.iter().map(bits).sum()
    };
    match steps.iter().fold(0, |all, step| all | step) {
        0 => STILL,
        all => (0..length(all).min(STILL)).min_by_key(cost).unwrap_or(0),
    }
}

fn length(value: u64) -> u32 {
    (value | 1).ilog2() + 1
}

/// Interleaves the signs: 0, -1, 1, -2 become 0, 1, 2, 3.
fn fold(value: i64) -> u64 {
    ((value << 1) ^ (value >> 63)).cast_unsigned()
}

fn unfold(value: u64) -> i64 {
    (value >> 1).cast_signed() ^ -(value & 1).cast_signed()
}
