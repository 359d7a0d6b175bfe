//! Boards that give a voltage, such as those for pH, conductivity and turbidity: from conversions to counts.

use spillwatch_wire::{Channel, Channels};

use super::Probe;

/// For each count. The highest and the lowest quarter are left out, since these ADCs give spikes.
const CONVERSIONS: usize = 32;

/// Its error code is this number plus the channel's, counted from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    LowRail = 100,
    HighRail = 200,
    DoesNotFit = 300,
}

/// In the order of their voltages.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Conversion {
    LowRail,
    Millivolts(u16),
    HighRail,
}

pub struct Input {
    pub channel: Channel<'static>,
    /// What the converter knows this input by.
    pub pin: usize,
    /// The board's voltage over the pin's.
    pub divider: f32,
    /// The board's millivolts, rising, and the reading at each. With fewer than two, the reading is the millivolts.
    pub points: &'static [(f32, f32)],
}

pub struct Analog<C> {
    inputs: &'static [Input],
    convert: C,
}

impl Input {
    fn count(&self, mut conversions: [Conversion; CONVERSIONS]) -> Result<i16, Fault> {
        conversions.sort_unstable();
        let middle = &conversions[CONVERSIONS / 4..][..CONVERSIONS / 2];
        let sum = middle.iter().try_fold(0, |sum, conversion| match *conversion {
            Conversion::LowRail => Err(Fault::LowRail),
            Conversion::Millivolts(millivolts) => Ok(sum + u32::from(millivolts)),
            Conversion::HighRail => Err(Fault::HighRail),
        })?;
        let reading = self.reading(sum as f32 / middle.len() as f32 * self.divider);
        let steps = reading / Channel::reading(1, self.channel.scale);
        // The lowest count stands for a gap, so the range is the same on both sides of zero.
        let fits = steps.abs() < f32::from(i16::MAX) + 0.5;
        fits.then_some((steps + 0.5f32.copysign(steps)) as i16).ok_or(Fault::DoesNotFit)
    }

    /// The first and the last line go on past their points, since a spill may lie beyond any buffer solution.
    fn reading(&self, millivolts: f32) -> f32 {
        let mut lines = self.points.array_windows();
        let last = lines.next_back();
        match lines.find(|[_, (end, _)]| millivolts <= *end).or(last) {
            Some([(x0, y0), (x1, y1)]) => y0 + (millivolts - x0) * (y1 - y0) / (x1 - x0),
            None => millivolts,
        }
    }
}

impl<C: FnMut(usize) -> Conversion> Analog<C> {
    /// `convert` makes one conversion on a pin.
    pub fn new(inputs: &'static [Input], convert: C) -> Self {
        Self { inputs, convert }
    }
}

impl<C: FnMut(usize) -> Conversion> Probe for Analog<C> {
    fn channels(&self) -> Channels<'static> {
        self.inputs.iter().map(|input| input.channel).collect()
    }

    fn read(&mut self, counts: &mut [i16]) -> Result<(), i16> {
        let mut result = Ok(());
        for ((number, input), own) in (1..).zip(self.inputs).zip(counts) {
            match input.count(core::array::from_fn(|_| (self.convert)(input.pin))) {
                Ok(count) => *own = count,
                Err(fault) => result = Err(fault as i16 + number),
            }
        }
        result
    }
}

#[cfg(test)]
mod tests {
    use spillwatch_wire::GAP;

    use super::Conversion::{HighRail, LowRail, Millivolts};
    use super::*;

    const PH: Input = input(-2, 1.0, &[(1000.0, 10.0), (1500.0, 7.0), (2100.0, 4.0)]);
    const RAW: Input = input(0, 1.0, &[]);

    const fn input(scale: i8, divider: f32, points: &'static [(f32, f32)]) -> Input {
        Input { channel: Channel { name: "water", unit: "", scale }, pin: 0, divider, points }
    }

    /// The count from conversions that repeat this pattern.
    fn count(input: &Input, pattern: &[Conversion]) -> Result<i16, Fault> {
        input.count(core::array::from_fn(|place| pattern[place % pattern.len()]))
    }

    #[test]
    fn readings_follow_the_line_between_the_nearest_points_and_go_on_past_the_ends() {
        let cases = [(500, 1300), (1000, 1000), (1250, 850), (1500, 700), (1800, 550), (2500, 200)];
        for (millivolts, expected) in cases {
            assert_eq!(count(&PH, &[Millivolts(millivolts)]), Ok(expected), "{millivolts} mV");
        }
    }

    #[test]
    fn without_points_the_reading_is_the_millivolts_before_the_divider() {
        assert_eq!(count(&input(0, 2.5, &[]), &[Millivolts(1800)]), Ok(4500));
    }

    #[test]
    fn points_are_in_the_millivolts_before_the_divider() {
        assert_eq!(count(&Input { divider: 2.0, ..PH }, &[Millivolts(750)]), Ok(700));
    }

    #[test]
    fn the_average_is_finer_than_one_conversion_and_ignores_spikes() {
        let pattern = [LowRail, Millivolts(1000), Millivolts(1001), Millivolts(2400)];
        assert_eq!(count(&input(-1, 1.0, &[]), &pattern), Ok(10_005));
    }

    #[test]
    fn counts_round_to_the_nearest_on_both_sides_of_zero() {
        let signed = input(1, 1.0, &[(0.0, -1000.0), (2000.0, 1000.0)]);
        for (millivolts, expected) in [(984, -2), (986, -1), (1014, 1), (1016, 2)] {
            assert_eq!(count(&signed, &[Millivolts(millivolts)]), Ok(expected));
        }
    }

    #[test]
    fn a_signal_that_is_clipped_half_the_time_is_a_fault() {
        assert_eq!(count(&RAW, &[Millivolts(3), LowRail]), Err(Fault::LowRail));
        assert_eq!(count(&RAW, &[Millivolts(2900), HighRail]), Err(Fault::HighRail));
    }

    #[test]
    fn a_reading_past_either_end_of_the_counts_is_a_fault() {
        let falling = input(0, 1.0, &[(0.0, 0.0), (1.0, -1.0)]);
        assert_eq!(count(&RAW, &[Millivolts(32_767)]), Ok(i16::MAX));
        assert_eq!(count(&falling, &[Millivolts(32_767)]), Ok(GAP + 1));
        assert_eq!(count(&RAW, &[Millivolts(32_768)]), Err(Fault::DoesNotFit));
        assert_eq!(count(&falling, &[Millivolts(32_768)]), Err(Fault::DoesNotFit));
    }

    #[test]
    fn a_fault_leaves_a_gap_in_its_own_channel_and_names_it() {
        const INPUTS: &[Input] = &[Input { pin: 2, ..PH }, RAW, Input { pin: 1, ..RAW }];
        let mut probe =
            Analog::new(INPUTS, |pin| [HighRail, Millivolts(42), Millivolts(1500)][pin]);
        let mut counts = [GAP; 3];
        assert_eq!(probe.read(&mut counts), Err(202));
        assert_eq!(counts, [700, GAP, 42]);
    }
}
