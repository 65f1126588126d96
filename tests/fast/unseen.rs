//! Sessions whose host runs where rotate cannot see its process, as in another container.
