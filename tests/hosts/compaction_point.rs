//! The size at which Claude Code compacts, held against what rotate reads from its settings.
