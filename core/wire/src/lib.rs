//! The frames that nodes and the gateway exchange.
