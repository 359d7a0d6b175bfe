//! The baseline watcher, shared by the gateway and the nodes.
