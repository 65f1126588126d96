//! rotate beside other plugins.
