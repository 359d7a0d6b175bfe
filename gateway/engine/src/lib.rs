//! Every decision of the gateway, as one synchronous machine.
