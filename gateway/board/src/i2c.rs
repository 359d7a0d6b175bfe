//! All that the drivers know of I2C.

/// The registers of the chip at one address.
pub trait Chip {
    fn read<const N: usize>(&mut self, register: u8) -> Result<[u8; N], String>;

    fn write(&mut self, register: u8, value: u8) -> Result<(), String>;

    fn byte(&mut self, register: u8) -> Result<u8, String> {
        self.read(register).map(u8::from_be_bytes)
    }

    /// High byte first, unlike an SMBus word.
    fn word(&mut self, register: u8) -> Result<u16, String> {
        self.read(register).map(u16::from_be_bytes)
    }
}
