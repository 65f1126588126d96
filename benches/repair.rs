//! What repairing and recovering cost on long logs.

fn main() {}
