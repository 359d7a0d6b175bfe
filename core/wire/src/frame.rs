//! A frame's header and the types of message that it can carry.

use crate::fields::{Reader, Writer};
use crate::{Error, Hello, Orders, Samples, Status, VERSION};

const HELLO: u8 = 0x01;
const SAMPLES: u8 = 0x02;
const STATUS: u8 = 0x03;
const GREET: u8 = 0x81;
const RESEND: u8 = 0x82;
const STORED: u8 = 0x83;
const ORDERS: u8 = 0x84;

/// One boot of one board. Every frame carries it, so no request can reach the wrong backlog.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Address {
    pub board: u32,
    pub boot: u32,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Frame<'a> {
    pub address: Address,
    pub message: Message<'a>,
}

#[derive(Clone, Debug, PartialEq)]
#[expect(clippy::large_enum_variant, reason = "nodes have no allocator to box a hello with")]
pub enum Message<'a> {
    Hello(Hello<'a>),
    Samples(Samples<'a>),
    Status(Status),
    /// Asks whichever node is on the line for its hello.
    Greet,
    /// Asks for the backlog again, from this sequence number.
    Resend {
        from: u32,
    },
    /// Every sample before this sequence number is on the gateway's disk.
    Stored {
        before: u32,
    },
    Orders(Orders),
    /// A type from a later release, which receivers skip.
    Unknown(u8),
}

impl<'a> Frame<'a> {
    pub(crate) fn read(mut fields: Reader<'a>) -> Result<Self, Error> {
        let version = fields.u8()?;
        if version != VERSION {
            return Err(Error::Version(version));
        }
        let kind = fields.u8()?;
        let address = Address { board: fields.u32()?, boot: fields.u32()? };
        let message = match kind {
            HELLO => Message::Hello(Hello::read(fields)?),
            SAMPLES => Message::Samples(Samples::read(fields)?),
            STATUS => Message::Status(Status::read(fields)?),
            GREET => Message::Greet,
            RESEND => Message::Resend { from: fields.u32()? },
            STORED => Message::Stored { before: fields.u32()? },
            ORDERS => Message::Orders(Orders::read(fields)?),
            other => Message::Unknown(other),
        };
        Ok(Self { address, message })
    }

    pub(crate) fn write(&self, fields: &mut Writer) -> Result<(), Error> {
        let kind = match self.message {
            Message::Hello(_) => HELLO,
            Message::Samples(_) => SAMPLES,
            Message::Status(_) => STATUS,
            Message::Greet => GREET,
            Message::Resend { .. } => RESEND,
            Message::Stored { .. } => STORED,
            Message::Orders(_) => ORDERS,
            Message::Unknown(kind) => kind,
        };
        fields.put(&[VERSION, kind])?;
        fields.put(&self.address.board.to_le_bytes())?;
        fields.put(&self.address.boot.to_le_bytes())?;
        match &self.message {
            Message::Hello(hello) => hello.write(fields),
            Message::Samples(samples) => samples.write(fields),
            Message::Status(status) => status.write(fields),
            Message::Orders(orders) => orders.write(fields),
            Message::Resend { from: sequence } | Message::Stored { before: sequence } => {
                fields.put(&sequence.to_le_bytes())
            }
            Message::Greet | Message::Unknown(_) => Ok(()),
        }
    }
}
