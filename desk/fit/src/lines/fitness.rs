//! Counts the points whose nearest line is that of their own class.
//!
//! Only a point's direction matters, and a class keeps to few directions. So points are bundled into narrow cones. One look
//! at a cone's axis shows which rival lines could be nearer for any point in it, and often that none could.

use spillwatch_classify::Line;

use crate::Examples;

/// A cone is split until it holds no more than this.
const LANES: usize = 32;

type Vector = [f32; 3];

pub struct Fitness {
    /// For each class.
    cones: Vec<Cone>,
}

struct Cone {
    axis: Vector,
    /// No point's direction is farther from the axis.
    radius: f32,
    count: u32,
    inside: Inside,
}

enum Inside {
    Halves(Box<[Cone; 2]>),
    /// Each coordinate of all its points. The places left over are zero, which no line wins.
    Points(Box<[[f32; LANES]; 3]>),
}

fn dot(a: Vector, b: Vector) -> f32 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

fn unit(vector: Vector) -> Vector {
    let length = dot(vector, vector).sqrt();
    vector.map(|it| if length > 0.0 { it / length } else { 0.0 })
}

/// The rival lines of one class, each as the two planes on which it is as near as the class's own.
///
/// With `own` and `rival` as unit vectors, `|p·own| > |p·rival|` exactly when `p·(own - rival)` and `p·(own + rival)` have
/// the same sign. Against a plane's unit normal, a cone's axis also says how far it is from changing sides.
type Planes = [Vector; 2];

impl Fitness {
    pub fn new(examples: &Examples, classes: usize) -> Self {
        let cone = |class: usize| {
            let own = examples.iter().filter(|(_, label)| usize::from(*label) == class);
            Cone::around(&mut Vec::from_iter(
                own.map(|(point, _)| unit([point[0], point[1], point[2]])),
            ))
        };
        Self { cones: (0..classes).map(cone).collect() }
    }

    /// A tie is wrong.
    pub fn right(&self, lines: &[Line]) -> u32 {
        let directions = Vec::from_iter(lines.iter().map(|line| line.direction()));
        let mut rivals = Vec::with_capacity(lines.len());
        let of_class = |(class, cone): (usize, &Cone)| {
            let own = directions[class];
            let planes = |rival: Vector| {
                [-1.0, 1.0].map(|sign| unit([0, 1, 2].map(|at| own[at] + sign * rival[at])))
            };
            rivals.clear();
            rivals.extend(
                (0..lines.len()).filter(|&it| it != class).map(|it| planes(directions[it])),
            );
            cone.right(&mut rivals)
        };
        self.cones.iter().enumerate().map(of_class).sum()
    }
}

impl Cone {
    fn around(points: &mut [Vector]) -> Self {
        let range = |at: usize| {
            points
                .iter()
                .fold([f32::MAX, f32::MIN], |[low, high], it| [low.min(it[at]), high.max(it[at])])
        };
        let ranges = [0, 1, 2].map(range);
        let axis = ranges.map(|[low, high]| f32::midpoint(low, high));
        let offsets = points.iter().map(|point| [0, 1, 2].map(|at| point[at] - axis[at]));
        // The margin is for rounding.
        let radius = offsets.map(|it| dot(it, it).sqrt()).fold(0.0, f32::max) + 1e-6;
        let count = points.len() as u32;
        if points.len() <= LANES {
            let coordinate = |at: usize| {
                std::array::from_fn(|lane| points.get(lane).map_or(0.0, |point| point[at]))
            };
            return Self {
                axis,
                radius,
                count,
                inside: Inside::Points([0, 1, 2].map(coordinate).into()),
            };
        }
        let widest = spillwatch_classify::first_greatest(ranges.map(|[low, high]| high - low));
        points.sort_by(|a, b| a[widest].total_cmp(&b[widest]));
        let (low, high) = points.split_at_mut((points.len() / 2).next_multiple_of(LANES));
        Self {
            axis,
            radius,
            count,
            inside: Inside::Halves([Self::around(low), Self::around(high)].into()),
        }
    }

    /// It reorders `rivals`, to pass on only those that are still in doubt.
    fn right(&self, rivals: &mut [Planes]) -> u32 {
        let mut doubtful = 0;
        for place in 0..rivals.len() {
            let [one, other] = rivals[place].map(|normal| dot(normal, self.axis));
            if one.abs().min(other.abs()) <= self.radius {
                rivals.swap(doubtful, place);
                doubtful += 1;
            } else if one * other < 0.0 {
                return 0;
            }
        }
        let rivals = &mut rivals[..doubtful];
        match &self.inside {
            _ if rivals.is_empty() => self.count,
            Inside::Halves(halves) => halves[0].right(rivals) + halves[1].right(rivals),
            Inside::Points(points) => {
                let [xs, ys, zs] = &**points;
                let mut wins = [1; LANES];
                for [one, other] in rivals.iter() {
                    for lane in 0..LANES {
                        let point = [xs[lane], ys[lane], zs[lane]];
                        wins[lane] &= u32::from(dot(*one, point) * dot(*other, point) > 0.0);
                    }
                }
                wins.iter().sum()
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use rand::prelude::*;
    use spillwatch_classify::Lines;

    use super::*;

    #[test]
    fn it_counts_what_the_model_itself_gets_right() {
        let mut chance = StdRng::seed_from_u64(1);
        for blur in [0.01, 0.2, 5.0] {
            let (examples, _) = crate::tests::planted_lines(6, 333, blur, &mut chance);
            let fitness = Fitness::new(&examples, 7);
            for _ in 0..100 {
                let line = |_| Line {
                    theta: chance.random_range(0.0..6.0),
                    phi: chance.random_range(0.0..3.0),
                };
                let model = Lines { lines: (0..7).map(line).collect(), radius: 0.0 };
                let right =
                    examples.iter().filter(|(point, label)| model.choose(point) == *label).count();
                // Rounding can move a point that lies on a boundary.
                assert!(fitness.right(&model.lines).abs_diff(right as u32) <= 1);
            }
        }
    }
}
