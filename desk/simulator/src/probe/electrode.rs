//! One pair of interdigitated electrodes as a Randles circuit. Every value is assumed, not fitted.

use std::f64::consts::TAU;

use num_complex::Complex64;
use spillwatch_node::probe::scw::Electrode as Metal;

use super::substance::Action;

/// The two interfaces are alike and in series, so they are lumped into one.
#[derive(Clone, Copy, Debug)]
pub(super) struct Electrode {
    pub metal: Metal,
    /// Per metre: solution resistance times conductivity.
    pub cell_constant: f64,
    /// Ohms, of the thin metal fingers.
    track: f64,
    /// Farads, of the double layer.
    pub capacitance: f64,
    /// Ohms, of charge transfer.
    pub transfer: f64,
}

impl Electrode {
    /// In the order of [`Metal`]. Platinum is 12 by 8 mm and the rest 3 by 7 mm, at some tens of µF/cm².
    pub const NOMINAL: [Self; 4] = [
        Self::new(Metal::Platinum, 10.0, 15.0, 5.0e-6, 2e3),
        Self::new(Metal::Gold, 40.0, 150.0, 1.2e-6, 20e3),
        Self::new(Metal::Silver, 40.0, 100.0, 2.0e-6, 2e3),
        Self::new(Metal::Nickel, 40.0, 150.0, 0.8e-6, 10e3),
    ];

    const fn new(
        metal: Metal,
        cell_constant: f64,
        track: f64,
        capacitance: f64,
        transfer: f64,
    ) -> Self {
        Self { metal, cell_constant, track, capacitance, transfer }
    }

    /// In siemens, in water of `conductivity` mS/m.
    pub fn admittance(&self, hertz: f64, conductivity: f64) -> Complex64 {
        let solution = self.cell_constant / (conductivity / 1000.0);
        let interface = Complex64::new(1.0 / self.transfer, TAU * hertz * self.capacitance);
        (self.track + solution + interface.inv()).inv()
    }

    pub fn expose(&mut self, action: Action, amount: f64) {
        let (capacitance, rate) = response(self.metal, action);
        self.capacitance *= (capacitance * amount).exp();
        self.transfer /= (rate * amount).exp();
    }
}

/// How far the logarithms of the capacitance and of the charge-transfer rate move.
fn response(metal: Metal, action: Action) -> (f64, f64) {
    use {Action::*, Metal::*};
    match (action, metal) {
        // Platinum adsorbs hydrogen, and nickel loses its oxide and corrodes.
        (Acid, Platinum) => (0.35, 0.8),
        (Acid, Gold) => (0.1, 0.3),
        (Acid, Silver) => (0.05, 0.2),
        (Acid, Nickel) => (0.5, 2.2),
        // Hydroxide adsorbs on the noble metals, and passivates nickel.
        (Base, Platinum) => (0.1, -0.3),
        (Base, Gold) => (0.3, 0.3),
        (Base, Silver) => (0.1, 0.2),
        (Base, Nickel) => (-0.3, -1.0),
        // Platinum and silver catalyse the reduction, under an oxide that thins their capacitance.
        (Oxidant, Platinum) => (-0.2, 1.8),
        (Oxidant, Gold) => (0.0, 0.7),
        (Oxidant, Silver) => (-0.15, 1.0),
        (Oxidant, Nickel) => (-0.1, 0.2),
        (Ligand, Platinum) => (-0.05, -0.2),
        (Ligand, Gold) => (0.15, 0.2),
        (Ligand, Silver) => (0.5, 1.5),
        (Ligand, Nickel) => (0.05, 0.5),
        // A film displaces water and blocks reactions, least on a surface that is already oxide.
        (Film, Platinum) => (-0.35, -0.6),
        (Film, Gold) => (-0.5, -0.6),
        (Film, Silver) => (-0.3, -0.5),
        (Film, Nickel) => (-0.12, -0.2),
    }
}
