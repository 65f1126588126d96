//! What rotate says when it cannot read what the host gives it.
