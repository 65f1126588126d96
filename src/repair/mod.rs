//! Finds damage in a saved session, plans the mend, and applies it.
