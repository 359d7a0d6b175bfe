use super::{Charge, ina219, max17040};
use crate::i2c::Chip;

/// Registers of 16 bits, sent high byte first.
struct Words([u16; 5]);

impl Chip for Words {
    fn read<const N: usize>(&mut self, register: u8) -> Result<[u8; N], String> {
        Ok(self.0[usize::from(register)].to_be_bytes()[..].try_into().unwrap())
    }

    fn write(&mut self, _: u8, _: u8) -> Result<(), String> {
        panic!("a gauge is only read")
    }
}

fn ina219_at(millivolts: u16, cells: u8) -> Result<Charge, String> {
    let conversion_ready = 0b10;
    let bus = ((millivolts / 4) << 3) | conversion_ready;
    ina219::read(&mut Words([0x399f, 0, bus, 0, 0]), cells)
}

fn max17040_with(voltage: u16, charge: u16) -> Result<Charge, String> {
    max17040::read(&mut Words([0, 0, voltage, 0, charge]))
}

#[track_caller]
fn assert_charge(charge: Result<Charge, String>, percent: f32, volts: f32) {
    let charge = charge.unwrap();
    assert!((charge.percent - percent).abs() < 0.01, "{charge:?}");
    assert!((charge.volts.unwrap() - volts).abs() < 0.001, "{charge:?}");
}

#[test]
fn an_ina219_follows_the_curve_of_one_cell_and_stops_at_its_ends() {
    assert_charge(ina219_at(3720, 1), 50.0, 3.72);
    assert_charge(ina219_at(7520, 2), 55.0, 7.52);
    assert_charge(ina219_at(9600, 3), 5.0, 9.6);
    assert_charge(ina219_at(16_880, 4), 100.0, 16.88);
    assert_charge(ina219_at(2900, 1), 0.0, 2.9);
}

#[test]
fn a_usb_bank_or_a_loose_wire_is_neither_full_nor_empty() {
    for cells in 1..=4 {
        for millivolts in [0, 900, 4750, 5000, 5252] {
            assert!(ina219_at(millivolts, cells).unwrap_err().contains("check `cells`"));
        }
    }
}

#[test]
fn a_wrong_count_of_cells_is_refused_at_any_charge() {
    for real in 1..=5 {
        for told in (0..=6).filter(|&told| told != real) {
            for cell in (3500..=4200).step_by(20) {
                let charge = ina219_at(cell * u16::from(real), told);
                assert!(charge.is_err(), "{real} cells at {cell} mV, taken for {told}: {charge:?}");
            }
        }
    }
}

#[test]
fn the_last_voltage_of_a_powered_down_ina219_is_not_believed() {
    let error = ina219::read(&mut Words([0x3998, 0, 930 << 3, 0, 0]), 1).unwrap_err();
    assert!(error.contains("not measuring"), "{error}");
}

#[test]
fn a_max17040_gives_its_own_estimate_up_to_a_hundred() {
    assert_charge(max17040_with(0xbb80, 0x3280), 50.5, 3.75);
    assert_charge(max17040_with(0xd200, 0x6800), 100.0, 4.2);
    assert_charge(max17040_with(0xa000, 0), 0.0, 3.2);
}

#[test]
fn a_max17040_is_not_believed_against_its_own_voltage() {
    assert!(max17040_with(0, 0).unwrap_err().contains("is the battery in"));
    assert!(max17040_with(0xffff, 0xffff).unwrap_err().contains("5.12 V"));
    assert!(max17040_with(0xc800, 0).unwrap_err().contains("0 % at 4.00 V"));
}
