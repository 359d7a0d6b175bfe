//! India's designated-best-use classes of river water.

pub const CLASSES: [&str; 4] = ["A", "B", "C", "D"];
/// What the limits are set on, in the order in which they are given here.
pub const READINGS: [&str; 4] = ["coliform", "ph", "oxygen", "bod"];

const NO_LIMIT: f32 = f32::INFINITY;
/// The least and most of each reading, for A, B and C. D is everything else.
const LIMITS: [[[f32; 2]; 4]; 3] = [
    [[-NO_LIMIT, 50.0], [6.5, 8.5], [6.0, NO_LIMIT], [-NO_LIMIT, 2.0]],
    [[-NO_LIMIT, 500.0], [6.5, 8.5], [5.0, NO_LIMIT], [-NO_LIMIT, 3.0]],
    [[-NO_LIMIT, 5000.0], [6.0, 9.0], [4.0, NO_LIMIT], [-NO_LIMIT, 3.0]],
];
const WORST: u8 = LIMITS.len() as u8;

/// The best class that one reading allows.
fn allowed(reading: usize, value: f32) -> u8 {
    let is_beyond =
        |limits: &&[[f32; 2]; 4]| value < limits[reading][0] || value > limits[reading][1];
    LIMITS.iter().take_while(is_beyond).count() as u8
}

/// The best class that `values` allow, if those that are NaN are taken to be good.
pub fn best_class(values: &[f32]) -> u8 {
    (0..READINGS.len()).map(|at| allowed(at, values[at])).fold(0, u8::max)
}

/// `None` if a missing reading could change it.
pub fn class(values: &[f32]) -> Option<u8> {
    Some(best_class(values)).filter(|&class| class == WORST || is_complete(values))
}

pub fn is_complete(values: &[f32]) -> bool {
    values[..READINGS.len()].iter().all(|value| !value.is_nan())
}

/// The readings that keep it out of the next better class.
pub fn limiting(values: &[f32]) -> Vec<&'static str> {
    let limits = |&at: &usize| {
        class(values).is_some_and(|class| class > 0 && allowed(at, values[at]) == class)
    };
    (0..READINGS.len()).filter(limits).map(|at| READINGS[at]).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reading_on_a_limit_meets_it_and_one_just_beyond_does_not() {
        for (at, on, beyond, classes) in [
            (0, 50.0, 51.0, "AB"),
            (0, 500.0, 501.0, "BC"),
            (0, 5000.0, 5001.0, "CD"),
            (1, 6.5, 6.49, "AC"),
            (1, 8.5, 8.51, "AC"),
            (1, 6.0, 5.99, "CD"),
            (1, 9.0, 9.01, "CD"),
            (2, 6.0, 5.99, "AB"),
            (2, 5.0, 4.99, "BC"),
            (2, 4.0, 3.99, "CD"),
            (3, 2.0, 2.01, "AB"),
            (3, 3.0, 3.01, "BD"),
        ] {
            let with = |value| {
                let mut values = [10.0, 7.0, 8.0, 1.0];
                values[at] = value;
                CLASSES[usize::from(class(&values).unwrap())]
            };
            assert_eq!([with(on), with(beyond)].concat(), classes, "{} {on}", READINGS[at]);
        }
    }

    #[test]
    fn a_missing_reading_leaves_the_class_open_unless_another_has_settled_it() {
        assert_eq!(class(&[f32::NAN, 7.0, 8.0, 1.0]), None);
        assert_eq!(class(&[f32::NAN, 7.0, 8.0, 9.0]), Some(WORST));
        assert_eq!(limiting(&[f32::NAN, 7.0, 3.0, 9.0]), ["oxygen", "bod"]);
    }
}
