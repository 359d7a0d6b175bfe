//! The papers' fourteen substances, and what a usual dose of each is assumed to do.

use crate::Error;

/// The ways in which a substance acts on a metal. Each is about 1 for a dose that acts strongly.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Action {
    Acid,
    Base,
    Oxidant,
    /// Binds the metal's ions, as chloride and ammonia do with silver.
    Ligand,
    /// Covers the surface with organic molecules.
    Film,
}

#[derive(Debug, PartialEq)]
pub struct Substance {
    pub name: &'static str,
    /// Added to the water's, in mS/m.
    pub(super) conductivity: f64,
    pub(super) actions: &'static [(Action, f64)],
}

use Action::{Acid, Base, Film, Ligand, Oxidant};

pub const SUBSTANCES: [Substance; 14] = [
    // Weak acids free few ions, and the larger their molecule, the more of it adsorbs.
    substance("ACETIC_ACID", 15.0, &[(Acid, 0.45), (Film, 0.25)]),
    // Solvents carry no charge, and thin out the ions that do.
    substance("ACETONE", -2.0, &[(Film, 0.35)]),
    substance("ETHANOL", -4.0, &[(Film, 0.2)]),
    substance("AMMONIA", 20.0, &[(Base, 0.8), (Ligand, 0.6)]),
    substance("FORMIC_ACID", 40.0, &[(Acid, 0.65), (Film, 0.1)]),
    substance("PHOSPHORIC_ACID", 65.0, &[(Acid, 0.8), (Ligand, 0.15)]),
    substance("SULPHURIC_ACID", 110.0, &[(Acid, 1.0)]),
    substance("HYDROGEN_PEROXIDE", 0.0, &[(Oxidant, 1.0)]),
    // The background itself: the control, in which nothing should be found.
    substance(Substance::BACKGROUND, 0.0, &[]),
    // Bleach is sold with as much salt as hypochlorite, and some lye.
    substance("SODIUM_HYPOCHLORITE", 45.0, &[(Oxidant, 0.8), (Base, 0.4), (Ligand, 0.3)]),
    substance("SODIUM_CHLORIDE", 65.0, &[(Ligand, 0.35)]),
    // Machine detergents are alkaline salts with a bleach; washing-up liquid is mostly surfactant.
    substance("DISH_WASH_DETERGENT", 40.0, &[(Base, 0.9), (Oxidant, 0.2), (Film, 0.3)]),
    substance("WASH_MACHINE_DETERGENT", 25.0, &[(Base, 0.5), (Film, 0.8)]),
    substance("NELSEN", 6.0, &[(Film, 1.0)]),
];

const fn substance(
    name: &'static str,
    conductivity: f64,
    actions: &'static [(Action, f64)],
) -> Substance {
    Substance { name, conductivity, actions }
}

impl Substance {
    /// The name of the water that everything else is spilled into.
    pub const BACKGROUND: &'static str = "SYNTHETIC_WASTE_WATER";

    /// Takes any letter case, and spaces or hyphens between words.
    pub fn named(name: &str) -> Result<&'static Self, Error> {
        let wanted = name.trim().replace([' ', '-'], "_");
        let found = SUBSTANCES.iter().find(|known| known.name.eq_ignore_ascii_case(&wanted));
        found.ok_or_else(|| Error::Substance(name.to_owned()))
    }
}
