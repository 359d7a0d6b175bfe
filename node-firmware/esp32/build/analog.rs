//! Checks `analog.toml`, and turns it into the source of the probe's inputs.

use serde::Deserialize;

/// So that the hello always fits one frame.
const LONGEST_TEXT: usize = 64;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    #[serde(default)]
    channel: Vec<Channel>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Channel {
    name: String,
    pin: Pin,
    divider: Option<f32>,
    #[serde(default)]
    points: Vec<Vec<f32>>,
    unit: Option<String>,
    scale: Option<i8>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a GPIO for each chip, such as { esp32c3 = 0 }")]
struct Pin {
    esp32c3: Option<u8>,
    esp32: Option<u8>,
}

macro_rules! ensure {
    ($condition:expr, $($message:tt)+) => {
        if !$condition {
            return Err(format!($($message)+));
        }
    };
}

pub fn inputs(text: &str, chip: &str) -> Result<String, String> {
    let channels = toml::from_str::<File>(text).map_err(|error| error.to_string())?.channel;
    ensure!(!channels.is_empty(), "there is no [[channel]]");
    let mut source = String::new();
    for (place, channel) in channels.iter().enumerate() {
        let name = &channel.name;
        source += &channel.input(chip).map_err(|error| format!("channel {name:?}: {error}"))?;
        for earlier in &channels[..place] {
            ensure!(earlier.name != *name, "two channels are named {name:?}");
            let shares_pin = earlier.pin.place(chip) == channel.pin.place(chip);
            ensure!(!shares_pin, "channels {:?} and {name:?} have the same pin", earlier.name);
        }
    }
    Ok(format!("&[{source}]"))
}

impl Channel {
    fn input(&self, chip: &str) -> Result<String, String> {
        let (name, pin, points) = (&self.name, self.pin.place(chip)?, self.rising_points()?);
        ensure!((1..=LONGEST_TEXT).contains(&name.len()), "a name has 1 to {LONGEST_TEXT} bytes");
        let divider = self.divider.unwrap_or(1.0);
        let is_plausible = (1.0..=10.0).contains(&divider);
        ensure!(is_plausible, "`divider` is the board's voltage over the pin's, from 1 to 10");
        let (unit, scale) =
            if points.is_empty() { ("mV", 0) } else { self.unit_and_scale(&points)? };
        Ok(format!(
            "Input {{ channel: Channel {{ name: {name:?}, unit: {unit:?}, scale: {scale} }}, \
             pin: {pin}, divider: {divider:?}, points: &{points:?} }},\n"
        ))
    }

    fn rising_points(&self) -> Result<Vec<(f32, f32)>, String> {
        let pairs = self.points.iter().map(|point| match point[..] {
            [volts, reading] if volts.is_finite() && reading.is_finite() => Ok((volts, reading)),
            _ => Err(format!("a point is [millivolts, reading], which {point:?} is not")),
        });
        let mut points = pairs.collect::<Result<Vec<_>, _>>()?;
        ensure!(
            points.len() != 1,
            "one point makes no line: give two or more, or none for millivolts"
        );
        points.sort_by(|a, b| a.0.total_cmp(&b.0));
        for [(lower, _), (higher, _)] in points.array_windows() {
            let are_apart = higher - lower >= 1.0;
            ensure!(
                are_apart,
                "the points at {lower} and {higher} mV are less than a millivolt apart"
            );
        }
        Ok(points)
    }

    fn unit_and_scale(&self, points: &[(f32, f32)]) -> Result<(&str, i8), String> {
        let (Some(unit), Some(scale)) = (&self.unit, self.scale) else {
            return Err("`points` needs a `unit` and a `scale`".into());
        };
        ensure!(unit.len() <= LONGEST_TEXT, "a unit has at most {LONGEST_TEXT} bytes");
        ensure!((-9..=9).contains(&scale), "`scale` is a power of ten, from -9 to 9");
        let most = f32::from(i16::MAX) * 10f32.powi(scale.into());
        for (_, reading) in points {
            let fits = reading.abs() <= most;
            ensure!(fits, "the reading {reading} is over 32,767 steps: raise `scale` from {scale}");
        }
        Ok((unit, scale))
    }
}

impl Pin {
    /// Among the chip's analog pins, in the order of `src/chip.rs`.
    fn place(&self, chip: &str) -> Result<usize, String> {
        let (own, usable) = match chip {
            "esp32c3" => (self.esp32c3, [0, 1, 3, 4]),
            _ => (self.esp32, [32, 33, 34, 35]),
        };
        let place = usable.into_iter().position(|gpio| Some(gpio) == own);
        place.ok_or(format!("`pin.{chip}` must be one of {usable:?}"))
    }
}
