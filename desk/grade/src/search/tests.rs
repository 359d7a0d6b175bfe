use std::f64::consts::{E, TAU};
use std::sync::atomic::{AtomicUsize, Ordering};

use super::*;

type Function = fn(&[f64]) -> f64;

fn sphere(x: &[f64]) -> f64 {
    x.iter().map(|x| x * x).sum()
}

fn ackley(x: &[f64]) -> f64 {
    let size = x.len() as f64;
    let ripple = x.iter().map(|x| (TAU * x).cos()).sum::<f64>() / size;
    20.0 + E - 20.0 * (-0.2 * (sphere(x) / size).sqrt()).exp() - ripple.exp()
}

fn griewank(x: &[f64]) -> f64 {
    let waves = x.iter().zip(1..).map(|(x, at)| (x / f64::from(at).sqrt()).cos());
    1.0 + sphere(x) / 4000.0 - waves.product::<f64>()
}

fn rastrigin(x: &[f64]) -> f64 {
    x.iter().map(|x| x * x + 10.0 - 10.0 * (TAU * x).cos()).sum()
}

fn rosenbrock(x: &[f64]) -> f64 {
    x.windows(2).map(|x| 100.0 * (x[1] - x[0] * x[0]).powi(2) + (1.0 - x[0]).powi(2)).sum()
}

/// The median of five seeds. The box is shifted, so that a drift to its centre finds nothing.
fn least(search: Search, function: Function, dimensions: usize, radius: f64) -> f64 {
    let cost =
        |place: &[f64]| function(&Vec::from_iter(place.iter().map(|it| (2.0 * it - 0.7) * radius)));
    let mut costs =
        [1, 2, 3, 4, 5].map(|seed| search.minimise(dimensions, 25_000, seed, cost).cost);
    costs.sort_by(f64::total_cmp);
    costs[2]
}

/// Every function's minimum is 0.
fn contest(name: &str, function: Function, dimensions: usize, radius: f64) -> [f64; 2] {
    let [atom, random] =
        [Search::Atom, Search::Random].map(|it| least(it, function, dimensions, radius));
    println!(
        "{name} in {dimensions} dimensions: atom search {atom:.1e}, random search {random:.1e}"
    );
    [atom, random]
}

#[test]
fn atom_search_finds_the_minimum_of_standard_functions_where_random_search_does_not() {
    for [atom, random] in [
        contest("sphere", sphere, 10, 100.0),
        contest("Ackley", ackley, 10, 32.0),
        contest("Griewank", griewank, 10, 600.0),
        contest("Rastrigin", rastrigin, 2, 5.12),
    ] {
        assert!(atom < 1e-8 && random > 0.1, "{atom} and {random}");
    }
}

#[test]
fn atom_search_only_comes_near_among_many_pits_or_in_a_curved_valley() {
    let [atom, random] = contest("Rastrigin", rastrigin, 10, 5.12);
    assert!(atom < random / 10.0, "{atom} and {random}");
    let [atom, _] = contest("Rosenbrock", rosenbrock, 2, 2.048);
    assert!(atom < 0.01, "{atom}");
}

#[test]
fn both_searches_spend_exactly_their_budget_inside_the_cube_even_on_flat_ground() {
    for search in [Search::Atom, Search::Random] {
        for budget in [1, 2, 7, 30] {
            let calls = AtomicUsize::new(0);
            search.minimise(3, budget, 1, |place| {
                assert!(place.iter().all(|it| (0.0..=1.0).contains(it)));
                calls.fetch_add(1, Ordering::Relaxed);
                1.0
            });
            assert_eq!(calls.into_inner(), budget);
        }
    }
}
