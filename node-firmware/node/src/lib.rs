//! What a node does, whatever its board.
